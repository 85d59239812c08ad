import type { Ctx } from "#server/platform/runtime/context.ts";
import { domainOf } from "#server/channels/messages/mailbox.ts";
import { type Provider, readableConfig } from "./store.ts";

// Mail that is signed for another domain than its From fails DMARC, so among peers a provider takes its own first.

/** The domains that each email provider sends and signs as, by its id. */
export type SenderDomains = Map<number, string[]>;

const unrelated = 2;

/** Undefined unless some providers of equal priority have different domains. */
export function senderDomainsOf(ctx: Ctx, all: Provider[]): SenderDomains | undefined {
  const providers = all.filter(({ channel }) => channel === "email");
  const domains: SenderDomains = new Map();
  for (const provider of providers) {
    const { from, dkimDomain }: { from?: string; dkimDomain?: string } = readableConfig(ctx, provider) ?? {};
    domains.set(provider.id, [domainOf(from ?? ""), dkimDomain?.toLowerCase() ?? ""].filter(Boolean));
  }
  const listOf = ({ id }: Provider): string | undefined => domains.get(id)?.join();
  const differ = providers.some((one) =>
    providers.some((other) => one.priority === other.priority && listOf(one) !== listOf(other)),
  );
  return differ ? domains : undefined;
}

/** 0 for a provider of this very domain, 1 for one of a parent or a subdomain, which DMARC accepts by default, else 2. */
export function distanceFrom(domain: string, own: string[] = []): number {
  if (own.includes(domain)) return 0;
  return own.some((one) => one.endsWith(`.${domain}`) || domain.endsWith(`.${one}`)) ? 1 : unrelated;
}

/** The providers' domain that is nearest to a sender's, if any is near. So senders make no more queues than providers do. */
export function nearestDomain(domains: SenderDomains, from: string): string | undefined {
  const domain = domainOf(from);
  const all = [...domains.values()].flat();
  return all.includes(domain) ? domain : all.find((one) => distanceFrom(domain, [one]) < unrelated);
}

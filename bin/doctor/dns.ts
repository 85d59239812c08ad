import type { Resolver } from "node:dns/promises";
import { isIP } from "node:net";
import { mayReach } from "#server/platform/network/private-network.ts";
import type { DnsRecord } from "#server/channels/adapter/adapter.ts";
import type { Finding } from "./finding.ts";

// What `belfry doctor` learns from DNS. It connects to nothing that it finds there.

/** One domain that one provider sends from. */
export interface Sender {
  type: string;
  domain: string;
  /** The domain of its return path, if that is set. */
  returnDomain?: string;
  /** What must be published, where Belfry signs. */
  dkim?: DnsRecord;
}

/** The selector that each of these has every customer publish. */
const knownSelectors: Record<string, string> = { resend: "resend", sendgrid: "s1" };

/** A name that does not exist has no records. Any other failure proves nothing, and is thrown. */
function orNone<Record>(lookup: Promise<Record[]>): Promise<Record[]> {
  return lookup.catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOTFOUND" || error.code === "ENODATA") return [];
    throw error;
  });
}

async function textsAt(resolver: Resolver, name: string, pattern: RegExp): Promise<string[]> {
  const records = await orNone(resolver.resolveTxt(name));
  return records.map((pieces) => pieces.join("")).filter((text) => pattern.test(text));
}

function tagOf(record: string, name: string): string | undefined {
  return new RegExp(`(?:^|;)${name}=([^;]*)`).exec(record.replaceAll(/\s/g, ""))?.[1];
}

function orUnknown(what: string, finding: Promise<Finding>): Promise<Finding> {
  return finding.catch((error: NodeJS.ErrnoException) => [
    "warning",
    `${what} could not be looked up (${error.code}): try again, or name a DNS server with --resolver.`,
  ]);
}

async function spf(resolver: Resolver, { type, domain, returnDomain = domain }: Sender): Promise<Finding> {
  const [record, ...more] = await textsAt(resolver, returnDomain, /^v=spf1(?: |$)/i);
  if (more.length > 0)
    return ["problem", `${returnDomain} has several SPF records, so none counts: merge them.`];
  if (record && / \+?all\b/i.test(record))
    return ["warning", `The SPF record of ${returnDomain} lets anyone send: end it with ~all or -all.`];
  if (record) return ["ok", `${returnDomain} has an SPF record, which must list your provider: ${record}`];
  return type === "smtp"
    ? ["warning", `${returnDomain} has no SPF record: publish one that lists your mail server.`]
    : ["note", `${returnDomain} has no SPF record. That will do if ${type} uses a return path of its own.`];
}

async function ownDkim(resolver: Resolver, domain: string, { name, value }: DnsRecord): Promise<Finding> {
  const published = await textsAt(resolver, name, /\bp\s*=/);
  const remedy = "publish the record on the provider's page.";
  if (published.length === 0) return ["problem", `There is no DKIM record at ${name}: ${remedy}`];
  if (!published.some((record) => tagOf(record, "p") === tagOf(value, "p")))
    return ["problem", `The DKIM record at ${name} holds another key than Belfry signs with: ${remedy}`];
  const signer = name.split("._domainkey.")[1] ?? "";
  return `.${domain}`.endsWith(`.${signer}`) || signer.endsWith(`.${domain}`)
    ? ["ok", `The DKIM record at ${name} holds the key that Belfry signs with.`]
    : [
        "warning",
        `Mail from ${domain} is signed for ${signer}, which DMARC may not count: change dkimDomain.`,
      ];
}

async function dkim(resolver: Resolver, { type, domain, dkim: own }: Sender): Promise<Finding> {
  if (own) return ownDkim(resolver, domain, own);
  const selector = knownSelectors[type];
  if (!selector)
    return ["note", `DKIM for ${domain} is up to the ${type} provider, whose selector Belfry does not know.`];
  const name = `${selector}._domainkey.${domain}`;
  return (await textsAt(resolver, name, /\bp\s*=\s*[^;\s]/)).length > 0
    ? ["ok", `There is a DKIM record at ${name}.`]
    : ["warning", `There is no DKIM record at ${name}: publish those that ${type} gives you for the domain.`];
}

/** A domain with no policy of its own has its parent's. */
async function dmarc(resolver: Resolver, { domain }: Sender): Promise<Finding> {
  for (let name = domain; name.includes("."); name = name.slice(name.indexOf(".") + 1)) {
    const [record, ...more] = await textsAt(resolver, `_dmarc.${name}`, /^v\s*=\s*DMARC1\b/);
    if (more.length > 0) return ["problem", `${name} has several DMARC records, so none counts: keep one.`];
    if (record) return ["ok", `${domain} has a DMARC policy: ${record}`];
  }
  return [
    "warning",
    `${domain} has no DMARC record, which Gmail and Yahoo ask of bulk senders: publish "v=DMARC1; p=none" at _dmarc.${domain}.`,
  ];
}

export async function examineSenders(resolver: Resolver, senders: Sender[]): Promise<Finding[]> {
  const checks = Object.entries({ SPF: spf, DKIM: dkim, DMARC: dmarc });
  const findings = await Promise.all(
    senders.flatMap((sender) =>
      checks.map(([name, check]) => orUnknown(`${name} for ${sender.domain}`, check(resolver, sender))),
    ),
  );
  return [...new Map(findings.map((finding) => [finding[1], finding])).values()];
}

async function publicAddress(resolver: Resolver, url: string): Promise<Finding> {
  const { hostname, protocol } = new URL(url);
  const host = hostname.replace(/^\[(.*)\]$/, "$1");
  if (/^(?:(?:.*\.)?localhost|127\..*|::1)$/.test(host))
    return ["warning", `Links in messages lead to ${url}, which only this machine can open: set BELFRY_URL.`];
  const addresses = isIP(host)
    ? [host]
    : (await Promise.all([orNone(resolver.resolve4(host)), orNone(resolver.resolve6(host))])).flat();
  if (!addresses.some((address) => mayReach(address))) {
    const what =
      addresses.length === 0 ? "has no address in DNS" : `is at the private address ${addresses[0]}`;
    return ["warning", `${url} ${what}, so recipients and webhooks cannot reach it: change BELFRY_URL.`];
  }
  return protocol === "https:"
    ? ["ok", `Links in messages lead to ${url}, which has a public address.`]
    : ["warning", `${url} is not https, which one-click unsubscribe needs: change BELFRY_URL.`];
}

export function examinePublicAddress(resolver: Resolver, url: string): Promise<Finding> {
  return orUnknown(url, publicAddress(resolver, url));
}

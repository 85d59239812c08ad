import { createHash, hash } from "node:crypto";
import { channelDefinitions } from "#server/channels/registry.ts";
import { checksumOf, splicedOf } from "#server/channels/messages/spliced.ts";
import { rateOf, type WatchedProvider } from "#server/providers/health/health.ts";
import { chunks, groupBy, sum } from "#server/platform/base/collections.ts";
import type { Adapter } from "#server/channels/adapter/adapter.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { billedSegments } from "#server/providers/sms-budget/budget.ts";
import type { Member, Request } from "./batch.ts";

/** One bad member can fail a whole request, so those that failed together are tried in ever smaller company. */
function companyOf({ delivery, message }: Member, batchSize: number): number {
  if (message.envelope?.attachments?.length) return 1;
  if (delivery.attempts === 0) return batchSize;
  return delivery.attempts === 1 && delivery.lane === "promotional" ? Math.min(10, batchSize) : 1;
}

function compatible<M extends Member>(adapter: Adapter, members: M[]): M[][] {
  if (!adapter.split || members.length === 1) return [members];
  const byMessage = new Map(members.map((member) => [member.message, member]));
  return adapter
    .split([...byMessage.keys()])
    .map((messages) => messages.map((message) => byMessage.get(message) as M));
}

export function groupIntoRequests<M extends Member>(provider: WatchedProvider, members: M[]): Request<M>[] {
  const adapter = adapterFor(provider.type);
  const requestOf = (company: M[]): Request<M> => ({
    provider,
    members: company,
    key: adapter.deduplicates && requestKeyOf(company),
  });
  if (adapter.batchSize === 1) return members.map((member) => requestOf([member]));
  return [...groupBy(members, (member) => companyOf(member, adapter.batchSize))]
    .flatMap(([size, group]) => chunks(group, size))
    .flatMap((company) => compatible(adapter, company))
    .map(requestOf);
}

export function segmentsOf(members: Member[]): number {
  return sum(members.map(({ delivery, message }) => billedSegments(delivery.channel, message.content)));
}

/** What the request costs in the unit of its provider's rate limit. */
export function unitsOf({ provider, members }: Request): number {
  if (rateOf(provider)?.unit === "requests") return 1;
  return channelDefinitions[provider.channel].billedBySegment ? segmentsOf(members) : members.length;
}

const keyLength = 32;

/**
 * The idempotency key is a hash of the request itself, with checksums in place of each message's content. The same
 * request therefore always has the same key, a changed one has another, and a request made again from the ledger can
 * be shown to be unchanged.
 */
export function requestKeyOf(members: Member[]): string {
  const summary = members.map(({ delivery, message: { deliveryId, to, content, envelope } }) => {
    const sums = Object.keys(content).map((name) => {
      const text = splicedOf(content, name);
      return [text.text.length, checksumOf(text)];
    });
    return [deliveryId, delivery.keyGeneration, to, envelope, sums];
  });
  return hash("sha256", JSON.stringify(summary), "base64url").slice(0, keyLength);
}

/** A request that version 0.1.0 left in doubt has a key that was made from the whole content. */
function firstFormatKeyOf(members: Member[]): string {
  const whole = createHash("sha256");
  for (const { delivery, message } of members) {
    const { deliveryId, to, content, envelope } = message;
    const parts = Object.values(content).map(String);
    const lengths = parts.map((part) => part.length);
    whole.update(JSON.stringify([deliveryId, delivery.keyGeneration, to, envelope, lengths]));
    for (const part of parts) whole.update(part);
  }
  return whole.digest("base64url").slice(0, keyLength);
}

export function hasRequestKey(members: Member[], key: string): boolean {
  return key === requestKeyOf(members) || key === firstFormatKeyOf(members);
}

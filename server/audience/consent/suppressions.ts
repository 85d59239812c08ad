import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { ConsentChange, ConsentSource, NewSuppression, SuppressionReason } from "./consent.ts";
import { restoreRefusals } from "./erased-addresses.ts";
import { type ConsentCtx, recordConsent } from "./history.ts";
import { contactFieldOf } from "#server/channels/registry.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { normalizePhone } from "#server/channels/messages/addresses.ts";

function toChanges(suppressions: NewSuppression[], value: boolean): ConsentChange[] {
  return suppressions.map(({ channel, address, reason }) => ({
    setting: "suppression",
    [contactFieldOf(channel) ?? "email"]: address,
    channel,
    key: reason,
    value,
  }));
}

/** Suppresses addresses that are already normalised, and returns how many suppressions were new. */
export async function suppress(
  ctx: ConsentCtx,
  tx: Queryable,
  suppressions: NewSuppression[],
  source: ConsentSource,
): Promise<number> {
  if (suppressions.length === 0) return 0;
  // In key order, so that two batches cannot deadlock.
  const added = await tx.query<NewSuppression>(sql`
    insert into belfry.suppressions (address, channel, reason, detail, source, created_at)
    select address, channel, reason, left(detail, 500), ${source}, ${ctx.clock.now()}
    from unnest(
      ${suppressions.map(({ address }) => address)}::text[],
      ${suppressions.map(({ channel }) => channel)}::belfry.channel[],
      ${suppressions.map(({ reason }) => reason)}::belfry.suppression_reason[],
      ${suppressions.map(({ detail }) => detail ?? null)}::text[]
    ) as given (address, channel, reason, detail)
    order by address, channel, reason
    on conflict do nothing
    returning address, channel, reason`);
  await recordConsent(ctx, tx, toChanges(added, true), source);
  return added.length;
}

/** Lifts an address's suppression for one reason, or for all, and returns how many there were. */
export async function lift(
  ctx: ConsentCtx,
  tx: Queryable,
  { address, reason }: { address: string; reason?: SuppressionReason },
  source: ConsentSource,
): Promise<number> {
  await restoreRefusals(ctx, tx, [{ address }]);
  const lifted = await tx.query<NewSuppression>(sql`
    delete from belfry.suppressions where address = ${address} and reason = coalesce(${reason ?? null}, reason)
    returning address, channel, reason`);
  await recordConsent(ctx, tx, toChanges(lifted, false), source);
  return lifted.length;
}

const stopWords = new Set(["stop", "stopall", "unsubscribe", "cancel", "end", "quit", "revoke", "optout"]);
const startWords = new Set(["start", "unstop", "yes"]);

/**
 * Honours replies that are a stop or start word and nothing else. The carrier confirms them itself, so
 * Belfry sends nothing back.
 */
export async function handleSmsReplies(ctx: Ctx, replies: { from: string; body: string }[]): Promise<void> {
  for (const { from, body } of replies) {
    const address = normalizePhone(from);
    if (!address) continue;
    const word = body
      .normalize("NFKC")
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N}]/gu, "");
    const stop = { channel: "sms", address, reason: "sms_stop" } as const;
    if (stopWords.has(word)) await ctx.db.transaction((tx) => suppress(ctx, tx, [stop], "sms_reply"));
    if (startWords.has(word)) await ctx.db.transaction((tx) => lift(ctx, tx, stop, "sms_reply"));
  }
}

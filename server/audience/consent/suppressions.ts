import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { SuppressionReason } from "./reasons.ts";
import { restoreRefusals } from "./erased-addresses.ts";
import type { ConsentChange, ConsentSource, NewSuppression } from "./consent.ts";
import { type ConsentCtx, recordConsent } from "./history.ts";
import { contactFieldOf } from "#server/channels/registry.ts";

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

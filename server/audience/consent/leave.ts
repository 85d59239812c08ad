import { type Queryable, sql, type Sql } from "#server/platform/db/sql.ts";
import type { ConsentChange, ConsentSource } from "./consent.ts";
import { type ConsentCtx, recordConsent } from "./history.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { DeliveryKey } from "#server/channels/messages/ids.ts";
import { optOutErased } from "./erased-addresses.ts";
import type { LinkHolder } from "./links.ts";
import { contactChannels } from "#server/channels/registry.ts";

type Changed = Pick<ConsentChange, "recipientId" | "email" | "phone">;

/** True for a row of `belfry.recipients r` that left all marketing, itself or through an address. */
export const hasLeftMarketing = sql`(
  coalesce(r.preferences -> 'allMarketing' = 'false', false)
  or exists (select from belfry.marketing_opt_outs o where o.address = r.email)
  or exists (select from belfry.marketing_opt_outs o where o.address = r.phone)
)`;

/** The same, for a scan of everyone, which this form lets run in parallel. Its hash tables must fit in memory. */
export const hasLeftMarketingByHash = sql`((
  r.preferences -> 'allMarketing' = 'false'
  or r.email in (select address from belfry.marketing_opt_outs)
  or r.phone is not null and r.phone in (select address from belfry.marketing_opt_outs where address ^@ '+')
) is true)`;

/** Takes people, and their addresses, out of all marketing, and returns how many had not left. Doing it again changes and records nothing. */
export async function leaveMarketing(
  ctx: ConsentCtx,
  tx: Queryable,
  recipientIds: number[],
  source: ConsentSource,
): Promise<number> {
  if (recipientIds.length === 0) return 0;
  const left = await tx.query<Changed>(sql`
    update belfry.recipients set preferences = coalesce(preferences, '{}') || '{"allMarketing": false}'
    where id = any(${recipientIds}) and preferences -> 'allMarketing' is distinct from 'false'
    returning id as recipient_id, email, phone`);
  await tx.query(sql`
    insert into belfry.marketing_opt_outs (address, created_at)
    select address, ${ctx.clock.now()} from belfry.recipients, unnest(array[email, phone]) as address
    where id = any(${recipientIds}) and address is not null order by address
    on conflict do nothing`);
  const changes = left.map((person): ConsentChange => ({ ...person, setting: "allMarketing", value: false }));
  await recordConsent(ctx, tx, changes, source);
  return left.length;
}

/** Undoes `leaveMarketing`. Someone else who shares the address and left in their own right stays out. */
export async function rejoinMarketing(
  ctx: ConsentCtx,
  tx: Queryable,
  recipientId: number,
  source: ConsentSource,
): Promise<void> {
  const [person] = await tx.query<Changed>(sql`
    update belfry.recipients r set preferences = preferences - 'allMarketing'
    where id = ${recipientId} and ${hasLeftMarketing}
    returning id as recipient_id, email, phone`);
  if (!person) return;
  await tx.query(
    sql`delete from belfry.marketing_opt_outs where address in (${person.email}, ${person.phone})`,
  );
  await recordConsent(ctx, tx, [{ ...person, setting: "allMarketing", value: true }], source);
}

/** No row once the ledger has dropped that day. The link works all the same. */
function fromDelivery({ notificationId, id }: DeliveryKey): Sql {
  return sql`from belfry.deliveries where notification_id = ${notificationId} and id = ${id}`;
}

function toChanges(rows: { address: string }[], value: boolean): ConsentChange[] {
  return rows.map(({ address }) => ({
    setting: "allMarketing",
    [address.includes("@") ? "email" : "phone"]: address,
    value,
  }));
}

/**
 * Takes a link's holder out of all marketing, and with them the address that the message went to: since then
 * it may have passed to another recipient, or they may have been deleted and imported again.
 */
export function unsubscribe(
  ctx: Ctx,
  { recipientId, delivery }: LinkHolder,
  source: ConsentSource,
): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    await leaveMarketing(ctx, tx, [recipientId, ...(await optOutErased(tx, recipientId))], source);
    if (!delivery) return;
    const now = ctx.clock.now();
    const left = await tx.query<{ address: string }>(sql`
      with counted as (
        insert into belfry.delivery_events (notification_id, delivery_id, at, type, event_key)
        select notification_id, id, ${now}, 'unsubscribed', 'unsubscribed' ${fromDelivery(delivery)}
        on conflict do nothing
      )
      insert into belfry.marketing_opt_outs (address, created_at)
      select address, ${now} ${fromDelivery(delivery)} and channel = any(${contactChannels}) and address is not null
      on conflict do nothing returning address`);
    await recordConsent(ctx, tx, toChanges(left, false), source);
  });
}

/** It does nothing for someone who has been erased: their address may be another person's now. */
export function undoUnsubscribe(
  ctx: Ctx,
  { recipientId, delivery }: LinkHolder,
  source: ConsentSource,
): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    await rejoinMarketing(ctx, tx, recipientId, source);
    if (!delivery) return;
    const back = await tx.query<{ address: string }>(sql`
      delete from belfry.marketing_opt_outs where address = (select address ${fromDelivery(delivery)})
      returning address`);
    await recordConsent(ctx, tx, toChanges(back, true), source);
  });
}

import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Sql, sql } from "#server/platform/db/sql.ts";
import type { DeliveryKey } from "#server/channels/messages/ids.ts";
import { optOutErased } from "./erased-addresses.ts";
import type { ConsentChange, ConsentSource } from "./consent.ts";
import { recordConsent } from "./history.ts";
import { leaveMarketing, rejoinMarketing } from "./leave.ts";
import type { LinkHolder } from "./links.ts";
import { contactChannels } from "#server/channels/registry.ts";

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

import { type DeliveryKey, idsOf } from "#server/channels/messages/ids.ts";
import { transition } from "#server/ledger/deliveries/transitions.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import type { DeliveryState } from "#server/ledger/deliveries/states.ts";
import { isSendTo } from "./holdings.ts";
import { asSteps, erasing, together } from "./statements.ts";

/** Deletes the notifications that meet `choice`, with all that belongs to them. */
export async function eraseSends(tx: Queryable, choice: Sql): Promise<void> {
  await tx.query(sql`
    with sends as (delete from belfry.notifications where ${choice} returning id),
    ${asSteps(erasing("bySend", sql`select id from sends`))} select`);
}

/** Unfinished deliveries are ended first, so that they are counted as ended. A worker then finds nothing to move. */
async function eraseDeliveries(tx: Queryable, choice: Sql): Promise<void> {
  const deliveries = await tx.query<DeliveryKey & { state: DeliveryState; inDoubt: boolean }>(sql`
    select notification_id, id, state, in_doubt from belfry.deliveries where ${choice}
    order by notification_id, id for update`);
  if (deliveries.length === 0) return;
  const unfinished = deliveries.filter(({ state }) => state === "queued" || state === "sending");
  const unsent = unfinished.filter(({ inDoubt }) => !inDoubt).map((key) => ({ key, set: { reason: null } }));
  const doubtful = unfinished.map((key) => ({ key, set: { reason: "in_doubt" as const } }));
  await transition(tx, "cancel", unsent);
  await transition(tx, "abandon", doubtful);
  await transition(tx, "doubt", doubtful);

  const { notificationIds, deliveryIds } = idsOf(deliveries);
  const keys = sql`select * from unnest(${notificationIds}::bigint[], ${deliveryIds}::bigint[])`;
  await tx.query(
    sql`with ${asSteps(erasing("byDelivery", keys))} delete from belfry.deliveries where ${choice}`,
  );
}

/** Sends that were made for someone else and redirected to one of these addresses, as a gift's receipt may be. */
export async function eraseRedirectedSends(ctx: Ctx, tx: Queryable, addresses: string[]): Promise<void> {
  const isGone = sql`any(${addresses}::text[])`;
  const senders = await tx.query<{ recipientId: number }>(sql`
    delete from belfry.other_addresses
    where redirected and reverse(address) collate "C" = any(array(select reverse(unnest(${addresses}::text[]))))
    returning recipient_id`);
  if (senders.length === 0) return;
  const ids = senders.map(({ recipientId }) => recipientId);
  const theirs = sql`recipient_id = any(${ids}::bigint[])`;
  const sends = await tx.query<{ id: number }>(sql`
    select id from belfry.notifications where ${isSendTo(ctx, ids)}
      and (options #>> '{address,email}' = ${isGone} or options #>> '{address,phone}' = ${isGone})`);
  const isRedirected = sql`any(${sends.map(({ id }) => id)}::bigint[])`;
  await eraseSends(tx, sql`id = ${isRedirected}`);
  await eraseDeliveries(tx, sql`${theirs} and notification_id = ${isRedirected}`);
  await tx.query(together(erasing("byRedirect", { ids, addresses })));
}

/** All that the pipeline keeps under these people's rows. Sends go first: that waits for a fan-out which has them. */
export async function eraseMessages(tx: Queryable, ids: number[], sends: Sql): Promise<void> {
  await eraseSends(tx, sends);
  await eraseDeliveries(tx, sql`recipient_id = any(${ids}::bigint[])`);
  await tx.query(together(erasing("byPerson", ids)));
}

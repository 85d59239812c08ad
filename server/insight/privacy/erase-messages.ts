import { idsOf } from "#server/channels/messages/ids.ts";
import type { DeliveryKey } from "#server/channels/messages/ids.ts";
import { transition } from "#server/ledger/deliveries/transitions.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import type { DeliveryState } from "#server/channels/messages/vocabulary.ts";
import { isSendTo } from "./holdings.ts";

/**
 * Deletes the notifications that meet `choice`, with their secrets. Their idempotency keys are left to expire, since
 * a retry would otherwise send again, and bring the person back.
 */
export async function eraseSends(tx: Queryable, choice: Sql): Promise<void> {
  await tx.query(sql`
    with sends as (
      delete from belfry.notifications where ${choice} returning id
    ), secrets as (
      delete from belfry.notification_secrets where notification_id = any(array(select id from sends))
    )
    delete from belfry.digest_items where notification_id = any(array(select id from sends))`);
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
  const keys = sql`unnest(${notificationIds}::bigint[], ${deliveryIds}::bigint[]) as k(notification_id, id)`;
  const ofKey = sql`t.notification_id = k.notification_id and t.delivery_id = k.id`;
  // An engagement is found by its whole key, which its event gives: a campaign's may be millions.
  await tx.query(sql`
    with events as (
      delete from belfry.delivery_events t using ${keys} where ${ofKey} returning t.*
    ), engagements as (
      delete from belfry.engagements where ctid = any(array(
        select found.ctid from events e, unnest(enum_range(null::belfry.engagement_kind)) as wanted, lateral (
          select ctid from belfry.engagements
          where notification_id = e.notification_id and kind = wanted and delivery_id = e.delivery_id
            and link = case when wanted = 'followed_link' then md5(e.detail ->> 'url') else '' end offset 0) found))
    ), polls as (
      delete from belfry.status_polls t using ${keys} where ${ofKey}
    )
    delete from belfry.deliveries where ${choice}`);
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
  await tx.query(sql`
    with sandboxed as (delete from belfry.sandbox_messages where ${theirs} and address = ${isGone})
    delete from belfry.webhook_events where ${theirs} and facts ->> 'address' = ${isGone}`);
}

/** All that the pipeline keeps under these people's rows. Sends go first: that waits for a fan-out which has them. */
export async function eraseMessages(tx: Queryable, ids: number[], sends: Sql): Promise<void> {
  const theirs = sql`recipient_id = any(${ids}::bigint[])`;
  await eraseSends(tx, sends);
  await eraseDeliveries(tx, theirs);
  await tx.query(sql`
    with windows as (
      delete from belfry.digest_windows where ${theirs}
    ), slots as (
      delete from belfry.frequency_slots where ${theirs}
    ), turns as (
      delete from belfry.backlog where capped_recipient_id = any(${ids}::bigint[])
    ), engagement as (
      delete from belfry.recipient_engagement where ${theirs}
    ), receipts as (
      delete from belfry.past_receipts where ${theirs}
    ), series as (
      delete from belfry.series_members
      where series_id = any(array(select distinct series_id from belfry.campaigns where series_id is not null)) and ${theirs}
    ), memberships as (
      delete from belfry.list_members where list_id = any(array(select id from belfry.lists)) and ${theirs}
    )
    delete from belfry.webhook_events where ${theirs}`);
}

import { type DeliveryKey, idsOf } from "#server/channels/messages/ids.ts";
import { idsPerDay } from "./partitions.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { idArray, prepared, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";

// The migration that makes `belfry.message_ids` explains the scheme.

const shardMask = 511;
/** Every look-up reads all that are unsorted, and one row for each time that they were sorted. */
const sortFrom = 20_000;
export const enoughToSort = (atLeast = sortFrom): Sql =>
  sql`(select sum(cardinality(hashes)) from belfry.unsorted_message_ids) >= ${atLeast}`;
const maxHits = 200;

interface Acceptance {
  key: DeliveryKey;
  set: { providerMessageId: string | null };
}

/** Makes accepted deliveries findable by the provider's id. Its one statement travels with the commit. */
export async function keepMessageIds(tx: Queryable, accepted: Acceptance[]): Promise<void> {
  const named = accepted.filter(({ set }) => set.providerMessageId !== null);
  if (named.length === 0) return;
  const { notificationIds, deliveryIds } = idsOf(named.map(({ key }) => key));
  await tx.writeAtCommit(
    prepared(sql`
      insert into belfry.unsorted_message_ids values (
        array(select belfry.message_id_hash(unnest(${named.map(({ set }) => set.providerMessageId)}::text[]))),
        ${idArray(notificationIds)}, ${deliveryIds}::bigint[])`),
  );
}

export function sortMessageIds(ctx: Ctx, atLeast = sortFrom): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    const [turn] = await tx.query<{ ours: boolean }>(sql`
      select pg_try_advisory_xact_lock(hashtext('belfry.message_ids')) as ours
      where ${enoughToSort(atLeast)}`);
    if (!turn?.ours) return;
    // A day that has left the ledger has no partition here either.
    await tx.query(sql`
      with taken as (delete from belfry.unsorted_message_ids returning *)
      insert into belfry.message_ids
      select min(notification_id), hash & ${shardMask} as shard, array_agg(hash), array_agg(notification_id), array_agg(id)
      from (select unnest(hashes) as hash, unnest(notification_ids) as notification_id, unnest(delivery_ids) as id from taken) e
      where notification_id >= (select min(id) from belfry.notifications)
      group by shard, notification_id / ${idsPerDay}`);
  });
}

/** The deliveries that a provider knows by one of these ids, in any case. */
export function findByMessageId(db: Queryable, messageIds: string[]): Promise<DeliveryKey[]> {
  return db.query<DeliveryKey>(sql`
    select distinct d.* from (
      select message_id, notification_ids[place] as notification_id, delivery_ids[place] as id
      from unnest(${messageIds}::text[]) message_id, belfry.message_id_hash(message_id) hash, lateral (
        select hashes, notification_ids, delivery_ids from belfry.message_ids
        where shard = hash & ${shardMask} and hash = any(hashes)
        union all select * from belfry.unsorted_message_ids where hash = any(hashes) offset 0
      ) block, unnest(array_positions(hashes, hash)) place
      limit ${maxHits}
    ) hit cross join lateral (
      select notification_id, id from belfry.deliveries
      where notification_id = hit.notification_id and id = hit.id
        and lower(provider_message_id) = lower(hit.message_id) offset 0
    ) d`);
}

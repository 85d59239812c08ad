import type { PoolClient } from "pg";
import {
  firstIdAt,
  idsPerDay,
  listPartitions,
  type Partition,
  retentionLock,
} from "#server/ledger/deliveries/partitions.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import { only, type Queryable, raw, type Sql, sql } from "#server/platform/db/sql.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { sortMessageIds } from "#server/ledger/deliveries/message-ids.ts";
import { type Retention, rowsAtOnce } from "./declaration.ts";
import { erasing, expiring, retentions, together } from "./statements.ts";
import { eraseMessages } from "./erase-messages.ts";
import { dueIntents } from "./holdings.ts";

/** A send to one of them waits for the whole batch. */
const guestsAtOnce = 200;

/** True for a row of `belfry.recipients r` of whom nothing is left: no message, no unsubscribe link, no choice of their own. */
function isDormantGuest(ctx: Ctx, cutoff: Date): Sql {
  const theirs = sql`recipient_id = r.id`;
  return sql`guest and updated_at < ${cutoff} and preferences is null
    and not exists (select from belfry.deliveries where ${theirs} offset 0)
    and not exists (select from belfry.past_receipts where ${theirs} and had_marketing offset 0)
    and not exists (select from belfry.consent_history where ${theirs} and value is distinct from '"pending"' offset 0)
    and not exists (select from belfry.inbox_items where ${theirs} offset 0)
    and not exists (select from belfry.digest_windows where ${theirs} offset 0)
    and not exists (
      select from belfry.notifications where ${theirs} and (send_at is not null or cancel_key is not null) offset 0)
    and not exists (
      select from belfry.list_members where list_id = any(array(select id from belfry.lists)) and ${theirs}
        and (state <> 'pending' or changed_at >= ${cutoff}) offset 0)
    and id not in (
      select recipient_id from belfry.notifications where recipient_id is not null and id = any(array(${dueIntents(ctx)})))
    and '~' || id not in (
      select named from belfry.outbox, unnest(array[recipient, options ->> 'to']) named where named ^@ '~')`;
}

/** Passes over those whom a send holds. One that has let go has committed, so the statement after the lock sees it. */
function purge(ctx: Ctx, candidates: number[], cutoff: Date): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    const locked = await tx.query<{ id: number }>(
      sql`select id from belfry.recipients where id = any(${candidates}) for update skip locked`,
    );
    const dormant = await tx.query<{ id: number }>(sql`
      select id from belfry.recipients r where id = any(${locked.map(({ id }) => id)}) and ${isDormantGuest(ctx, cutoff)}`);
    const ids = dormant.map(({ id }) => id);
    await eraseMessages(tx, ids, sql`false`);
    await tx.query(together(erasing("withRecipient", ids)));
  });
}

/**
 * Deletes the guests, unconfirmed sign-ups among them, of whom nothing is left since `cutoff`. Opt-outs and
 * suppressions belong to the address, and stay.
 */
export async function purgeGuests(ctx: Ctx, cutoff: Date): Promise<void> {
  for (let afterId = 0; ;) {
    const found = await ctx.db.query<{ id: number }>(sql`
      select id from belfry.recipients r where id > ${afterId} and ${isDormantGuest(ctx, cutoff)}
      order by id limit ${guestsAtOnce}`);
    if (found.length === 0) return;
    const ids = found.map(({ id }) => id);
    await purge(ctx, ids, cutoff);
    afterId = Math.max(...ids);
  }
}

interface Day {
  start: Date;
  /** Undefined if a drop that was interrupted got that far. */
  deliveries: Partition | undefined;
  others: Partition[];
}

const table = (name: string): Sql => raw(`belfry.${name}`);
const unfinished = sql`state in ('queued', 'sending')`;
const isBegun = ({ deliveries }: Day): boolean => deliveries?.state !== "attached";

function idsOfDay({ start }: Day, column: string): Sql {
  return sql`${raw(column)} >= ${firstIdAt(start)} and ${raw(column)} < ${firstIdAt(start) + idsPerDay}`;
}

function campaignsOf(day: Day): Sql {
  return sql`select c.id, c.ended_at from belfry.campaigns c, unnest(notification_ids) intent where ${idsOfDay(day, "intent")}`;
}

async function readCutoff(ctx: Ctx): Promise<Date> {
  return new Date(ctx.clock.now().getTime() - (await readSettings(ctx.db)).retentionDays * dayMs);
}

/** Interrupted drops come first: a table can have only one detach under way. */
export async function expiredDays(ctx: Ctx): Promise<Day[]> {
  const cutoff = await readCutoff(ctx);
  const byDay = groupBy(await listPartitions(ctx.db), ({ day }) => day.getTime());
  return [...byDay.values()]
    .map((partitions) => ({
      start: partitions[0].day,
      deliveries: partitions.find(({ parent }) => parent === "deliveries"),
      others: partitions.filter(({ parent }) => parent !== "deliveries"),
    }))
    .filter((day) => isBegun(day) || day.start.getTime() + dayMs <= cutoff.getTime())
    .toSorted((a, b) => Number(isBegun(b)) - Number(isBegun(a)));
}

/** Future sends and open digests are intents yet to be dispatched. An escalation's later steps are queued deliveries. */
async function isNeeded(ctx: Ctx, day: Day): Promise<boolean> {
  const { needed } = await ctx.db.one<{ needed: boolean }>(sql`
    select exists (select from (${campaignsOf(day)}) c where ended_at is null)
      or exists (select from belfry.notifications where ${idsOfDay(day, "id")} and state = 'created' and campaign_id is null)
      or exists (
        select from belfry.deliveries
        where ${idsOfDay(day, "notification_id")} and (${unfinished} or created_at > ${await readCutoff(ctx)})
      ) as needed`);
  return needed;
}

/** Blocks no send. It runs on the connection that holds the lock, so that Postgres can see a deadlock with a rebuild. */
async function detach(holder: PoolClient, { name, parent, state }: Partition): Promise<void> {
  if (state === "detached") return;
  const how = state === "detaching" ? "finalize" : "concurrently";
  await holder.query(`alter table belfry.${parent} detach partition belfry.${name} ${how}`);
}

/** Keeps what segments ask, and what a rebuild of a later day's figures needs. */
async function keepEssentials(tx: Queryable, day: Day, deliveries: Sql): Promise<void> {
  const received = sql`state in ('sent', 'delivered')`;
  const living = sql`${deliveries} d join belfry.recipients r on r.id = d.recipient_id`;
  await tx.query(sql`
    insert into belfry.past_receipts as p
    select recipient_id, max(coalesce(sent_at, d.created_at)), bool_or(template_version_id in (
        select v.id from belfry.template_versions v join belfry.categories c on c.key = category_key
        where c.kind = 'marketing')) is true
    from ${living} where ${received} group by 1 order by 1
    on conflict (recipient_id) do update set last_sent_at = greatest(p.last_sent_at, excluded.last_sent_at),
      had_marketing = p.had_marketing or excluded.had_marketing`);
  await tx.query(sql`
    insert into belfry.past_campaign_reach
    select campaign_id, step, array_agg(distinct recipient_id)
    from ${living} join belfry.campaigns c on c.id = campaign_id,
      unnest(engaged::text[] || case when d.${received} then 'received' end) step
    where step in ('received', 'opened', 'clicked') group by campaign_id, step, recipient_id >> 13`);
  await tx.query(sql`
    create trigger count_deleted after delete on ${deliveries}
    referencing old table as before_rows execute function belfry.count_deleted_deliveries()`);
  const end = new Date(day.start.getTime() + dayMs);
  await tx.query(sql`delete from ${deliveries} where created_at < ${day.start} or created_at >= ${end}`);
}

/** False if a dead letter was replayed just before the detach, which is then undone. */
async function dropDeliveries(
  ctx: Ctx,
  holder: PoolClient,
  day: Day,
  partition: Partition,
): Promise<boolean> {
  const deliveries = table(partition.name);
  await detach(holder, partition);
  if ((await ctx.db.query(sql`select from ${deliveries} where ${unfinished} limit 1`)).length > 0) {
    const from = firstIdAt(day.start);
    await ctx.db.query(sql`
      alter table belfry.deliveries attach partition ${deliveries} for values ${raw(`from (${from}) to (${from + idsPerDay})`)}`);
    return false;
  }
  await ctx.db.transaction(async (tx) => {
    await keepEssentials(tx, day, deliveries);
    await tx.query(sql`drop table ${deliveries}`);
    const ofCampaigns = sql`campaign_id in (select id from (${campaignsOf(day)}) c)`;
    await tx.query(together(expiring("withDay", { ofSends: idsOfDay(day, "notification_id"), ofCampaigns })));
  });
  return true;
}

/** Deliveries go first, since nothing is written to a day's other tables without one. */
async function dropDay(ctx: Ctx, holder: PoolClient, day: Day): Promise<boolean> {
  if (!isBegun(day) && (await isNeeded(ctx, day))) return false;
  if (day.deliveries && !(await dropDeliveries(ctx, holder, day, day.deliveries))) return false;
  // Those that wait would later have no partition to go to.
  await sortMessageIds(ctx, 0);
  for (const partition of day.others) {
    await detach(holder, partition);
    await ctx.db.query(sql`drop table ${table(partition.name)}`);
  }
  return true;
}

/** Drops each day that is past retention and no longer needed. It may be killed at any point, and run again. */
export async function applyRetention(ctx: Ctx, _payload: unknown, stopping: AbortSignal): Promise<void> {
  // A concurrent detach cannot be in a transaction, so the lock belongs to a connection, and ends with it.
  const holder = await ctx.pool.connect();
  try {
    const lock = await holder.query<{ ours: boolean }>(
      `select pg_try_advisory_lock(${retentionLock.text}) as ours`,
    );
    if (!only(lock.rows).ours) return;
    let dropped = false;
    for (const day of await expiredDays(ctx)) {
      if (stopping.aborted) return;
      if (!(await dropDay(ctx, holder, day))) continue;
      dropped = true;
      ctx.log.info({ day: day.start }, "A day left the ledger");
    }
    if (!dropped) return;
    const cutoff = await readCutoff(ctx);
    const firstId = sql`(select coalesce(min(id), ${firstIdAt(cutoff)}) from belfry.notifications)`;
    for (const statement of expiring("beforeLedger", firstId)) await ctx.db.query(statement);
    await purgeGuests(ctx, cutoff);
  } finally {
    await holder.query("select pg_advisory_unlock_all()").finally(() => holder.release(true));
  }
}

async function expireRows(ctx: Ctx, name: string, { expired, expire }: Retention): Promise<void> {
  await expire?.(ctx);
  if (!expired) return;
  const isExpired = expired(ctx.clock.now());
  // The condition is given twice, so that a row which was renewed meanwhile stays.
  const batch = sql`
    delete from ${table(name)}
    where ctid = any(array(select ctid from ${table(name)} where ${isExpired} limit ${rowsAtOnce})) and (${isExpired})
    returning 1`;
  while ((await ctx.db.query(batch)).length === rowsAtOnce);
}

/** Deletes the rows that are past the age their table declares. A table that fails holds up no other. */
export async function deleteExpiredRows(ctx: Ctx): Promise<void> {
  const failures: unknown[] = [];
  for (const [name, retention] of retentions)
    await expireRows(ctx, name, retention).catch((error: unknown) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}

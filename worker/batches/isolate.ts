import { keysOf, type Stream } from "#server/ledger/backlog/backlog.ts";
import { removeReserved, reserveChosen, type ReservedRow } from "#server/ledger/backlog/reservations.ts";
import { giveBackSlots } from "#server/ledger/rules/frequency.ts";
import { failIntents } from "#server/ledger/deliveries/intents.ts";
import { loadDeliveries } from "#server/ledger/backlog/load.ts";
import { transition } from "#server/ledger/deliveries/transitions.ts";
import { bisect } from "#server/platform/db/bisect.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { errorDetail } from "#server/channels/adapter/outcomes.ts";

// A claim that fails gives its rows back, and the next would take the same rows and fail in the same way.

const mostFailures = 4;
const longestRestSeconds = 300;

/** Gives each member a row of its own, and returns those. A request that is to be repeated stays whole. */
async function splitRows(db: Queryable, ids: number[]): Promise<number[]> {
  const rows = await db.query<{ id: number }>(sql`
    with found as (
      select * from belfry.backlog where id = any(${ids}::bigint[]) and owner is null for update skip locked
    ), crowded as (
      delete from belfry.backlog
      where id in (select id from found where repeat_key is null and cardinality(notification_ids) > 1) returning *
    ), singles as (
      insert into belfry.backlog (lane, step, campaign_id, due_at, review_at, waiting_since, traffic,
        notification_ids, delivery_ids, recipient_ids)
      select lane, step, campaign_id, due_at, review_at, waiting_since, traffic,
        notification_ids[n:n], delivery_ids[n:n], recipient_ids[n:n]
      from crowded, generate_subscripts(notification_ids, 1) as n returning id
    ) select id from found except select id from crowded union all select id from singles order by id`);
  return rows.map(({ id }) => id);
}

async function giveUp(ctx: Ctx, tx: Queryable, row: ReservedRow, detail: string): Promise<void> {
  if (!row.deliveryIds)
    return failIntents(tx, row.notificationIds, `Belfry failed on it several times: ${detail}`);
  const now = ctx.clock.now().getTime();
  for (const key of await loadDeliveries(tx, keysOf(row))) {
    // One whose earlier call may have arrived cannot be said not to have been sent.
    const reason = key.inDoubt ? "in_doubt" : "internal_error";
    const set = { reason, detail, failedAt: now } as const;
    await transition(tx, key.inDoubt ? "abandon" : "failUnsent", [{ key, set }]);
    await giveBackSlots(tx, key.channel, [key]);
  }
}

/** The row rests for a second, then two, then four, and is then a dead letter. */
async function noteFailure(ctx: Ctx, stream: Stream, id: number, err: unknown): Promise<void> {
  const restEnd = sql`${ctx.clock.now()}::timestamptz + least(2 ^ least(failures, 10), ${longestRestSeconds}) * interval '1 s'`;
  const [row] = await ctx.db.query<Pick<ReservedRow, "recipientIds"> & { failures: number }>(sql`
    update belfry.backlog set failures = least(failures + 1, 1000), due_at = ${restEnd}, review_at = ${restEnd}
    where id = ${id} returning failures, notification_ids, recipient_ids`);
  if (!row) return;
  ctx.log.warn({ err, ...stream, ...row }, "Belfry failed on one message, and goes on with the others");
  // Someone in a campaign whose delivery cannot even be written leaves nothing to mark, and is tried again.
  if (row.failures < mostFailures || row.recipientIds) return;
  await ctx.db
    .transaction(async (tx) => {
      const rows = await reserveChosen(tx, stream, [id]);
      await removeReserved(tx, rows);
      for (const taken of rows) await giveUp(ctx, tx, taken, errorDetail(err));
    })
    .catch((error: unknown) => ctx.log.error({ err: error, ...row }, "Could not set a message aside"));
}

/** Runs `work`, which has failed on these rows, on ever fewer of their members, until only the culprits are left. */
export async function isolate(
  ctx: Ctx,
  stream: Stream,
  rows: ReservedRow[],
  work: (ids: number[]) => Promise<unknown>,
): Promise<void> {
  const ids = rows.map((row) => row.id);
  await bisect(await splitRows(ctx.db, ids), work, (id, err) => noteFailure(ctx, stream, id, err));
}

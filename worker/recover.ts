import { type BacklogRow, keysOf } from "#server/ledger/backlog/backlog.ts";
import { loadFailures } from "#server/ledger/backlog/failures.ts";
import { type DeliveryKey, formatDeliveryId } from "#server/channels/messages/ids.ts";
import { loadDeliveries } from "#server/ledger/backlog/load.ts";
import { bisect } from "#server/platform/db/bisect.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { isDatabaseOutage } from "#server/platform/db/outage.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { errorDetail } from "#server/channels/adapter/outcomes.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { markUnknown, recordResults, type Result } from "./answers/results.ts";
import type { SendingStream } from "./batches/batch.ts";
import { nextStateOf } from "./answers/next-state.ts";

/** Frees the jobs that stopped pools hold. graphile-worker alone would leave them locked for four hours. */
export async function unlockJobs(db: Queryable, poolIds: string[]): Promise<void> {
  await db.query(sql`select belfry_queue.force_unlock_workers(${poolIds})`);
  // A job that was replaced while it ran is marked as spent, and would stay for ever.
  await db.query(sql`
    select from belfry_queue.complete_jobs(array(
      select id from belfry_queue.jobs where key is null and attempts >= max_attempts and locked_at is null))`);
}

async function crashResults(
  ctx: Ctx,
  tx: Queryable,
  batchId: number,
  keys: DeliveryKey[],
): Promise<Result[]> {
  const now = ctx.clock.now().getTime();
  const settings = await readSettings(tx);
  const deliveries = await loadDeliveries(tx, keys);
  const failuresOf = await loadFailures(tx, deliveries);
  const requests = groupBy(deliveries, (delivery) => delivery.requestKey);
  const outcome = { kind: "crashed" } as const;
  const common = { now, settings, breaker: {}, probe: false, fallback: "none" } as const;
  return deliveries
    .filter((delivery) => delivery.state === "sending" && delivery.batchId === batchId)
    .map((delivery) => {
      const { requestKey: key, providerId, address } = delivery;
      const earlier = failuresOf(delivery).find((failures) => failures.providerId === providerId);
      const around = { ...common, earlier, deduplicated: key !== null, jitter: Math.random() };
      return {
        key: delivery,
        outcome,
        next: nextStateOf(delivery, outcome, around),
        providerId: providerId ?? 0,
        address: address ?? "",
        startedAt: now,
        endedAt: now,
        earlier,
        repeat: key === null ? undefined : { key, members: requests.get(key) ?? [] },
      };
    });
}

/** As `recordResults`, in transactions of its own. A request that cannot be put back is left `unknown`. */
const recordApart: typeof recordResults = (ctx, _tx, batch, results) =>
  bisect(
    [...groupBy(results, ({ repeat, key }) => repeat?.key ?? key.id).values()],
    (requests) => ctx.db.transaction((tx) => recordResults(ctx, tx, batch, requests.flat())),
    async (request, error) => {
      const detail = `Its worker died, and Belfry could not queue it again: ${errorDetail(error)}`;
      const keys = request.map(({ key }) => key);
      await markUnknown(ctx, batch.id, keys, detail).catch((err: unknown) => {
        if (isDatabaseOutage(err)) throw err;
        ctx.log.error({ err, deliveryId: formatDeliveryId(request[0].key) }, "Could not set a message aside");
      });
    },
  );

function takeOver(ctx: Ctx, workerId: string, silentMs: number, record: typeof recordResults): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    const [worker] = await tx.query<{ poolIds: string[] }>(sql`
      select pool_ids from belfry.workers
      where id = ${workerId} and seen_at <= now() - ${silentMs} * interval '1 ms' for update skip locked`);
    if (!worker) return;
    const batches = await tx.query<BacklogRow & SendingStream & { id: number }>(sql`
      delete from belfry.backlog where owner = ${workerId} returning id, lane, step, notification_ids, delivery_ids`);
    for (const { id, lane, step, ...members } of batches) {
      const results = await crashResults(ctx, tx, id, keysOf(members));
      await record(ctx, tx, { id, stream: { lane, step } }, results);
    }
    await unlockJobs(tx, worker.poolIds);
    await tx.query(sql`delete from belfry.workers where id = ${workerId}`);
    if (batches.length > 0)
      ctx.log.warn({ workerId, batches: batches.length }, "Recovered a lost worker's batches");
  });
}

/** Takes over from a worker whose lease ended at least `silentMs` ago: what it was sending is in doubt. */
export async function recoverWorker(ctx: Ctx, workerId: string, silentMs = 0): Promise<void> {
  await takeOver(ctx, workerId, silentMs, recordResults).catch((error: unknown) => {
    if (isDatabaseOutage(error)) throw error;
    return takeOver(ctx, workerId, silentMs, recordApart);
  });
}

import { z } from "zod";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { laneSchema } from "#server/channels/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";

/** A worker that has not renewed its lease for this long is taken for dead. */
export const leaseMs = 8000;

const isAlive = sql`seen_at > now() - ${leaseMs} * interval '1 ms'`;
/** One that does more than serve the critical lane. */
export const anyOrdinaryWorker = sql`exists (select from belfry.workers where ${isAlive} and lanes <> '{critical}')`;

export const workerSchema = z.object({
  id: z.string(),
  host: z.string(),
  pid: z.number(),
  lanes: z.array(laneSchema),
  startedAt: timestampSchema,
  /** Deliveries in the batches that it has claimed. */
  sending: z.number(),
});
export type Worker = z.output<typeof workerSchema>;

export async function liveWorkers(db: Queryable): Promise<Worker[]> {
  const rows = await db.query<Omit<Worker, "startedAt"> & { startedAt: Date }>(sql`
    select id, host, pid, lanes::text[], started_at,
      (select coalesce(sum(cardinality(delivery_ids)), 0) from belfry.backlog where owner = w.id) as sending
    from belfry.workers w where ${isAlive} order by started_at`);
  return rows.map((row) => ({ ...row, startedAt: row.startedAt.toISOString() }));
}

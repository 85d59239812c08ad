import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { leaseMs } from "#server/ledger/backlog/workers.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { Lane } from "#server/channels/registry.ts";
import { recoverWorker } from "./recover.ts";

export const renewEveryMs = 1000;
/** A worker stops calling this long before anyone may take its work. */
const marginMs = 1500;
export const silentWorkers = sql`select id from belfry.workers where seen_at < now() - ${leaseMs} * interval '1 ms'`;

/** Leases use the database's clock and this process's monotonic one, so hosts need not agree on the time. */
export interface Lease {
  /** Undefined while the lease is not certainly held. It changes if the worker was given up for dead. */
  id(): string | undefined;
  /** Resolves to true if there was a gap, during which the database was away or this process stood still. */
  renew(poolIds: string[]): Promise<boolean>;
  /** Recovers the workers whose leases have run out. */
  reap(): Promise<void>;
  release(): Promise<void>;
}

export function createLease(ctx: Ctx, lanes: Lane[]): Lease {
  let id = randomUUID();
  let renewedAt = -Infinity;
  let failed = false;
  let connectedSince = Infinity;

  return {
    id: () => (performance.now() - renewedAt < leaseMs - marginMs ? id : undefined),
    async renew(poolIds) {
      const startedAt = performance.now();
      try {
        const renewed = await ctx.db.query(sql`
          update belfry.workers set seen_at = now(), pool_ids = ${poolIds} where id = ${id} returning 1`);
        if (renewed.length === 0) {
          const fresh = randomUUID();
          await ctx.db.query(sql`
            insert into belfry.workers (id, host, pid, lanes, pool_ids)
            values (${fresh}, ${hostname()}, ${process.pid}, ${lanes}, ${poolIds})`);
          id = fresh;
        }
      } catch (error) {
        failed = true;
        throw error;
      }
      const gap = failed || performance.now() - renewedAt > leaseMs / 2;
      if (gap) connectedSince = performance.now();
      failed = false;
      renewedAt = startedAt;
      return gap;
    },
    async reap() {
      // After an outage every lease looks old. Give the others a whole lease to renew theirs.
      const now = performance.now();
      if (failed || now - connectedSince < leaseMs || now - renewedAt > leaseMs / 2) return;
      const silent = await ctx.db.query<{ id: string }>(silentWorkers);
      for (const worker of silent) await recoverWorker(ctx, worker.id, leaseMs);
    },
    release: () => recoverWorker(ctx, id),
  };
}

import { LRUCache } from "lru-cache";
import {
  enqueueDeliveries,
  slowStreamOf,
  takeChosen,
  type TakenRow,
  waitingEntry,
} from "#server/ledger/backlog/backlog.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { hourMs, minuteMs } from "#server/platform/time/durations.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Rendering } from "#server/content/definition/version.ts";
import { guessMs, type RenderJob } from "#server/content/rendering/quick-rendering.ts";
import { renderApart } from "#server/content/rendering/slow-rendering.ts";
import type { SendingStream } from "./batch.ts";
import type { Subject } from "./subjects.ts";

// A claim renders only what is quick, and moves the rest to a stream of their own. That stream's job reserves a few,
// renders them in another process with no transaction open, and claims them again with the result at hand.

/** A delivery that could go now, if it were rendered. */
export interface Slow {
  subject: Subject;
  /** Left out for one that only has to stay with the others of its request. */
  wanted?: { key: string; job: RenderJob };
}

/** If the worker dies, others see its reserved deliveries again after this long. */
const reservedMs = 30_000;
const turnMs = 1000;

/** By delivery and what it was rendered from. Each is kept for a while, in case no provider has room for it at once. */
export const slowRenderings = perContext(
  () =>
    new LRUCache<string, { rendering: Rendering; at: number }>({
      maxSize: 20_000_000,
      sizeCalculation: ({ rendering }) => JSON.stringify(rendering).length,
      ttl: minuteMs,
      ttlAutopurge: true,
    }),
);

/** A message moves ahead by one step for each of these times that it is likely to stay under. */
const ranksMs = [300, 100, 30];

/**
 * The stream is taken in the order of its due times. An earlier one lets a receipt that needs a few milliseconds pass
 * statements that need a second each. Campaigns get none, since all lanes of a worker share one rendering process.
 */
function headStartMs({ subject, wanted }: Slow): number {
  if (!wanted || subject.delivery.lane === "promotional") return 0;
  const guess = guessMs(wanted.job);
  return ranksMs.filter((ms) => guess < ms).length * hourMs;
}

/** Puts them in the slow stream: in line, or out of sight until `reservedUntil`. */
export function queueAsSlow(ctx: Ctx, tx: Queryable, slow: Slow[], reservedUntil?: number): Promise<void> {
  const entries = slow.map((one) => {
    const { delivery, row } = one.subject;
    const waitingSince = row.waitingSince.getTime();
    return waitingEntry(delivery, {
      slow: true,
      repeatKey: row.repeatKey,
      dueAt: reservedUntil ?? waitingSince - headStartMs(one),
      reviewAt: reservedUntil ?? delivery.expiresAt,
      waitingSince,
    });
  });
  return enqueueDeliveries(ctx, tx, entries);
}

export interface Reservation {
  slow: Slow[];
  until: number;
}

export async function reserve(ctx: Ctx, tx: Queryable, slow: Slow[]): Promise<Reservation> {
  const until = ctx.clock.now().getTime() + reservedMs;
  await queueAsSlow(ctx, tx, slow, until);
  return { slow, until };
}

/** Renders for about a second, and returns how many that was. */
export async function renderReserved(ctx: Ctx, { slow }: Reservation): Promise<number> {
  const deadline = performance.now() + turnMs;
  let count = 0;
  for (const { key, job } of slow.flatMap(({ wanted }) => wanted ?? [])) {
    slowRenderings(ctx).set(key, { rendering: await renderApart(job), at: job.scope.now.getTime() });
    count += 1;
    if (performance.now() > deadline) break;
  }
  return count;
}

export async function takeReserved(
  tx: Queryable,
  stream: SendingStream,
  { slow, until }: Reservation,
): Promise<TakenRow[]> {
  const ids = slow.map(({ subject }) => subject.delivery.id);
  // A cancellation makes a row due at once, and it is then the next turn's to end.
  const rows = await takeChosen(
    tx,
    slowStreamOf(stream),
    sql`due_at = ${new Date(until)} and delivery_ids && ${ids}::bigint[]`,
  );
  return rows.map((row) => ({ ...row, dueAt: row.waitingSince }));
}

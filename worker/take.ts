import {
  enqueue,
  slowStreamOf,
  type Stream,
  takeBacklog,
  type TakenRow,
  trafficQueues,
} from "#server/ledger/backlog/backlog.ts";
import type { Queryable } from "#server/platform/db/sql.ts";
import { platformOf, takes } from "#server/providers/accounts/traffic.ts";
import type { Route } from "./routing.ts";
import type { Scene } from "./scene.ts";
import { nextTurn } from "./set-aside.ts";

// Which rows of the backlog a claim works on.

const reviewSize = 1000;

const sizeOf = (rows: TakenRow[]): number => rows.reduce((sum, row) => sum + row.notificationIds.length, 0);

/**
 * Undefined where every delivery of the stream has the same providers, so that it is one queue. Otherwise each kind
 * of traffic that has had to wait is a queue of its own, and one that is stuck holds up no other.
 */
export async function separateQueues({
  ctx,
  stream,
  providers,
  senderDomains,
}: Scene): Promise<string[] | undefined> {
  const separate =
    senderDomains !== undefined ||
    providers.some((provider) => provider.categories && takes(provider, stream.lane, {})) ||
    new Set(providers.map(platformOf)).size > 1;
  return separate ? trafficQueues(ctx.db, stream) : undefined;
}

/** Takes `wanted` deliveries and no more, unless that would split a request that is to be repeated. */
async function takeExactly(
  { ctx, stream, now }: Pick<Scene, "ctx" | "now"> & { stream: Stream },
  tx: Queryable,
  wanted: number,
  which?: Parameters<typeof takeBacklog>[4],
): Promise<TakenRow[]> {
  const rows = await takeBacklog(tx, stream, new Date(now), wanted, which);
  const excess = sizeOf(rows) - wanted;
  const last = rows.at(-1);
  if (excess > 0 && last?.deliveryIds && last.repeatKey === null) {
    const dueAt = nextTurn(last, now);
    const rest = {
      notificationIds: last.notificationIds.splice(-excess),
      deliveryIds: last.deliveryIds.splice(-excess),
      dueAt: new Date(dueAt),
      reviewAt: new Date(Math.max(dueAt, last.reviewAt.getTime())),
    };
    await enqueue(ctx, tx, [{ ...last, ...rest }]);
  }
  return rows;
}

/** The queues that can move, oldest first, and then rows that no claim has looked at yet. */
async function takeFromQueues(
  scene: Scene,
  tx: Queryable,
  queues: string[],
  extra: number,
): Promise<TakenRow[]> {
  const rows: TakenRow[] = [];
  const takenFor = new Map<Route, number>();
  for (const traffic of queues) {
    const route = scene.dispatcher.routeOf(traffic);
    const taken = takenFor.get(route) ?? 0;
    const wanted = Math.min(route.capacity - taken, scene.room - sizeOf(rows));
    if (wanted <= 0) continue;
    const own = await takeExactly(scene, tx, wanted + extra, { traffic });
    takenFor.set(route, taken + sizeOf(own));
    rows.push(...own);
  }
  const left = scene.room - sizeOf(rows);
  return left > 0 ? [...rows, ...(await takeExactly(scene, tx, left + extra, { reviewing: true }))] : rows;
}

/** With no room, a claim takes the rows that are due for review, to end those that cannot be sent. */
function takeForReview(tx: Queryable, stream: Stream, now: number): Promise<TakenRow[]> {
  return takeBacklog(tx, stream, new Date(now), reviewSize, { reviewing: true });
}

/** Takes what there is room for, and `extra` more that are expected not to be sent. */
export function takeRows(
  scene: Scene,
  tx: Queryable,
  queues: string[] | undefined,
  extra: number,
): Promise<TakenRow[]> {
  if (scene.room === 0) return takeForReview(tx, scene.stream, scene.now);
  return queues ? takeFromQueues(scene, tx, queues, extra) : takeExactly(scene, tx, scene.room + extra);
}

export function takeSlowRows(
  { ctx, stream, now, room }: Scene,
  tx: Queryable,
  most: number,
): Promise<TakenRow[]> {
  const slow = slowStreamOf(stream);
  return room === 0
    ? takeForReview(tx, slow, now)
    : takeExactly({ ctx, now, stream: slow }, tx, Math.min(room, most));
}

import { adapterFor } from "#server/channels/adapters.ts";
import { isSlow, type Stream, trafficQueues } from "#server/ledger/backlog/backlog.ts";
import { putOffUnwritten } from "#server/ledger/backlog/campaign.ts";
import { type ReservedRow, reserveDue } from "#server/ledger/backlog/reservations.ts";
import type { Database, Queryable } from "#server/platform/db/sql.ts";
import { platformOf, takes } from "#server/providers/accounts/traffic.ts";
import type { Conditions } from "#server/providers/routing/conditions.ts";
import { createDispatcher } from "#server/providers/routing/dispatcher.ts";
import { chooseRoute, recheckMs, type Route } from "#server/providers/routing/route.ts";
import { sum } from "#server/platform/base/collections.ts";
import type { Capacity, Opening } from "./batch.ts";

// Which rows of the backlog a claim works on.

const reviewSize = 1000;
const mostOnTrust = 100;

export const membersOf = (rows: ReservedRow[]): number => sum(rows.map((row) => row.notificationIds.length));

/**
 * Undefined where every delivery of the stream has the same providers, so that it is one queue. Otherwise each kind
 * of traffic that has had to wait is a queue of its own, and one that is stuck holds up no other.
 */
export async function separateQueues(
  db: Queryable,
  { stream, providers, senderDomains }: Conditions,
): Promise<string[] | undefined> {
  const separate =
    senderDomains !== undefined ||
    providers.some((provider) => provider.categories && takes(provider, stream.lane, {})) ||
    new Set(providers.map(platformOf)).size > 1;
  return separate ? trafficQueues(db, stream) : undefined;
}

/** What the providers can take now. */
export function capacityOf(conditions: Conditions, separate: boolean): Capacity {
  const { usable, stream, now } = conditions;
  const open = usable.filter((provider) => takes(provider, stream.lane, {}));
  // Where traffic has separate queues, any provider may be some queue's first choice.
  const routes = (separate ? open.map((one) => [one]) : [open]).map((among) =>
    chooseRoute(among, stream.lane, now),
  );
  const shares = routes.flatMap((route) => route.shares).filter(({ capacity }) => capacity > 0);
  const most = sum(shares.map(({ capacity }) => capacity));
  // A stated rate stands in for a pace that has yet to be measured.
  const stated = most === Infinity ? 1 : Math.min(most, mostOnTrust);
  return {
    isUp: routes.some((route) => route.shares.length > 0),
    most: separate && shares.length > 0 ? Infinity : most,
    least: Math.max(1, stated, ...shares.map(({ provider }) => adapterFor(provider.type).batchSize)),
  };
}

/** The queues that can move, oldest first, and then rows that no claim has looked at yet. */
async function reserveFromQueues(
  tx: Queryable,
  { conditions, queues = [], room }: Opening,
  extra: number,
): Promise<ReservedRow[]> {
  const { stream, now } = conditions;
  const dispatcher = createDispatcher(conditions);
  const rows: ReservedRow[] = [];
  const takenFor = new Map<Route, number>();
  for (const traffic of queues) {
    const route = dispatcher.routeOf(traffic);
    const taken = takenFor.get(route) ?? 0;
    const wanted = Math.min(route.capacity - taken, room - membersOf(rows));
    if (wanted <= 0) continue;
    const own = await reserveDue(tx, stream, now, wanted + extra, { traffic });
    takenFor.set(route, taken + membersOf(own));
    rows.push(...own);
  }
  const left = room - membersOf(rows);
  return left > 0
    ? [...rows, ...(await reserveDue(tx, stream, now, left + extra, { reviewing: true }))]
    : rows;
}

/**
 * Reserves what there is room for, and `extra` more that are expected not to be sent. While no provider can take
 * anything, it reserves the rows that are due for review, to end those that cannot be sent.
 */
export async function reserveRows(
  db: Database,
  stream: Stream,
  opening: Opening,
  extra: number,
): Promise<ReservedRow[]> {
  const { conditions, queues, room, capacity } = opening;
  if (room > 0 && queues && !isSlow(stream))
    return db.transaction((tx) => reserveFromQueues(tx, opening, extra));
  if (room > 0) return reserveDue(db, stream, conditions.now, room + extra);
  if (capacity.most > 0) return [];
  // A provider that is only at its rate will soon take a campaign's people, who then need never be queued.
  if (capacity.isUp && !queues) await putOffUnwritten(db, stream, conditions.now, conditions.now + recheckMs);
  return reserveDue(db, stream, conditions.now, reviewSize, { reviewing: true });
}

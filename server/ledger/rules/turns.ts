import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Channel } from "#server/channels/registry.ts";
import type { Stream } from "../backlog/backlog.ts";
import { capsOn } from "./frequency.ts";
import type { Delivery } from "../backlog/load.ts";
import type { Cap } from "#server/workspace/settings/schema.ts";

// When more waits for one person than their limit lets out at once, each message is given the turn at which there will
// be room for it. It is then looked at once more, instead of every time that the limit lets some out.

/** Says when a delivery that has no room before `roomAt` is to return, and keeps that turn for it. */
export type BookTurn = (
  delivery: Pick<Delivery, "recipientId" | "notificationId" | "reason" | "dueAt">,
  roomAt: number,
  deadline: number,
) => number;

/** `lines` has each person's last turns, earliest first. */
export function turnBooker(lines: Map<number, number[]>, caps: Cap[], now: number): BookTurn {
  const shortestWindowMs = Math.min(...caps.map((cap) => cap.windowSeconds * 1000));
  const booked = new Map<number, number>();
  return ({ recipientId, notificationId, reason, dueAt }, roomAt, deadline) => {
    // One that has come back for its turn, and must wait a little longer, keeps its place.
    if (reason === "frequency_cap" && dueAt <= now && roomAt < dueAt + shortestWindowMs) return roomAt;
    // A send counts once, however many devices it goes to.
    const known = booked.get(notificationId);
    if (known !== undefined) return known;

    const line = lines.get(recipientId) ?? [];
    let turn = Math.max(roomAt, line.at(-1) ?? 0);
    for (const { max, windowSeconds } of caps) {
      const ahead = line.at(-max);
      // Those ahead will go a moment after their turn.
      const slackMs = Math.min(1000, windowSeconds * 10);
      if (ahead !== undefined) turn = Math.max(turn, ahead + windowSeconds * 1000 + slackMs);
    }
    if (turn < deadline) line.push(turn);
    lines.set(recipientId, line);
    booked.set(notificationId, turn);
    return turn;
  };
}

export async function openTurns(
  db: Queryable,
  { lane, step }: Stream<Channel>,
  recipientIds: number[],
  allCaps: Cap[],
  now: number,
): Promise<BookTurn> {
  const caps = capsOn(allCaps, lane, step).filter((cap) => cap.onExceed === "defer");
  const longest = Math.max(1, ...caps.map((cap) => cap.max));
  const rows = await db.query<{ id: number; turns: number[] }>(sql`
    select r.id, array(
      select belfry.ms(due_at) from (
        select due_at, notification_ids from belfry.backlog
        where capped_recipient_id = r.id and lane = ${lane} and step = ${step} and due_at > ${new Date(now)}
        order by due_at desc limit ${longest}
      ) b, lateral (select distinct unnest(notification_ids)) sends
      order by due_at desc limit ${longest}) as turns
    from unnest(${[...new Set(recipientIds)]}::bigint[]) as r(id)`);
  return turnBooker(new Map(rows.map(({ id, turns }) => [id, turns.toReversed()])), caps, now);
}

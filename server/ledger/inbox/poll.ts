import { chunks, groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { only, sql } from "#server/platform/db/sql.ts";
import { type JoinedRow, presentHead, unreadCountOf } from "./feed.ts";
import { readActivity } from "#server/channels/in-app/inboxes.ts";
import { type ItemRow, presentItem } from "./items.ts";
import { ending, type LiveConnection, liveConnections, type LiveEvent, send } from "./live.ts";

/** Once a person has opened this many more connections, on any process, the older one is ended. */
export const maxConnections = 20;
export const maxItemsInChange = 100;
const connectionsPerStatement = 1000;

type Row = JoinedRow & { index: number; connectionsOpened: number | null };

/** Rows only for the connections that have news, each from the same snapshot as its revision. */
function readNews(ctx: Ctx, connections: LiveConnection[]): Promise<Row[]> {
  return ctx.db.query<Row>(sql`
    select news.*, item.* from (
      select s.index - 1 as index, s.recipient_id as owner, s.seen, inbox.streams_opened as connections_opened,
        inbox.revision as inbox_revision, ${unreadCountOf(ctx, sql`s.recipient_id`)} as unread_count
      from unnest(
        ${connections.map((one) => one.grant.recipientId)}::bigint[],
        ${connections.map((one) => one.revision)}::bigint[],
        ${connections.map((one) => one.number)}::bigint[]
      ) with ordinality s (recipient_id, seen, number, index)
      left join lateral (select * from belfry.inboxes where recipient_id = s.recipient_id offset 0) inbox on true
      where inbox.revision is distinct from s.seen or inbox.streams_opened >= s.number + ${maxConnections}
      offset 0
    ) news
    left join lateral (
      select * from belfry.inbox_items where recipient_id = news.owner and revision > news.seen
      order by revision limit ${maxItemsInChange + 1}
    ) item on true`);
}

function eventFor(ctx: Ctx, { grant, number, revision }: LiveConnection, rows: Row[]): LiveEvent {
  const now = ctx.clock.now();
  const { connectionsOpened } = only(rows);
  if (connectionsOpened === null) return ending("deleted");
  if (grant.expiresAt <= now.getTime()) return ending("token_expired");
  if (connectionsOpened >= number + maxConnections) return ending("too_many_connections");

  const head = presentHead(only(rows));
  // A browser can be ahead of a database that was restored from a backup.
  if (rows.length > maxItemsInChange || head.revision < revision) return { name: "reset", data: head };
  const changed = rows.filter((row) => row.deliveryId !== null).toSorted((a, b) => a.position - b.position);
  const isGone = ({ sealedContent, expiresAt }: ItemRow): boolean =>
    expiresAt !== null && (expiresAt <= now || sealedContent === null);
  const items = changed.filter((row) => !isGone(row)).map((row) => presentItem(ctx, grant, row));
  const removed = changed.filter(isGone).map((row) => row.deliveryId);
  return { name: "change", data: { ...head, items, removed } };
}

/**
 * Tells this process's browsers what has changed. While no inbox does, that is one tiny statement. Otherwise it
 * is one look-up for each connection, however many messages were sent.
 */
export async function pollInboxes(ctx: Ctx): Promise<void> {
  const connections = liveConnections(ctx);
  if (connections.open.size === 0) return;
  const activity = await readActivity(ctx.db);
  if (activity === connections.polledAt) return;
  // Set first, so that a connection which opens meanwhile can unset it.
  connections.polledAt = activity;
  try {
    for (const some of chunks([...connections.open], connectionsPerStatement)) {
      for (const [index, rows] of groupBy(await readNews(ctx, some), (row) => row.index)) {
        const connection = some[index] as LiveConnection;
        send(ctx, connection, eventFor(ctx, connection, rows));
      }
    }
  } catch (error) {
    connections.polledAt = undefined;
    throw error;
  }
}

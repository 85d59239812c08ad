import { coalesce } from "#server/platform/db/coalesce.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { readHead } from "./feed.ts";
import { takeNumbers } from "#server/channels/in-app/inboxes.ts";
import type { Head, Item } from "./items.ts";
import { type Grant, holderGone, makerStands } from "./tokens.ts";

/** Well within the minute after which proxies drop a silent connection. */
const heartbeatMs = 25_000;
/** A browser this many events behind has stopped reading. It catches up when it connects again. */
const maxEventsBehind = 50;

type EndReason = "token_expired" | "too_many_connections" | "deleted" | "shutdown";

export type LiveEvent =
  | { name: "change"; data: Head & { items: Item[]; removed: string[] } }
  /** Too much has changed to list: read the feed again. */
  | { name: "reset"; data: Head }
  | { name: "end"; data: { reason: EndReason } };

export const ending = (reason: EndReason): LiveEvent => ({ name: "end", data: { reason } });

/** One browser's connection. It has no timer and no database connection of its own. */
export interface LiveConnection {
  grant: Grant;
  /** Which of its recipient's connections it is, counted over all web processes. */
  number: number;
  /** The revision that it has been told of. */
  revision: number;
  writtenAt: number;
  controller: ReadableStreamDefaultController<Uint8Array>;
}

interface LiveConnections {
  open: Set<LiveConnection>;
  /** The activity at which every connection was up to date. */
  polledAt?: number;
  stopping?: true;
}

export const liveConnections = perContext((): LiveConnections => ({ open: new Set() }));

function write(ctx: Ctx, connection: LiveConnection, text: string): void {
  const { open } = liveConnections(ctx);
  if (!open.has(connection)) return;
  connection.writtenAt = ctx.clock.now().getTime();
  if ((connection.controller.desiredSize ?? 0) > 0) return connection.controller.enqueue(Buffer.from(text));
  open.delete(connection);
  connection.controller.close();
}

export function send(ctx: Ctx, connection: LiveConnection, { name, data }: LiveEvent): void {
  if (name !== "end") connection.revision = data.revision;
  write(ctx, connection, `event: ${name}\nid: ${connection.revision}\ndata: ${JSON.stringify(data)}\n\n`);
  if (name === "end" && liveConnections(ctx).open.delete(connection)) connection.controller.close();
}

/** Browsers that connect together, as after a restart, share a commit. */
const numberConnection = perContext((ctx) =>
  coalesce((ids: number[]) => ctx.db.transaction((tx) => takeNumbers(tx, "streams_opened", ids))),
);

/** Server-sent events of every change after `revision`, or from now on. */
export async function openLiveConnection(ctx: Ctx, grant: Grant, revision?: number): Promise<ReadableStream> {
  const number = await numberConnection(ctx)(grant.recipientId);
  if (number === undefined) throw holderGone();
  const head = revision === undefined ? await readHead(ctx, ctx.db, grant.recipientId) : undefined;
  const connections = liveConnections(ctx);
  let connection: LiveConnection;
  return new ReadableStream<Uint8Array>(
    {
      start(controller) {
        connection = { grant, number, revision: revision ?? 0, writtenAt: 0, controller };
        connections.open.add(connection);
        connections.polledAt = undefined;
        if (head) send(ctx, connection, { name: "change", data: { ...head, items: [], removed: [] } });
        else write(ctx, connection, ": connected\n\n");
        if (connections.stopping) endLiveConnections(ctx);
      },
      cancel: () => void connections.open.delete(connection),
    },
    { highWaterMark: maxEventsBehind },
  );
}

/** It needs no database, so browsers stay connected through an outage. */
export function sendHeartbeats(ctx: Ctx): Promise<void> {
  const now = ctx.clock.now().getTime();
  for (const connection of liveConnections(ctx).open) {
    if (connection.grant.expiresAt <= now) send(ctx, connection, ending("token_expired"));
    else if (now - connection.writtenAt >= heartbeatMs) write(ctx, connection, ": heartbeat\n\n");
  }
  return Promise.resolve();
}

/** Ends the connections whose tokens have gone with their makers. Thousands of connections share a few makers. */
export async function endOrphanedConnections(ctx: Ctx): Promise<void> {
  const byMaker = groupBy([...liveConnections(ctx).open], ({ grant }) => grant.triedBy ?? grant.key?.mark);
  for (const connections of byMaker.values()) {
    if (await makerStands(ctx, connections[0].grant)) continue;
    for (const connection of connections) send(ctx, connection, ending("token_expired"));
  }
}

export function endLiveConnections(ctx: Ctx): void {
  const connections = liveConnections(ctx);
  connections.stopping = true;
  for (const connection of connections.open) send(ctx, connection, ending("shutdown"));
}

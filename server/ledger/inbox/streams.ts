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
const maxBacklog = 50;

export type StreamEvent =
  | { name: "change"; data: Head & { items: Item[]; removed: string[] } }
  /** Too much has changed to list: read the feed again. */
  | { name: "reset"; data: Head }
  | { name: "end"; data: { reason: "token_expired" | "too_many_connections" | "deleted" | "shutdown" } };

/** One browser's connection. It has no timer and no database connection of its own. */
export interface Stream {
  grant: Grant;
  /** Which of its recipient's connections it is, counted over all web processes. */
  number: number;
  /** The revision that it has been told of. */
  revision: number;
  writtenAt: number;
  controller: ReadableStreamDefaultController<Uint8Array>;
}

interface Streams {
  open: Set<Stream>;
  /** The activity at which every stream was up to date. */
  polledAt?: number;
  stopping?: true;
}

export const streamsOf = perContext((): Streams => ({ open: new Set() }));

function write(ctx: Ctx, stream: Stream, text: string): void {
  const { open } = streamsOf(ctx);
  if (!open.has(stream)) return;
  stream.writtenAt = ctx.clock.now().getTime();
  if ((stream.controller.desiredSize ?? 0) > 0) return stream.controller.enqueue(Buffer.from(text));
  open.delete(stream);
  stream.controller.close();
}

export function send(ctx: Ctx, stream: Stream, { name, data }: StreamEvent): void {
  if (name !== "end") stream.revision = data.revision;
  write(ctx, stream, `event: ${name}\nid: ${stream.revision}\ndata: ${JSON.stringify(data)}\n\n`);
  if (name === "end" && streamsOf(ctx).open.delete(stream)) stream.controller.close();
}

/** Browsers that connect together, as after a restart, share a commit. */
const numberConnection = perContext((ctx) =>
  coalesce((ids: number[]) => ctx.db.transaction((tx) => takeNumbers(tx, "streams_opened", ids))),
);

/** Server-sent events of every change after `revision`, or from now on. */
export async function openStream(ctx: Ctx, grant: Grant, revision?: number): Promise<ReadableStream> {
  const number = await numberConnection(ctx)(grant.recipientId);
  if (number === undefined) throw holderGone();
  const head = revision === undefined ? await readHead(ctx, ctx.db, grant.recipientId) : undefined;
  const streams = streamsOf(ctx);
  let stream: Stream;
  return new ReadableStream<Uint8Array>(
    {
      start(controller) {
        stream = { grant, number, revision: revision ?? 0, writtenAt: 0, controller };
        streams.open.add(stream);
        streams.polledAt = undefined;
        if (head) send(ctx, stream, { name: "change", data: { ...head, items: [], removed: [] } });
        else write(ctx, stream, ": connected\n\n");
        if (streams.stopping) endAllStreams(ctx);
      },
      cancel: () => void streams.open.delete(stream),
    },
    { highWaterMark: maxBacklog },
  );
}

/** It needs no database, so browsers stay connected through an outage. */
export function keepStreamsAlive(ctx: Ctx): Promise<void> {
  const now = ctx.clock.now().getTime();
  for (const stream of streamsOf(ctx).open) {
    if (stream.grant.expiresAt <= now) send(ctx, stream, { name: "end", data: { reason: "token_expired" } });
    else if (now - stream.writtenAt >= heartbeatMs) write(ctx, stream, ": heartbeat\n\n");
  }
  return Promise.resolve();
}

/** Ends the streams whose tokens have gone with their makers. Thousands of streams share a few makers. */
export async function endOrphanedStreams(ctx: Ctx): Promise<void> {
  const byMaker = groupBy([...streamsOf(ctx).open], ({ grant }) => grant.triedBy ?? grant.key?.mark);
  for (const streams of byMaker.values()) {
    if (await makerStands(ctx, streams[0].grant)) continue;
    for (const stream of streams) send(ctx, stream, { name: "end", data: { reason: "token_expired" } });
  }
}

export function endAllStreams(ctx: Ctx): void {
  const streams = streamsOf(ctx);
  streams.stopping = true;
  for (const stream of streams.open) send(ctx, stream, { name: "end", data: { reason: "shutdown" } });
}

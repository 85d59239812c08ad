import { type Stream, takeBacklog, wake } from "#server/ledger/backlog/backlog.ts";
import { dispatch } from "#server/ledger/backlog/dispatch.ts";
import { isPlainSend, startFlows } from "#server/sending/flows/start.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Lane } from "#server/channels/messages/lanes.ts";
import { isolating, type Take } from "./isolate.ts";

export const fanOutSize = 300;

/**
 * Turns a batch of due intents into deliveries: one for each channel, and for push each device.
 * Returns how many it took, and the streams that now have work and have not been woken.
 */
export async function fanOut(ctx: Ctx, lane: Lane): Promise<{ taken: number; streams: Stream[] }> {
  const stream = { lane, step: "fan-out" } as const;

  async function fanOutRows(tx: Queryable, take: Take): Promise<{ taken: number; streams: Stream[] }> {
    const rows = await take(tx, () => takeBacklog(tx, stream, ctx.clock.now(), fanOutSize));
    const ids = rows.flatMap((row) => row.notificationIds);
    await wake(ctx, tx, stream);
    if (ids.length === 0) return { taken: 0, streams: [] };
    const streams = await dispatch(ctx, tx, sql`id = any(${ids}::bigint[]) and ${isPlainSend}`);
    const dispatched = new Set(streams.flatMap((row) => row.notificationIds));
    await startFlows(
      ctx,
      tx,
      ids.filter((id) => !dispatched.has(id)),
    );
    return { taken: ids.length, streams };
  }

  const all = { taken: 0, streams: [] as Stream[] };
  await isolating(ctx, stream, async (take) => {
    const { taken, streams } = await ctx.db.transaction((tx) => fanOutRows(tx, take));
    all.taken += taken;
    all.streams.push(...streams);
  });
  return all;
}

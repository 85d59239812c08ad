import type { Ctx } from "#server/platform/runtime/context.ts";
import { fingerprintOf } from "#server/platform/http/idempotency.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { setTimer } from "#server/platform/runtime/timer.ts";
import { dataReader } from "#server/content/liquid/engine.ts";
import { pathOfKey } from "#server/content/definition/timing.ts";
import { dispatchSends, lockSends, type Send } from "./sends.ts";

export const digestTask = "digest_close";

/** What it takes to close a window and send its digest, with time to spare. */
const closingMs = 5000;

function windowMs({ version }: Send): number {
  return (version.digest?.windowSeconds ?? 0) * 1000;
}

/** A send that is urgent, has files or would expire in the window goes at once as a digest of one. */
function mayWait(send: Send, now: number): boolean {
  const { version, lane, isResend, expiresAt, options } = send;
  const hasFiles = Boolean(options?.email?.attachments?.length);
  const lasts = expiresAt === null || expiresAt.getTime() > now + windowMs(send) + closingMs;
  return version.digest !== undefined && lane !== "critical" && !isResend && !hasFiles && lasts;
}

/** Sends can be one message only if it would go the same way, to the same addresses, for each of them. */
function groupingOf(ctx: Ctx, { version, data, lane, channels, options, pinnedVersionId }: Send): string {
  const path = pathOfKey(version.digest?.key ?? "");
  const value = path && dataReader(data)(["data", ...path]);
  const key = typeof value === "number" ? String(value) : (value ?? null);
  return fingerprintOf(ctx, [key, lane, channels.toSorted(), options, pinnedVersionId]);
}

/**
 * Puts each send in its person's open window, and opens one if there is none. A window that is closing holds its
 * row, so the send waits here and then opens the next.
 */
export async function gather(ctx: Ctx, tx: Queryable, sends: Send[]): Promise<void> {
  if (sends.length === 0) return;
  const rows = sends.map((send) => ({
    id: send.id,
    recipient_id: send.recipientId,
    template_id: send.version.templateId,
    grouping: groupingOf(ctx, send),
    closes_at: new Date(send.readyAt + windowMs(send)),
    size: JSON.stringify(send.data).length,
  }));
  await tx.query(sql`
    with send as (
      select * from json_to_recordset(${JSON.stringify(rows)})
        as s(id bigint, recipient_id bigint, template_id int, grouping text, closes_at timestamptz, size int)
    ), opened as (
      insert into belfry.digest_windows as w (recipient_id, template_id, grouping, closes_at)
      select recipient_id, template_id, send.grouping, min(closes_at) from send group by 1, 2, 3 order by 1, 2, 3
      on conflict (recipient_id, template_id, grouping) do update set closes_at = least(w.closes_at, excluded.closes_at)
      returning *
    )
    insert into belfry.digest_items (notification_id, window_id, size)
    select send.id, opened.id, size from send join opened using (recipient_id, template_id, grouping)`);
  await setTimer(ctx, tx, digestTask, new Date(Math.min(...rows.map((row) => row.closes_at.getTime()))));
}

/** Fans out the intents that are not plain: each joins a digest, or gets its deliveries. */
export async function startFlows(ctx: Ctx, tx: Queryable, ids: number[]): Promise<void> {
  if (ids.length === 0) return;
  const sends = await lockSends(ctx, tx, ids);
  const now = ctx.clock.now().getTime();
  const waiting = sends.filter((send) => mayWait(send, now));
  const due = sends.filter((send) => !mayWait(send, now));
  await gather(ctx, tx, waiting);
  await dispatchSends(ctx, tx, due);
}

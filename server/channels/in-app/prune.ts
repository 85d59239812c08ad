import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { takeNumbers } from "./inboxes.ts";

export const maxItems = 1000;
const keptMs = 365 * dayMs;
const deletedAtOnce = 10_000;
const wipedAtOnce = 1000;

/** Leaves these inboxes, which `tx` has locked, their newest items only. */
export async function trimInboxes(tx: Queryable, recipientIds: number[]): Promise<void> {
  if (recipientIds.length === 0) return;
  await tx.query(sql`
    delete from belfry.inbox_items where delivery_id = any(array(
      select delivery_id from unnest(${[...new Set(recipientIds)]}::bigint[]) inbox (id), lateral (
        select delivery_id from belfry.inbox_items where recipient_id = inbox.id
        order by position desc offset ${maxItems}) surplus))`);
}

/** One batch a run, so that a large campaign's anniversary holds up no inbox for long. */
export async function deleteOldItems(ctx: Ctx): Promise<void> {
  const old = await ctx.db.query<{ recipientId: number; deliveryId: string }>(sql`
    select recipient_id, delivery_id from belfry.inbox_items
    where created_at < ${new Date(ctx.clock.now().getTime() - keptMs)} order by created_at limit ${deletedAtOnce}`);
  if (old.length === 0) return;
  await ctx.db.transaction(async (tx) => {
    // The new revision brings open browsers their unread count.
    await takeNumbers(tx, "revision", [...new Set(old.map((item) => item.recipientId))]);
    await tx.query(
      sql`delete from belfry.inbox_items where delivery_id = any(${old.map((item) => item.deliveryId)}::text[])`,
    );
  });
}

/** The empty row stays, to tell a browser that still shows the item to drop it. */
export async function wipeExpiredItems(ctx: Ctx): Promise<void> {
  for (;;) {
    const expired = await ctx.db.query<{ recipientId: number; deliveryId: string }>(sql`
      select recipient_id, delivery_id from belfry.inbox_items
      where sealed_content is not null and expires_at <= ${ctx.clock.now()} order by expires_at limit ${wipedAtOnce}`);
    if (expired.length === 0) return;
    await ctx.db.transaction(async (tx) => {
      const recipientIds = expired.map((item) => item.recipientId);
      const revisions = await takeNumbers(tx, "revision", recipientIds);
      await tx.query(sql`
        update belfry.inbox_items i set sealed_content = null, revision = e.revision
        from unnest(${expired.map((item) => item.deliveryId)}::text[], ${revisions}::bigint[]) e (delivery_id, revision)
        where i.delivery_id = e.delivery_id`);
    });
  }
}

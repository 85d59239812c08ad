import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import { takeNumbers } from "#server/channels/in-app/inboxes.ts";

const batchSize = 1000;

/** The empty row stays, to tell a browser that still shows the item to drop it. */
export async function wipeExpiredItems(ctx: Ctx): Promise<void> {
  for (;;) {
    const expired = await ctx.db.query<{ recipientId: number; deliveryId: string }>(sql`
      select recipient_id, delivery_id from belfry.inbox_items
      where sealed_content is not null and expires_at <= ${ctx.clock.now()} order by expires_at limit ${batchSize}`);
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

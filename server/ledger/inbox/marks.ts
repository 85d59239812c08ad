import { z } from "zod";
import { parseDeliveryId } from "#server/channels/messages/ids.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { notFound } from "#server/platform/base/errors.ts";
import { empty, type Sql, sql } from "#server/platform/db/sql.ts";
import { type Engagement, recordEngagements } from "../deliveries/hits.ts";
import { inView, readHead, unexpired } from "./feed.ts";
import { takeNumbers } from "#server/channels/in-app/inboxes.ts";
import { type Head, headSchema, type ItemRow, itemSchema, presentItem, type Reader } from "./items.ts";

export const marksSchema = z.strictObject({
  itemId: z.string().max(100),
  read: z.boolean().optional().describe("Reading counts as an open of its delivery."),
  archived: z.boolean().optional(),
  clicked: z.literal(true).optional().describe("Its link was followed. This also marks it read."),
});

export const markedSchema = headSchema.extend({ item: itemSchema });

export const readAllSchema = z.strictObject({
  upTo: z
    .int()
    .optional()
    .describe("The newest `position` that the person has seen. Later items stay unread."),
});

function engagementsOn(deliveryId: string, type: Engagement["type"], url?: string): Engagement[] {
  const key = parseDeliveryId(deliveryId);
  return key ? [{ ...key, type, url }] : [];
}

/** A mark that is made again keeps its first time. */
function markedAt(ctx: Ctx, column: Sql, wanted: boolean | undefined): Sql {
  if (wanted === undefined) return column;
  return wanted ? sql`coalesce(${column}, ${ctx.clock.now()})` : sql`null`;
}

export function markItem(
  ctx: Ctx,
  reader: Reader,
  { itemId, clicked, read = clicked, archived }: z.output<typeof marksSchema>,
): Promise<z.output<typeof markedSchema>> {
  return ctx.db.transaction(async (tx) => {
    const [revision] = await takeNumbers(tx, "revision", [reader.recipientId]);
    const [row] = await tx.query<ItemRow>(sql`
      update belfry.inbox_items set revision = ${revision},
        read_at = ${markedAt(ctx, sql`read_at`, read)}, archived_at = ${markedAt(ctx, sql`archived_at`, archived)}
      where delivery_id = ${itemId} and recipient_id = ${reader.recipientId} and ${unexpired(ctx)}
      returning *`);
    if (!row) throw notFound("inbox item", itemId);
    const head = await readHead(ctx, tx, reader.recipientId);
    await recordEngagements(ctx, tx, [
      ...(read ? engagementsOn(itemId, "opened") : []),
      // A sealed item has no plain content, so its link stays out of the ledger.
      ...(clicked ? engagementsOn(itemId, "clicked", row.content?.url) : []),
    ]);
    return { ...head, item: presentItem(ctx, reader, row) };
  });
}

export function markAllRead(
  ctx: Ctx,
  { recipientId }: Reader,
  { upTo }: z.output<typeof readAllSchema>,
): Promise<Head> {
  return ctx.db.transaction(async (tx) => {
    const [revision] = await takeNumbers(tx, "revision", [recipientId]);
    const rows = await tx.query<{ deliveryId: string }>(sql`
      update belfry.inbox_items set revision = ${revision}, read_at = ${ctx.clock.now()}
      where recipient_id = ${recipientId} and ${inView.unread} and ${unexpired(ctx)}
        ${upTo === undefined ? empty : sql`and position <= ${upTo}`}
      returning delivery_id`);
    const head = await readHead(ctx, tx, recipientId);
    const opens = rows.flatMap((row) => engagementsOn(row.deliveryId, "opened"));
    await recordEngagements(ctx, tx, opens);
    return head;
  });
}

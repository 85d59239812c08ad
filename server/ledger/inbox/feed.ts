import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { empty, only, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import {
  type Head,
  headSchema,
  type Item,
  type ItemRow,
  itemSchema,
  presentItem,
  type Reader,
} from "./items.ts";

export const feedQuerySchema = z.strictObject({
  view: z.enum(["all", "unread", "archived"]).default("all").describe("`all` leaves out what is archived."),
  ...pageFields(z.int()),
});

export const feedSchema = pageOf(itemSchema).extend(headSchema.shape);

export const inView = {
  all: sql`archived_at is null`,
  unread: sql`read_at is null and archived_at is null`,
  archived: sql`archived_at is not null`,
};

export function unexpired(ctx: Ctx): Sql {
  return sql`(expires_at is null or expires_at > ${ctx.clock.now()})`;
}

export function unreadCountOf(ctx: Ctx, recipientId: Sql | number): Sql {
  return sql`(
    select count(*) from belfry.inbox_items
    where recipient_id = ${recipientId} and ${inView.unread} and ${unexpired(ctx)})`;
}

function headOf(ctx: Ctx, recipientId: number): Sql {
  return sql`
    select ${unreadCountOf(ctx, recipientId)} as unread_count,
      coalesce((select revision from belfry.inboxes where recipient_id = ${recipientId}), 0) as inbox_revision`;
}

interface HeadRow {
  unreadCount: number;
  inboxRevision: number;
}

/** A row of a head joined to its items, of which there may be none. */
export type JoinedRow = HeadRow & (ItemRow | { deliveryId: null });

export function presentHead({ unreadCount, inboxRevision }: HeadRow): Head {
  return { unreadCount, revision: inboxRevision };
}

export async function readHead(ctx: Ctx, db: Queryable, recipientId: number): Promise<Head> {
  return presentHead(await db.one<HeadRow>(headOf(ctx, recipientId)));
}

/** Newest first. It is one statement, so a connection that resumes from its revision misses and repeats nothing. */
export async function readFeed(
  ctx: Ctx,
  reader: Reader,
  { view, limit, cursor }: z.output<typeof feedQuerySchema>,
): Promise<z.output<typeof feedSchema>> {
  const rows = await ctx.db.query<JoinedRow>(sql`
    select * from (${headOf(ctx, reader.recipientId)}) head left join (
      select * from belfry.inbox_items
      where recipient_id = ${reader.recipientId} and ${inView[view]} and ${unexpired(ctx)}
        ${cursor ? sql`and position < ${cursor}` : empty}
      order by position desc limit ${limit + 1}
    ) item on true
    order by position desc`);
  const page = toPage(
    rows.filter((row) => row.deliveryId !== null),
    limit,
    (row) => presentItem(ctx, reader, row),
    (row) => row.position,
  );
  return { ...page, ...presentHead(only(rows)) };
}

/** All of a person's items, newest first. An export is passed on, so those with secrets stay masked whoever asks. */
export async function exportItems(ctx: Ctx, recipientId: number): Promise<Item[]> {
  const rows = await ctx.db.query<ItemRow>(sql`
    select * from belfry.inbox_items where recipient_id = ${recipientId} and ${unexpired(ctx)}
    order by position desc`);
  return rows.map((row) => presentItem(ctx, { recipientId, seesSecrets: false }, row));
}

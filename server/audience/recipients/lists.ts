import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { keyTaken, notFound } from "#server/platform/base/errors.ts";
import { listExport } from "#server/workspace/access/list-export.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { orders, pageOf } from "#server/platform/db/pagination.ts";
import { revisionOf } from "#server/workspace/access/revision.ts";
import {
  answerOf,
  createOnlySchema,
  keySchema,
  noOutput,
  timestampSchema,
} from "#server/platform/text/schemas.ts";
import { empty, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { requireUnused } from "../segments/audience.ts";
import { membershipStateSchema } from "./memberships.ts";
import type { List as ListRow } from "#server/platform/generated/client.ts";

const listSchema = z.object({
  key: z.string(),
  name: z.string(),
  doubleOptIn: z.boolean(),
  /** The hosted form, which only a double opt-in list has. */
  signUpUrl: z.string().nullable(),
  counts: z.record(membershipStateSchema, z.number()),
  createdAt: timestampSchema,
});
type List = z.output<typeof listSchema>;

async function readLists(ctx: Ctx, rest: Sql, db: Queryable = ctx.db): Promise<List[]> {
  const rows = await db.query<ListRow & List["counts"]>(sql`
    select l.*, counts.* from belfry.lists l, lateral (
      select coalesce(sum(count) filter (where state = 'pending'), 0) as pending,
        coalesce(sum(count) filter (where state = 'subscribed'), 0) as subscribed,
        coalesce(sum(count) filter (where state = 'unsubscribed'), 0) as unsubscribed
      from belfry.list_counts where list_id = l.id
    ) counts ${rest}`);
  return rows.map(({ pending, subscribed, unsubscribed, ...list }) => {
    const signUpUrl = list.doubleOptIn ? `${ctx.config.url}/subscribe/${list.key}` : null;
    return answerOf(listSchema, { ...list, signUpUrl, counts: { pending, subscribed, unsubscribed } });
  });
}

async function readList(ctx: Ctx, key: string): Promise<List> {
  const [list] = await readLists(ctx, sql`where key = ${key}`);
  if (!list) throw notFound("list", key);
  return list;
}

export async function requireList(db: Queryable, key: string): Promise<ListRow> {
  const [list] = await db.query<ListRow>(sql`select * from belfry.lists where key = ${key}`);
  if (!list) throw notFound("list", key);
  return list;
}

/** Makes the list if need be, and then returns its id. */
export async function ensureList(ctx: Ctx, tx: Queryable, key: string, name = key): Promise<number | null> {
  const [made] = await tx.query<{ id: number }>(sql`
    insert into belfry.lists (key, name, created_at) values (${key}, ${name}, ${ctx.clock.now()})
    on conflict do nothing returning id`);
  return made?.id ?? null;
}

export async function foldListCounts(ctx: Ctx): Promise<void> {
  await ctx.db.query(sql`
    with taken as (
      delete from belfry.list_counts where id in (
        select id from belfry.list_counts
        where (list_id, state) in (select list_id, state from belfry.list_counts group by 1, 2 having count(*) > 1)
        for update skip locked)
      returning *
    )
    insert into belfry.list_counts (list_id, state, count)
    select list_id, state, sum(count) from taken group by 1, 2 having sum(count) <> 0`);
}

const listAudit = {
  subject: ({ key }: { key: string }) => key,
  state: (ctx: Ctx, key: string) =>
    ctx.prisma.list.findUnique({ where: { key }, select: { name: true, doubleOptIn: true } }),
};

export const listNameSchema = z.string().trim().min(1).max(200);

export const putList = operation({
  permission: "recipients:write",
  input: z.strictObject({
    key: keySchema,
    name: listNameSchema,
    doubleOptIn: z.boolean().optional(),
    createOnly: createOnlySchema,
  }),
  output: listSchema,
  audit: { action: "list.saved", ...listAudit },
  revision: revisionOf({
    what: "this list",
    lock: (tx, { key }: { key: string }) =>
      tx.query<object>(
        sql`select name, double_opt_in from belfry.lists where key = ${key} for no key update`,
      ),
  }),
  async run(ctx, { key, name, doubleOptIn = null, createOnly = false }) {
    const saved = await ctx.db.transaction((tx) =>
      tx.query(sql`
      insert into belfry.lists as l (key, name, double_opt_in, created_at)
      values (${key}, ${name}, ${doubleOptIn ?? false}, ${ctx.clock.now()})
      on conflict (key) do update set name = ${name}, double_opt_in = coalesce(${doubleOptIn}, l.double_opt_in)
        where not ${createOnly}
      returning 1`),
    );
    if (saved.length === 0) throw keyTaken("list");
    return readList(ctx, key);
  },
});

export const getList = operation({
  permission: "read",
  input: z.strictObject({ key: keySchema }),
  output: listSchema,
  run: (ctx, { key }) => readList(ctx, key),
});

const listOrders = orders(
  (list: List) => list.key,
  {
    key: (list) => list.key,
    name: (list) => list.name,
    subscribed: (list) => list.counts.subscribed,
    pending: (list) => list.counts.pending,
    unsubscribed: (list) => list.counts.unsubscribed,
    createdAt: (list) => list.createdAt,
  },
  "key",
);

export const listLists = operation({
  permission: "read",
  input: z.strictObject(listOrders.fields),
  output: pageOf(listSchema),
  run: async (ctx, wanted) => listOrders.page(await readLists(ctx, empty), wanted),
});

export const exportLists = listExport("lists", listLists, [
  "key",
  "name",
  "doubleOptIn",
  ["subscribed", (list) => list.counts.subscribed],
  ["pending", (list) => list.counts.pending],
  ["unsubscribed", (list) => list.counts.unsubscribed],
  "signUpUrl",
  "createdAt",
]);

/** Its people stay. */
export const deleteList = operation({
  permission: "recipients:write",
  input: z.strictObject({ key: keySchema }),
  output: noOutput,
  audit: { action: "list.deleted", ...listAudit },
  revision: revisionOf({
    what: "this list",
    // Who joined or left is what a delete destroys.
    fields: () => ["name", "doubleOptIn", "counts"],
    async lock(tx, { key }: { key: string }, ctx) {
      await tx.query(sql`select from belfry.lists where key = ${key} for update`);
      return (await readLists(ctx, sql`where key = ${key}`, tx))[0];
    },
  }),
  run: (ctx, { key }) =>
    ctx.db.transaction(async (tx) => {
      const { id } = await requireList(tx, key);
      await requireUnused(tx, "list", key);
      await tx.query(sql`delete from belfry.lists where id = ${id}`);
      await tx.query(sql`delete from belfry.list_members where list_id = ${id}`);
    }),
});

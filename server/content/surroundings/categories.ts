import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { conflict, invalidField, keyTaken, notFound } from "#server/platform/base/errors.ts";
import { operation, requirePermission } from "#server/workspace/access/operation.ts";
import { orders, pageOf } from "#server/platform/db/pagination.ts";
import { revisionOf } from "#server/workspace/access/revision.ts";
import { createOnlySchema, keySchema, noOutput } from "#server/platform/text/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { type Category, categoryKinds } from "#server/channels/messages/category.ts";
import { changeSurroundings } from "./rebuild.ts";
import { lockAuthoring } from "../templates/store.ts";

const builtIn = new Set(["security", "transactional", "marketing"]);

const categorySchema = z.object({
  key: z.string(),
  name: z.string(),
  kind: z.enum(categoryKinds),
  optIn: z.boolean(),
});

export function readCategories(db: Queryable): Promise<Category[]> {
  return db.query<Category>(
    sql`select key, name, kind, opt_in from belfry.categories order by key collate "C"`,
  );
}

const categoryOrders = orders(
  (category: Category) => category.key,
  { key: ({ key }) => key, name: ({ name }) => name, kind: ({ kind }) => kind },
  "key",
);

export const listCategories = operation({
  permission: "read",
  input: z.strictObject(categoryOrders.fields),
  output: pageOf(categorySchema.extend({ builtIn: z.boolean() })),
  async run(ctx, wanted) {
    const categories = await readCategories(ctx.db);
    const marked = categories.map((row) => ({ ...row, builtIn: builtIn.has(row.key) }));
    return categoryOrders.page(marked, wanted);
  },
});

export const getCategory = operation({
  permission: "read",
  input: z.strictObject({ key: keySchema }),
  output: categorySchema,
  async run(ctx, { key }) {
    const category = await ctx.prisma.category.findUnique({ where: { key } });
    if (!category) throw notFound("category", key);
    return category;
  },
});

const categoryAudit = {
  subject: ({ key }: { key: string }) => key,
  state: (ctx: Ctx, key: string) => ctx.prisma.category.findUnique({ where: { key }, omit: { key: true } }),
};

const categoryRevision = revisionOf({
  what: "this category",
  async lock(tx, { key }: { key: string }) {
    await lockAuthoring(tx);
    return (await readCategories(tx)).find((category) => category.key === key);
  },
});

/** A `kind` or `optIn` that is left out stays as it is: renaming a category must not change who gets its mail. */
export const putCategory = operation({
  permission: "templates:write",
  input: z.strictObject({
    key: keySchema,
    name: z.string().trim().min(1).max(100),
    kind: z.enum(categoryKinds).optional(),
    optIn: z.boolean().optional(),
    createOnly: createOnlySchema,
  }),
  output: categorySchema,
  audit: { action: "category.saved", ...categoryAudit },
  revision: categoryRevision,
  async run(ctx, { key, name, kind: wanted, optIn = null, createOnly }) {
    await changeSurroundings(ctx, "category", (before) => {
      const was = before.kinds.get(key);
      if (was && createOnly) throw keyTaken("category");
      const kind = wanted ?? was ?? "marketing";
      if (builtIn.has(key) && kind !== was)
        throw invalidField("kind", `"${key}" is built in, and stays ${was}.`);
      if (kind === "required" && optIn) throw invalidField("optIn", "Everyone gets a required category.");
      if (kind !== "marketing" || (was ?? kind) !== kind) requirePermission(ctx.actor, "templates:develop");
      return {
        after: { ...before, kinds: new Map(before.kinds).set(key, kind) },
        write: (tx) =>
          tx.query(sql`
            insert into belfry.categories as c (key, name, kind, opt_in) values (${key}, ${name}, ${kind}, ${optIn ?? false})
            on conflict (key) do update set name = excluded.name, kind = excluded.kind,
              opt_in = coalesce(${optIn}, c.opt_in) and excluded.kind <> 'required'`),
      };
    });
    return getCategory(ctx, { key });
  },
});

export const deleteCategory = operation({
  permission: "templates:develop",
  input: z.strictObject({ key: keySchema }),
  output: noOutput,
  audit: { action: "category.deleted", ...categoryAudit },
  revision: categoryRevision,
  async run(ctx, { key }) {
    await getCategory(ctx, { key });
    if (builtIn.has(key)) throw conflict(`"${key}" is built in, and cannot be deleted.`);
    await changeSurroundings(ctx, "category", (before) => ({
      after: before,
      async write(tx) {
        const [user] = await tx.query<{ key: string }>(sql`
          select key from belfry.templates t
          where draft ->> 'category' = ${key}
            or exists (select from belfry.template_versions where template_id = t.id and category_key = ${key})
          limit 1`);
        if (user) throw conflict(`The template "${user.key}" is, or has been, in this category.`);
        await tx.query(sql`delete from belfry.categories where key = ${key}`);
        const [provider] = await tx.query<{ key: string }>(sql`
          select key from belfry.providers where removed_at is null and ${key} = any(categories) limit 1`);
        if (provider) throw conflict(`The provider "${provider.key}" names this category in its routing.`);
      },
    }));
  },
});

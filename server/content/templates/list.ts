import { z } from "zod";
import { listExport } from "#server/workspace/access/list-export.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { orders, pageOf } from "#server/platform/db/pagination.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { containing, empty, sql } from "#server/platform/db/sql.ts";
import { selectTemplates, type StoredTemplate } from "./store.ts";
import { summarise, summarySchema } from "./views.ts";

/** Enough to sort by. Only the page's templates are read whole. */
interface Outline {
  key: string;
  name: string | null;
  categoryName: string | null;
  updatedAt: Date;
}

const templateOrders = orders(
  (template: Outline) => template.key,
  {
    key: ({ key }) => key,
    name: ({ name, key }) => name || key,
    category: ({ categoryName }) => categoryName,
    updatedAt: ({ updatedAt }) => updatedAt,
  },
  "key",
);

const name = sql`coalesce(t.draft, v.definition) ->> 'name'`;
const categoryKey = sql`coalesce(v.category_key, t.draft ->> 'category')`;

export const listTemplates = operation({
  permission: "read",
  input: z.strictObject({
    q: z.string().trim().optional(),
    category: keySchema.optional(),
    /** Lists the archived ones instead. */
    archived: z.union([z.boolean(), z.stringbool()]).default(false),
    ...templateOrders.fields,
  }),
  output: pageOf(summarySchema),
  async run(ctx, { q, category, archived, ...wanted }) {
    // A name is inside the definition, which may be large, so it is read only to sort by it.
    const outlines = await ctx.db.query<Outline>(sql`
      select t.key, t.updated_at, ${wanted.sort.endsWith("name") ? name : sql`null`} as name,
        (select name from belfry.categories where key = ${categoryKey}) as category_name
      from belfry.templates t left join belfry.template_versions v on v.id = t.published_version_id
      where (t.archived_at is not null) = ${archived}
        ${q ? sql`and (t.key ilike ${containing(q)} or ${name} ilike ${containing(q)})` : empty}
        ${category ? sql`and ${categoryKey} = ${category}` : empty}`);
    const page = templateOrders.page(outlines, wanted);
    const keys = page.data.map(({ key }) => key);
    const rows = await ctx.db.query<StoredTemplate>(
      sql`${selectTemplates} where t.key = any(${keys}) order by array_position(${keys}::text[], t.key)`,
    );
    return { ...page, data: rows.map((row) => summarise(ctx, row)) };
  },
});

export const exportTemplates = listExport("templates", listTemplates, [
  "key",
  "name",
  "category",
  ["channels", ({ channels }) => channels.join(" ")],
  ["locales", ({ locales }) => locales.join(" ")],
  "version",
  "hasDraft",
  "fromCode",
  "archivedAt",
  "updatedAt",
  "updatedBy",
]);

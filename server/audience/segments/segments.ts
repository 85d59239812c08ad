import { z } from "zod";
import { keyTaken, notFound } from "#server/platform/base/errors.ts";
import type { Segment as Row } from "#server/platform/generated/client.ts";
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
import { sql } from "#server/platform/db/sql.ts";
import { requireLists } from "./compile.ts";
import { describeFilter } from "./describe.ts";
import { type Filter, filterSchema, membersOf } from "./filter.ts";
import { requireUnused } from "./audience.ts";
import { Secret } from "#server/workspace/access/audit-changes.ts";
import type { Audit } from "#server/workspace/access/audit-log.ts";

const identifying = new Set(["id", "email", "phone", "name"]);

/** A condition may name people, who could then never be erased from the log. */
function anonymous(filter: Filter): object {
  if (!("field" in filter)) return { ["all" in filter ? "all" : "any"]: membersOf(filter).map(anonymous) };
  return identifying.has(filter.field) ? { ...filter, value: new Secret(filter.value) } : filter;
}

function segmentAudit(happened: string): Audit<{ key: string }> {
  return {
    action: `segment.${happened}`,
    subject: ({ key }) => key,
    async state(ctx, key) {
      const segment = await ctx.prisma.segment.findUnique({ where: { key } });
      return segment && { name: segment.name, filter: anonymous(segment.filter as Filter) };
    },
  };
}

const segmentSchema = z.object({
  key: z.string(),
  name: z.string(),
  filter: filterSchema,
  createdAt: timestampSchema,
  updatedAt: timestampSchema,
});
export type Segment = z.output<typeof segmentSchema>;

const oneSegment = z.strictObject({ key: keySchema });

const present = (row: Row): Segment => answerOf(segmentSchema, { ...row, filter: row.filter as Filter });

const segmentRevision = revisionOf({
  what: "this segment",
  lock: (tx, { key }: { key: string }) =>
    tx.query<object>(sql`select name, filter from belfry.segments where key = ${key} for update`),
});

export const putSegment = operation({
  permission: "campaigns:write",
  input: oneSegment.extend({
    name: z.string().trim().min(1, "Required.").max(200),
    filter: filterSchema,
    createOnly: createOnlySchema,
  }),
  output: segmentSchema,
  audit: segmentAudit("saved"),
  revision: segmentRevision,
  run: (ctx, { key, name, filter, createOnly = false }) =>
    ctx.db.transaction(async (tx) => {
      await requireLists(tx, filter);
      const now = ctx.clock.now();
      const [saved] = await tx.query<Row>(sql`
        insert into belfry.segments (key, name, filter, created_at, updated_at)
        values (${key}, ${name}, ${JSON.stringify(filter)}, ${now}, ${now})
        on conflict (key) do update set name = excluded.name, filter = excluded.filter, updated_at = excluded.updated_at
          where not ${createOnly}
        returning *`);
      if (!saved) throw keyTaken("segment");
      return present(saved);
    }),
});

export const getSegment = operation({
  permission: "read",
  input: oneSegment,
  output: segmentSchema,
  async run(ctx, { key }) {
    const row = await ctx.prisma.segment.findUnique({ where: { key } });
    if (!row) throw notFound("segment", key);
    return present(row);
  },
});

const segmentOrders = orders(
  (segment: Segment) => segment.key,
  { key: ({ key }) => key, name: ({ name }) => name, updatedAt: ({ updatedAt }) => updatedAt },
  "key",
);

export const listSegments = operation({
  permission: "read",
  input: z.strictObject(segmentOrders.fields),
  output: pageOf(segmentSchema),
  run: async (ctx, wanted) => segmentOrders.page((await ctx.prisma.segment.findMany()).map(present), wanted),
});

export const exportSegments = listExport("segments", listSegments, [
  "key",
  "name",
  ["conditions", ({ filter }) => describeFilter(filter, undefined)],
  ["filter", ({ filter }) => JSON.stringify(filter)],
  "createdAt",
  "updatedAt",
]);

export const deleteSegment = operation({
  permission: "campaigns:write",
  input: oneSegment,
  output: noOutput,
  audit: segmentAudit("deleted"),
  revision: segmentRevision,
  run: (ctx, { key }) =>
    ctx.db.transaction(async (tx) => {
      await requireUnused(tx, "segment", key);
      const deleted = await tx.query(sql`delete from belfry.segments where key = ${key} returning 1`);
      if (deleted.length === 0) throw notFound("segment", key);
    }),
});

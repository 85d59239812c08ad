import { z } from "zod";
import { groupBy as grouped } from "#server/platform/base/collections.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { pageOf } from "#server/platform/db/pagination.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { channelSchema, laneSchema } from "#server/channels/schemas.ts";
import type { Queryable } from "#server/platform/db/sql.ts";
import { readNamedDomains } from "./domains.ts";
import { figuresAmong, figuresSchema } from "./figures.ts";
import { periodFields, periodOf } from "./periods.ts";
import { type Cell, type Headings, over, type Question, reading } from "./read.ts";
import { requireCounted, scopeSchema } from "./scope.ts";
import { dimensions } from "./vocabulary.ts";

const summaryInput = scopeSchema.extend({
  ...periodFields,
  groupBy: z
    .string()
    .transform((text) =>
      text
        .toLowerCase()
        .split(/[\s,]+/)
        .filter(Boolean),
    )
    .pipe(z.array(z.enum(dimensions, `Use any of ${dimensions.join(", ")}, or nothing.`)))
    .prefault("channel,lane")
    .describe(`Any of ${dimensions.join(", ")}, with commas between them. Empty for one total.`),
});

/** A heading is null where the answer is not grouped by it, or the deliveries have none. */
export const groupSchema = z.object({
  channel: channelSchema.nullable(),
  lane: laneSchema.nullable(),
  provider: z.string().nullable(),
  template: z.string().nullable(),
  campaign: z.number().nullable(),
  locale: z.string().nullable(),
  domain: z.string().nullable(),
  domainSince: timestampSchema
    .nullable()
    .describe("Set if the domain's earlier deliveries of this period are counted under `other`."),
  ...figuresSchema.shape,
});
export type Group = z.output<typeof groupSchema>;

export function keyOf(headings: Headings): string {
  return JSON.stringify(dimensions.map((dimension) => headings[dimension]));
}

export async function groupsOf(db: Queryable, { bounds, scope }: Question, cells: Cell[]): Promise<Group[]> {
  const named = await readNamedDomains(db);
  const figuresOf = figuresAmong(cells);
  return [...grouped(cells, keyOf).values()].map((own) => {
    const [{ channel, lane, provider, template, campaign, locale, domain }] = own;
    const since = named.get(domain ?? scope.domain ?? "");
    const domainSince = since && since.getTime() > (bounds[0] ?? 0) ? since.toISOString() : null;
    return { channel, lane, provider, template, campaign, locale, domain, domainSince, ...figuresOf(own) };
  });
}

/** Deliveries by when they were created, in their present state. */
export const getSummary = operation({
  permission: "read",
  input: summaryInput,
  output: pageOf(groupSchema),
  run: (ctx, { from, to, groupBy, ...scope }) =>
    reading(ctx, async (read, tx) => {
      await requireCounted(tx, scope);
      const question = { bounds: over(periodOf(ctx, { from, to })), scope, groupBy, timing: true };
      return { data: await groupsOf(tx, question, await read(question)), nextCursor: null };
    }),
});

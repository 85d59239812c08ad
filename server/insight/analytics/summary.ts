import { z } from "zod";
import { groupBy as grouped } from "#server/platform/base/collections.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { pageOf } from "#server/platform/db/pagination.ts";
import { answerOf, timestampSchema } from "#server/platform/text/schemas.ts";
import { readNamedDomains } from "./domains.ts";
import { type Figures, figuresAmong, figuresSchema } from "./figures.ts";
import { periodFields, periodOf } from "./periods.ts";
import { type Headings, headingsSchema, readCells, type Snapshot, withSnapshot } from "./read.ts";
import { scopeSchema } from "./scope.ts";
import { type Dimension, dimensions } from "./vocabulary.ts";
import type { Period } from "./calendar.ts";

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
export const groupSchema = headingsSchema.extend({
  domainSince: timestampSchema
    .nullable()
    .describe("Set if the domain's earlier deliveries of this period are counted under `other`."),
  ...figuresSchema.shape,
});
export type Group = z.output<typeof groupSchema>;

export function keyOf(headings: Headings): string {
  return JSON.stringify(dimensions.map((dimension) => headings[dimension]));
}

/** A period's figures for each group, and for all of them together. */
export async function readGroups(
  snapshot: Snapshot,
  { from, to }: Period,
  groupBy: Dimension[],
  timing = true,
): Promise<{ groups: Group[]; total: Figures }> {
  const cells = await readCells(snapshot, { bounds: [from, to], groupBy, timing });
  const named = await readNamedDomains(snapshot.tx);
  const figuresOf = figuresAmong(cells);
  const groups = [...grouped(cells, keyOf).values()].map((own) => {
    const since = named.get(own[0].domain ?? snapshot.scope.domain ?? "");
    const domainSince = since && since.getTime() > from ? since.toISOString() : null;
    return { ...answerOf(headingsSchema, own[0]), domainSince, ...figuresOf(own) };
  });
  return { groups, total: figuresOf(cells) };
}

/** Deliveries by when they were created, in their present state. */
export const getSummary = operation({
  permission: "read",
  input: summaryInput,
  output: pageOf(groupSchema),
  async run(ctx, { from, to, groupBy, ...scope }) {
    const period = periodOf(ctx, { from, to });
    const { groups } = await withSnapshot(ctx, scope, (snapshot) => readGroups(snapshot, period, groupBy));
    return { data: groups, nextCursor: null };
  },
});

import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type CsvCell, csvResponse } from "#server/platform/text/csv.ts";
import { inWords } from "#server/platform/text/field-words.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { directionOf } from "#server/platform/db/sorting.ts";
import { filterDetails } from "#server/audience/people/audit.ts";
import { conditionsOf } from "./filter.ts";
import { sortedFilterSchema } from "./list.ts";
import { findDeliveries, type Position } from "./scan.ts";
import { type DeliveryView, presentDelivery, readDeliveries } from "#server/ledger/deliveries/views.ts";

const pageSize = 2000;

const columns = [
  "id",
  "createdAt",
  "recipientId",
  "recipientName",
  "address",
  "channel",
  "state",
  "reason",
  "detail",
  "template",
  "campaignId",
  "campaignName",
  "lane",
  "locale",
  "provider",
  "providerMessageId",
  "attempts",
  "sentAt",
  "deliveredAt",
  "notificationId",
  "traceId",
] satisfies (keyof DeliveryView)[];

async function* pages(
  ctx: Ctx,
  { from, to, sort, ...filter }: z.output<typeof sortedFilterSchema>,
): AsyncGenerator<CsvCell[][]> {
  const conditions = await conditionsOf(ctx, filter);
  let cursor: Position | undefined;
  do {
    const { keys, next } = await findDeliveries(ctx.db, conditions, {
      from,
      to,
      direction: directionOf(sort),
      cursor,
      limit: pageSize,
    });
    const deliveries = (await readDeliveries(ctx.db, keys)).map(presentDelivery);
    yield deliveries.map((delivery) => columns.map((column) => delivery[column]));
    cursor = next;
  } while (cursor);
}

export const exportDeliveries = operation({
  permission: "read",
  input: sortedFilterSchema,
  output: z.instanceof(Response),
  audit: {
    action: "deliveries.exported",
    details: ({ recipient, q, sort: _sort, ...filter }) => filterDetails({ ...filter, q: q ?? recipient }),
  },
  run: async (ctx, filter) => csvResponse("deliveries.csv", columns.map(inWords), pages(ctx, filter)),
});

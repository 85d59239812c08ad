import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { directionOf, pageFields, pageOf, sortField, toCursor } from "#server/platform/db/pagination.ts";
import { conditionsOf, deliveryFilterSchema } from "./filter.ts";
import { findDeliveries, type Position } from "./scan.ts";
import {
  deliverySchema,
  type DeliveryView,
  presentDelivery,
  readDeliveries,
} from "#server/ledger/deliveries/views.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { filterDetails } from "#server/audience/people/audit.ts";
import { csvOfPages } from "#server/workspace/access/list-export.ts";

const positionSchema = z
  .tuple([z.int(), z.int(), z.int()])
  .transform(([at, notificationId, id]) => ({ at, notificationId, id }));

/** Only the order of time has an index. */
const sortedFilterSchema = deliveryFilterSchema.extend({ sort: sortField(["createdAt"], "-createdAt") });
type SortedFilter = z.output<typeof sortedFilterSchema>;

type PageReader = (
  limit: number,
  cursor?: Position | null,
) => Promise<{ data: DeliveryView[]; next?: Position }>;

async function pageReader(ctx: Ctx, { from, to, sort, ...filter }: SortedFilter): Promise<PageReader> {
  const conditions = await conditionsOf(ctx, filter);
  return async (limit, cursor) => {
    const wanted = { from, to, direction: directionOf(sort), cursor, limit };
    const { keys, next } = await findDeliveries(ctx.db, conditions, wanted);
    return { data: (await readDeliveries(ctx.db, keys)).map(presentDelivery), next };
  };
}

export const listDeliveries = operation({
  permission: "read",
  input: sortedFilterSchema.extend(pageFields(positionSchema)),
  output: pageOf(deliverySchema),
  async run(ctx, { cursor, limit, ...filter }) {
    const readPage = await pageReader(ctx, filter);
    const { data, next } = await readPage(limit, cursor);
    return { data, nextCursor: next ? toCursor([next.at, next.notificationId, next.id]) : null };
  },
});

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

export const exportDeliveries = operation({
  permission: "read",
  input: sortedFilterSchema,
  output: z.instanceof(Response),
  audit: {
    action: "deliveries.exported",
    details: ({ recipient, q, sort: _sort, ...filter }) => filterDetails({ ...filter, q: q ?? recipient }),
  },
  async run(ctx, filter) {
    const readPage = await pageReader(ctx, filter);
    return csvOfPages("deliveries.csv", columns, (cursor?: Position) => readPage(pageSize, cursor));
  },
});

import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { pageFields, pageOf, toCursor } from "#server/platform/db/pagination.ts";
import { directionOf, sortField } from "#server/platform/db/sorting.ts";
import { conditionsOf, deliveryFilterSchema } from "./filter.ts";
import { findDeliveries } from "./scan.ts";
import { deliverySchema, presentDelivery, readDeliveries } from "#server/ledger/deliveries/views.ts";

const positionSchema = z
  .tuple([z.int(), z.int(), z.int()])
  .transform(([at, notificationId, id]) => ({ at, notificationId, id }));

/** Only the order of time has an index. */
export const sortedFilterSchema = deliveryFilterSchema.extend({
  sort: sortField(["createdAt"], "-createdAt"),
});

export const listDeliveries = operation({
  permission: "read",
  input: sortedFilterSchema.extend(pageFields(positionSchema)),
  output: pageOf(deliverySchema),
  async run(ctx, { from, to, sort, cursor, limit, ...filter }) {
    const { keys, next } = await findDeliveries(ctx.db, await conditionsOf(ctx, filter), {
      from,
      to,
      direction: directionOf(sort),
      cursor,
      limit,
    });
    return {
      data: (await readDeliveries(ctx.db, keys)).map(presentDelivery),
      nextCursor: next ? toCursor([next.at, next.notificationId, next.id]) : null,
    };
  },
});

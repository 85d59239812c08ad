import { z } from "zod";
import { BelfryError } from "#server/platform/base/errors.ts";
import { maxIdempotencyKeyLength } from "#server/platform/http/idempotency.ts";
import { itemsSchema, mapValid, parseItems } from "#server/workspace/access/items.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { errorSchema } from "#server/platform/text/schemas.ts";
import { refuseItem } from "#server/workspace/requests/refusal-log.ts";
import { acceptAll, submissionBy } from "./accept.ts";
import { acceptedSchema, notificationInput } from "./input.ts";

export const batchItemSchema = notificationInput.extend({
  idempotencyKey: z
    .string()
    .min(1)
    .max(maxIdempotencyKeyLength)
    .optional()
    .describe("This send then counts once, whether it comes again in a batch, alone or through the outbox."),
});

export const sendNotifications = operation({
  permission: "notifications:send",
  input: itemsSchema("notifications", "BatchNotification"),
  output: z.object({
    data: z
      .array(
        z.union([
          acceptedSchema.extend({ replayed: z.boolean().describe("Its own key had been used.") }),
          errorSchema,
        ]),
      )
      .describe("A result for each, in order."),
  }),
  audit: { none: "The ledger is the record of sends." },
  run(ctx, { notifications }) {
    const items = parseItems(batchItemSchema, notifications);
    return ctx.db.transaction(async (tx) => {
      const receipts = await mapValid(items, (valid) => {
        const submissions = valid.map(({ idempotencyKey, ...input }) =>
          submissionBy(ctx, input, idempotencyKey),
        );
        return acceptAll(ctx, tx, submissions);
      });
      const data = receipts.map((receipt, index) =>
        receipt instanceof BelfryError
          ? refuseItem(ctx, "/notifications/batch", receipt, notifications, index)
          : receipt,
      );
      return { data };
    });
  },
});

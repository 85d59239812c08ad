import { z } from "zod";
import { BelfryError } from "#server/platform/base/errors.ts";
import { itemsSchema, mapValid, parseItems } from "#server/workspace/access/items.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { errorSchema } from "#server/platform/text/schemas.ts";
import { refuseItem } from "#server/workspace/requests/refused-item.ts";
import { recipientFields } from "../people/fields.ts";
import { publicRecipientId, recipientIdSchema } from "../people/identity.ts";
import { saveTypedRecipients } from "./save.ts";

export const batchRecipientSchema = z
  .strictObject({
    id: recipientIdSchema.optional().describe("Left out, a known address means the person who has it."),
    ...recipientFields,
  })
  .refine(({ id, email, phone }) => id ?? email ?? phone, "Give an id, an email address or a phone number.");

export const putRecipients = operation({
  permission: "recipients:write",
  input: itemsSchema("recipients", "BatchRecipient"),
  output: z.object({
    data: z
      .array(z.union([z.object({ id: z.string(), created: z.boolean() }), errorSchema]))
      .describe("A result for each, in order."),
  }),
  audit: {
    action: "recipients.saved",
    details: ({ recipients }) => ({ count: recipients.length }),
    routineViaApi: true,
  },
  run(ctx, { recipients }) {
    const items = parseItems(batchRecipientSchema, recipients);
    return ctx.db.transaction(async (tx) => {
      const results = await mapValid(items, (changes) => saveTypedRecipients(ctx, tx, changes));
      const data = results.map((result, index) =>
        result instanceof BelfryError
          ? refuseItem(ctx, "/recipients/batch", result, recipients, index)
          : { id: publicRecipientId(result.person), created: result.created },
      );
      return { data };
    });
  },
});

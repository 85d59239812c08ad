import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { noOutput } from "#server/platform/text/schemas.ts";
import { erasePeople } from "./erase.ts";
import { findPerson } from "#server/audience/people/audit.ts";
import { recipientIdSchema, requireRecipientId } from "#server/audience/people/identity.ts";

export const deleteRecipient = operation({
  permission: "recipients:write",
  input: z.strictObject({ id: recipientIdSchema }),
  output: noOutput,
  audit: { action: "recipient.deleted", subject: ({ id }) => id, person: findPerson },
  run: (ctx, { id }) =>
    ctx.db.transaction(async (tx) => erasePeople(ctx, tx, [await requireRecipientId(tx, id)])),
});

import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { revisionOf } from "#server/workspace/access/revision.ts";
import { sql } from "#server/platform/db/sql.ts";
import { noOutput } from "#server/platform/text/schemas.ts";
import { erasePeople } from "./erase.ts";
import { findPerson } from "#server/audience/people/audit.ts";
import { recipientIdSchema, requireRecipientId } from "#server/audience/people/identity.ts";

export const deleteRecipient = operation({
  permission: "recipients:write",
  input: z.strictObject({ id: recipientIdSchema }),
  output: noOutput,
  audit: { action: "recipient.deleted", subject: ({ id }) => id, person: findPerson },
  revision: revisionOf({
    what: "this recipient",
    // Only who they are: an application may change their attributes faster than anyone could confirm.
    async lock(tx, { id }: { id: string }) {
      const [stored] = await tx.query<object>(sql`
        select email, phone, name from belfry.recipients where id = ${await requireRecipientId(tx, id)} for update`);
      return stored;
    },
  }),
  run: (ctx, { id }) =>
    ctx.db.transaction(async (tx) => erasePeople(ctx, tx, [await requireRecipientId(tx, id)])),
});

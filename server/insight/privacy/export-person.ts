import { z } from "zod";
import { findPerson } from "#server/audience/people/audit.ts";
import { recipientIdSchema, requireRecipientId } from "#server/audience/people/identity.ts";
import { sql } from "#server/platform/db/sql.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { namesOfPeople } from "#server/workspace/requests/refusal-log.ts";
import type { Export, ExportedPerson, PersonalTable } from "./declaration.ts";
import { findGuestTwins } from "./holdings.ts";
import { personalTables } from "./tables.ts";

const parts = Object.values<PersonalTable>(personalTables)
  .map((table) => table.export)
  .filter((part): part is Export => typeof part !== "string");

/** What Belfry holds about one person, for when they ask. Secret variables stay masked. */
export const exportPerson = operation({
  permission: "read",
  input: z.strictObject({ id: recipientIdSchema }),
  output: z.object(Object.fromEntries(parts.flatMap(({ fields }) => Object.entries(fields)))),
  audit: { action: "recipient.exported", subject: ({ id }) => id, person: findPerson },
  async run(ctx, input) {
    const id = await requireRecipientId(ctx.db, input.id);
    const ids = [id, ...(await findGuestTwins(ctx.db, [id]))];
    const known = await ctx.db.one<Pick<ExportedPerson, "addresses" | "names">>(sql`
      select array_remove(array[email, phone], null) as addresses, array(${namesOfPeople(ids)}) as names
      from belfry.recipients where id = ${id}`);
    const document: Record<string, unknown> = {};
    for (const part of parts) Object.assign(document, await part.read(ctx, { id, ids, ...known }));
    return document;
  },
});

import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { noInput } from "#server/platform/text/schemas.ts";
import { sql } from "#server/platform/db/sql.ts";

const stepsSchema = z.object({
  message: z.boolean(),
  key: z.boolean(),
  provider: z.boolean(),
  audience: z.boolean(),
});

/** Which of a new installation's first steps have been taken. */
export const getFirstSteps = operation({
  permission: "read",
  input: noInput,
  output: stepsSchema,
  run: (ctx) =>
    ctx.db.one<z.output<typeof stepsSchema>>(sql`
      select exists (select from belfry.delivery_counts) as message,
        exists (select from belfry.api_tokens where last_used_at is not null)
          -- BELFRY_API_KEY has no token, but its first call leaves a row in the rate limiter.
          or exists (select from belfry.api_allowances) as key,
        exists (select from belfry.providers where type not in ('sandbox', 'inbox')) as provider,
        exists (select from belfry.list_members) as audience`),
});

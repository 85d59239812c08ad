import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { noInput } from "#server/platform/text/schemas.ts";
import { only, sql } from "#server/platform/db/sql.ts";
import { readAllowList } from "./store.ts";

export const getAllowList = operation({
  permission: "read",
  input: noInput,
  output: z.object({
    allowTo: z
      .array(z.string())
      .nullable()
      .describe("The installation's `BELFRY_ALLOW_TO`: all that is really sent to. Null if it has none."),
    alertsSuspended: z
      .boolean()
      .describe("Earlier destinations for alerts are set aside until the list is lifted."),
  }),
  async run(ctx) {
    const allowTo = (await readAllowList(ctx)) ?? null;
    const rows = await ctx.db.query<{ alertsSuspended: boolean }>(
      sql`select suspended_alerts is not null as alerts_suspended from belfry.installation`,
    );
    return { allowTo, ...only(rows) };
  },
});

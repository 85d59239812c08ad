import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { noInput } from "#server/platform/text/schemas.ts";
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
    const { suspendedAlerts } = await ctx.prisma.installation.findFirstOrThrow();
    return { allowTo, alertsSuspended: suspendedAlerts !== null };
  },
});

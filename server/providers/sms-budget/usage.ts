import { operation } from "#server/workspace/access/operation.ts";
import { noInput } from "#server/platform/text/schemas.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { readSmsUsage, smsUsageSchema } from "./budget.ts";

export const getSmsUsage = operation({
  permission: "read",
  input: noInput,
  output: smsUsageSchema,
  run: async (ctx) => readSmsUsage(ctx, (await readSettings(ctx.db)).sms.dailyBudget),
});

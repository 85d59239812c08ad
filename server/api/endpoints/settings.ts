import { getSmsUsage } from "#server/providers/sms-budget/budget.ts";
import { getAllowList } from "#server/providers/staging/store.ts";
import { settingsSchema } from "#server/workspace/settings/schema.ts";
import { getSettings, updateSettings } from "#server/workspace/settings/settings.ts";
import { mutation, query } from "./table.ts";

export const settingsEndpoints = {
  get: query(getSettings, "GET /settings", "Get settings"),
  update: mutation(updateSettings, "PATCH /settings", "Update settings", {
    description: "Merges what is given into what is stored. `null` puts a setting back to its default.",
    example: { timeZone: "Europe/Paris" },
    // The operation checks the result of the merge, so its own input says nothing of the fields.
    input: settingsSchema.partial(),
  }),
  smsUsage: query(getSmsUsage, "GET /settings/sms-usage", "Get the use of the SMS budget"),
  allowList: query(getAllowList, "GET /settings/allow-to", "Get the staging allow-list"),
};

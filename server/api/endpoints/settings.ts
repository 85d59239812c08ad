import { getSmsUsage } from "#server/providers/sms-budget/budget.ts";
import { getAllowList } from "#server/providers/staging/store.ts";
import { type Route, route } from "#server/workspace/requests/route.ts";
import { settingsSchema } from "#server/workspace/settings/schema.ts";
import { getSettings, updateSettings } from "#server/workspace/settings/settings.ts";
import { mutation, query, router } from "./procedures.ts";

export const settingsRoutes: Route[] = [
  route("GET", "/settings", getSettings, "Get settings"),
  {
    ...route("PATCH", "/settings", updateSettings, "Update settings", {
      description: "Merges what is given into what is stored. `null` puts a setting back to its default.",
      example: { timeZone: "Europe/Paris" },
    }),
    // The operation checks the result of the merge, so its own input says nothing of the fields.
    input: settingsSchema.partial(),
  },
  route("GET", "/settings/sms-usage", getSmsUsage, "Get the use of the SMS budget"),
  route("GET", "/settings/allow-to", getAllowList, "Get the staging allow-list"),
];

export const settingsRouter = router({
  get: query(getSettings),
  update: mutation(updateSettings),
  smsUsage: query(getSmsUsage),
  allowList: query(getAllowList),
});

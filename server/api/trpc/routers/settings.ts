import { mutation, query, router } from "./procedures.ts";
import { getSmsUsage } from "#server/providers/sms-budget/usage.ts";
import { getAllowList } from "#server/providers/staging/status.ts";
import { getSettings, updateSettings } from "#server/workspace/settings/settings.ts";

export const settingsRouter = router({
  get: query(getSettings),
  update: mutation(updateSettings),
  smsUsage: query(getSmsUsage),
  allowList: query(getAllowList),
});

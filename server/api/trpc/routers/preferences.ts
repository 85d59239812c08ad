import { mutation, query, router } from "./procedures.ts";
import {
  createPreferenceLinks,
  getPreferences,
  listConsentHistory,
  updatePreferences,
} from "#server/audience/consent/preferences.ts";
import {
  addSuppression,
  liftSuppression,
  listSuppressions,
} from "#server/audience/consent/suppression-list.ts";

export const preferenceRouter = router({
  get: query(getPreferences),
  update: mutation(updatePreferences),
  history: query(listConsentHistory),
  createLinks: mutation(createPreferenceLinks),
  suppressions: query(listSuppressions),
  suppress: mutation(addSuppression),
  lift: mutation(liftSuppression),
});

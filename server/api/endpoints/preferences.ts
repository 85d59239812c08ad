import {
  createPreferenceLinks,
  getPreferences,
  listConsentHistory,
  updatePreferences,
} from "#server/audience/consent/preferences.ts";
import {
  addSuppression,
  exportSuppressions,
  liftSuppression,
  listSuppressions,
} from "#server/audience/consent/suppression-list.ts";
import { csvRoute, type Route, route } from "#server/workspace/requests/route.ts";
import { mutation, query, router } from "./procedures.ts";

export const preferenceRoutes: Route[] = [
  route("GET", "/recipients/:id/preferences", getPreferences, "Get preferences"),
  route("PATCH", "/recipients/:id/preferences", updatePreferences, "Update preferences", {
    description: "Merges, and holds at once, also for messages that are already queued.",
    example: { id: "u_92", channels: { sms: false }, quietHours: { from: "22:00", to: "08:00" } },
  }),
  route("POST", "/recipients/:id/preferences/links", createPreferenceLinks, "Create preference links", {
    description:
      "These open every choice and the recent messages, so show them only to the person, once signed in.",
  }),
  route("GET", "/recipients/:id/consent-history", listConsentHistory, "List consent history"),
  route("GET", "/suppressions", listSuppressions, "List suppressions"),
  route("POST", "/suppressions", addSuppression, "Add a suppression", {
    status: 201,
    description: "Stops every category of message to one address.",
    example: { address: "ada@example.com" },
  }),
  route("DELETE", "/suppressions", liftSuppression, "Lift a suppression"),
  csvRoute("/suppressions/export", exportSuppressions, "Export suppressions"),
];

export const preferenceRouter = router({
  get: query(getPreferences),
  update: mutation(updatePreferences),
  history: query(listConsentHistory),
  createLinks: mutation(createPreferenceLinks),
  suppressions: query(listSuppressions),
  suppress: mutation(addSuppression),
  lift: mutation(liftSuppression),
});

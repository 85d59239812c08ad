import * as consent from "#server/audience/consent/preferences.ts";
import * as suppressions from "#server/audience/consent/suppression-list.ts";
import { csvRoute, mutation, query } from "./table.ts";

export const preferenceEndpoints = {
  get: query(consent.getPreferences, "GET /recipients/:id/preferences", "Get preferences"),
  update: mutation(consent.updatePreferences, "PATCH /recipients/:id/preferences", "Update preferences", {
    description: "Merges, and holds at once, also for messages that are already queued.",
    example: { id: "u_92", channels: { sms: false }, quietHours: { from: "22:00", to: "08:00" } },
  }),
  createLinks: mutation(
    consent.createPreferenceLinks,
    "POST /recipients/:id/preferences/links",
    "Create preference links",
    {
      description:
        "These open every choice and the recent messages, so show them only to the person, once signed in.",
    },
  ),
  history: query(consent.listConsentHistory, "GET /recipients/:id/consent-history", "List consent history"),
  suppressions: query(suppressions.listSuppressions, "GET /suppressions", "List suppressions"),
  suppress: mutation(suppressions.addSuppression, "POST /suppressions", "Add a suppression", {
    status: 201,
    description: "Stops every category of message to one address.",
    example: { address: "ada@example.com" },
  }),
  lift: mutation(suppressions.liftSuppression, "DELETE /suppressions", "Lift a suppression"),
  exportSuppressions: csvRoute(
    suppressions.exportSuppressions,
    "/suppressions/export",
    "Export suppressions",
  ),
};

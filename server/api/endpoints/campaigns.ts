import { chooseWinner } from "#server/sending/campaigns/manage/ab-test.ts";
import { getCalendar } from "#server/sending/campaigns/manage/calendar.ts";
import * as campaigns from "#server/sending/campaigns/manage/campaigns.ts";
import { exportCampaign, getReport, listEngaged } from "#server/sending/campaigns/manage/report.ts";
import { exportCampaigns, listCampaigns } from "#server/sending/campaigns/manage/list.ts";
import * as steering from "#server/sending/campaigns/manage/steering.ts";
import { approveCampaign, getApproval, requestApproval } from "#server/sending/campaigns/plan/approval.ts";
import * as rehearsal from "#server/sending/campaigns/rehearsal/rehearsal.ts";
import { csvRoute, mutation, query, route } from "./table.ts";

export const campaignEndpoints = {
  list: query(listCampaigns, "GET /campaigns", "List campaigns"),
  exportList: csvRoute(exportCampaigns, "/campaigns.csv", "Export campaigns"),
  names: query(campaigns.listCampaignNames, "GET /campaign-names", "List campaign names"),
  create: mutation(campaigns.createCampaign, "POST /campaigns", "Create a campaign", {
    status: 201,
    description: "Makes a draft. Nothing is sent until it is started.",
    example: { name: "March news", template: "march-news", audience: { list: "newsletter" } },
  }),
  sendToList: route(steering.sendToList, "POST /lists/:key/send", "Send to a list", {
    status: 202,
    sameRequest: (input) => input,
    description:
      "Creates a campaign to the list's subscribed members, and starts it. It answers at once, whatever the list's size: `GET /campaigns/{id}` shows the progress.",
    example: { key: "newsletter", template: "march-news" },
  }),
  calendar: query(getCalendar, "GET /campaign-calendar", "Get the campaign calendar"),
  countAudience: query(campaigns.countAudience, "POST /audiences/count", "Count an audience"),
  get: query(campaigns.getCampaign, "GET /campaigns/:id", "Get a campaign"),
  update: mutation(campaigns.updateCampaign, "PATCH /campaigns/:id", "Update a campaign", {
    description:
      "Each field given replaces the stored one whole. Past the draft, only the name and the pace can change.",
    example: { id: 12, ratePerSecond: 50 },
  }),
  delete: mutation(campaigns.deleteCampaign, "DELETE /campaigns/:id", "Delete a campaign"),
  duplicate: mutation(campaigns.duplicateCampaign, "POST /campaigns/:id/duplicate", "Duplicate a campaign", {
    status: 201,
  }),
  followUp: mutation(campaigns.followUpCampaign, "POST /campaigns/:id/follow-up", "Follow up a campaign", {
    status: 201,
  }),
  rehearse: mutation(rehearsal.rehearseCampaign, "POST /campaigns/:id/rehearse", "Rehearse a campaign", {
    status: 202,
    description:
      "Works out who would get it, who would not and why, and sends nothing. `GET /campaigns/{id}/rehearsal` has the result.",
  }),
  rehearsal: query(rehearsal.findRehearsal),
  getRehearsal: route(rehearsal.getRehearsal, "GET /campaigns/:id/rehearsal", "Get a rehearsal"),
  rehearsed: query(
    rehearsal.listRehearsed,
    "GET /campaigns/:id/rehearsal/recipients",
    "List rehearsed recipients",
  ),
  approval: query(getApproval, "GET /campaigns/:id/approval", "Get an approval"),
  requestApproval: mutation(requestApproval, "POST /campaigns/:id/approval", "Request an approval", {
    description: "It takes a console session. A key is refused, since it does not show who holds it.",
  }),
  approve: mutation(approveCampaign, "POST /campaigns/:id/approve", "Approve a campaign", {
    description: "It takes a console session. A key is refused, since it shows no second person.",
  }),
  start: mutation(steering.startCampaign, "POST /campaigns/:id/start", "Start a campaign", {
    description: "Sends a draft now, or as its schedule says.",
  }),
  unschedule: mutation(
    steering.unscheduleCampaign,
    "POST /campaigns/:id/unschedule",
    "Unschedule a campaign",
  ),
  pause: mutation(steering.pauseCampaign, "POST /campaigns/:id/pause", "Pause a campaign"),
  resume: mutation(steering.resumeCampaign, "POST /campaigns/:id/resume", "Resume a campaign"),
  cancel: mutation(steering.cancelCampaign, "POST /campaigns/:id/cancel", "Cancel a campaign"),
  chooseWinner: mutation(chooseWinner, "POST /campaigns/:id/winner", "Choose a winning variant"),
  report: query(getReport, "GET /campaigns/:id/report", "Get a campaign report"),
  engaged: query(listEngaged, "GET /campaigns/:id/engagement", "List engaged recipients"),
  export: csvRoute(exportCampaign, "/campaigns/:id/export", "Export a campaign"),
};

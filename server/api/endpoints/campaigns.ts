import { chooseWinner } from "#server/sending/campaigns/manage/ab-test.ts";
import { getCalendar } from "#server/sending/campaigns/manage/calendar.ts";
import {
  countAudience,
  deleteCampaign,
  getCampaign,
  listCampaignNames,
} from "#server/sending/campaigns/manage/campaigns.ts";
import {
  createCampaign,
  duplicateCampaign,
  followUpCampaign,
  updateCampaign,
} from "#server/sending/campaigns/manage/drafts.ts";
import { listEngaged } from "#server/sending/campaigns/manage/engaged.ts";
import { exportCampaign } from "#server/sending/campaigns/manage/export.ts";
import { exportCampaigns, listCampaigns } from "#server/sending/campaigns/manage/list.ts";
import { getReport } from "#server/sending/campaigns/manage/report.ts";
import { sendToList } from "#server/sending/campaigns/manage/send-to-list.ts";
import {
  cancelCampaign,
  pauseCampaign,
  resumeCampaign,
  startCampaign,
  unscheduleCampaign,
} from "#server/sending/campaigns/manage/steering.ts";
import { approveCampaign, getApproval, requestApproval } from "#server/sending/campaigns/plan/approval.ts";
import { listRehearsed } from "#server/sending/campaigns/rehearsal/lists.ts";
import {
  findRehearsal,
  getRehearsal,
  rehearseCampaign,
} from "#server/sending/campaigns/rehearsal/rehearsal.ts";
import { csvRoute, route, type Route } from "#server/workspace/requests/route.ts";
import { mutation, query, router } from "./procedures.ts";

export const campaignRoutes: Route[] = [
  route("GET", "/campaigns", listCampaigns, "List campaigns"),
  csvRoute("/campaigns.csv", exportCampaigns, "Export campaigns"),
  route("GET", "/campaign-names", listCampaignNames, "List campaign names"),
  route("POST", "/campaigns", createCampaign, "Create a campaign", {
    status: 201,
    description: "Makes a draft. Nothing is sent until it is started.",
    example: { name: "March news", template: "march-news", audience: { list: "newsletter" } },
  }),
  route("POST", "/lists/:key/send", sendToList, "Send to a list", {
    status: 202,
    sameRequest: (input) => input,
    description:
      "Creates a campaign to the list's subscribed members, and starts it. It answers at once, whatever the list's size: `GET /campaigns/{id}` shows the progress.",
    example: { key: "newsletter", template: "march-news" },
  }),
  route("GET", "/campaign-calendar", getCalendar, "Get the campaign calendar"),
  route("POST", "/audiences/count", countAudience, "Count an audience"),
  route("GET", "/campaigns/:id", getCampaign, "Get a campaign"),
  route("PATCH", "/campaigns/:id", updateCampaign, "Update a campaign", {
    description:
      "Each field given replaces the stored one whole. Past the draft, only the name and the pace can change.",
    example: { id: 12, ratePerSecond: 50 },
  }),
  route("DELETE", "/campaigns/:id", deleteCampaign, "Delete a campaign"),
  route("POST", "/campaigns/:id/duplicate", duplicateCampaign, "Duplicate a campaign", { status: 201 }),
  route("POST", "/campaigns/:id/follow-up", followUpCampaign, "Follow up a campaign", { status: 201 }),
  route("POST", "/campaigns/:id/rehearse", rehearseCampaign, "Rehearse a campaign", {
    status: 202,
    description:
      "Works out who would get it, who would not and why, and sends nothing. `GET /campaigns/{id}/rehearsal` has the result.",
  }),
  route("GET", "/campaigns/:id/rehearsal", getRehearsal, "Get a rehearsal"),
  route("GET", "/campaigns/:id/rehearsal/recipients", listRehearsed, "List rehearsed recipients"),
  route("GET", "/campaigns/:id/approval", getApproval, "Get an approval"),
  route("POST", "/campaigns/:id/approval", requestApproval, "Request an approval", {
    description: "It takes a console session. A key is refused, since it does not show who holds it.",
  }),
  route("POST", "/campaigns/:id/approve", approveCampaign, "Approve a campaign", {
    description: "It takes a console session. A key is refused, since it shows no second person.",
  }),
  route("POST", "/campaigns/:id/start", startCampaign, "Start a campaign", {
    description: "Sends a draft now, or as its schedule says.",
  }),
  route("POST", "/campaigns/:id/unschedule", unscheduleCampaign, "Unschedule a campaign"),
  route("POST", "/campaigns/:id/pause", pauseCampaign, "Pause a campaign"),
  route("POST", "/campaigns/:id/resume", resumeCampaign, "Resume a campaign"),
  route("POST", "/campaigns/:id/cancel", cancelCampaign, "Cancel a campaign"),
  route("POST", "/campaigns/:id/winner", chooseWinner, "Choose a winning variant"),
  route("GET", "/campaigns/:id/report", getReport, "Get a campaign report"),
  route("GET", "/campaigns/:id/engagement", listEngaged, "List engaged recipients"),
  csvRoute("/campaigns/:id/export", exportCampaign, "Export a campaign"),
];

export const campaignRouter = router({
  list: query(listCampaigns),
  names: query(listCampaignNames),
  calendar: query(getCalendar),
  countAudience: query(countAudience),
  get: query(getCampaign),
  create: mutation(createCampaign),
  update: mutation(updateCampaign),
  delete: mutation(deleteCampaign),
  duplicate: mutation(duplicateCampaign),
  followUp: mutation(followUpCampaign),
  rehearse: mutation(rehearseCampaign),
  rehearsal: query(findRehearsal),
  rehearsed: query(listRehearsed),
  approval: query(getApproval),
  requestApproval: mutation(requestApproval),
  approve: mutation(approveCampaign),
  start: mutation(startCampaign),
  unschedule: mutation(unscheduleCampaign),
  pause: mutation(pauseCampaign),
  resume: mutation(resumeCampaign),
  cancel: mutation(cancelCampaign),
  chooseWinner: mutation(chooseWinner),
  report: query(getReport),
  engaged: query(listEngaged),
});

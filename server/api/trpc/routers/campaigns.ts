import { mutation, query, router } from "./procedures.ts";
import { chooseWinner } from "#server/sending/campaigns/manage/ab-test.ts";
import { approveCampaign, getApproval, requestApproval } from "#server/sending/campaigns/plan/approval.ts";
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
import { listCampaigns } from "#server/sending/campaigns/manage/list.ts";
import { listRehearsed } from "#server/sending/campaigns/rehearsal/lists.ts";
import { findRehearsal, rehearseCampaign } from "#server/sending/campaigns/rehearsal/rehearsal.ts";
import { getReport } from "#server/sending/campaigns/manage/report.ts";
import {
  cancelCampaign,
  pauseCampaign,
  resumeCampaign,
  startCampaign,
  unscheduleCampaign,
} from "#server/sending/campaigns/manage/steering.ts";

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

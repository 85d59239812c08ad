import { z } from "zod";
import { BelfryError, type ErrorCode } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { instantSchema, keySchema } from "#server/platform/text/schemas.ts";
import { requireList } from "#server/audience/recipients/lists.ts";
import { campaignRecord } from "../plan/audit.ts";
import { insertCampaign, nameSchema, planWith } from "./drafts.ts";
import { planSchema } from "../plan/plan.ts";
import { confirmationField, startDraft } from "./steering.ts";

/** A refusal leaves no draft for anyone to confirm or approve, so it has to say how to get one. */
const waysOn: Partial<Record<ErrorCode, string>> = {
  confirmation_required:
    'Send this again with `"confirmNotMarketing": true` under a key that has "team:write"; or make a draft with ' +
    "`POST /campaigns`, for an owner to start; or name each person in `POST /notifications/batch`, which needs neither.",
  approval_required:
    "Nothing was saved: make a draft with `POST /campaigns`, have it approved in the console, and then start it.",
};

function withWayOn(error: unknown): never {
  if (!(error instanceof BelfryError) || !waysOn[error.code]) throw error;
  throw new BelfryError(error.code, `${error.message} ${waysOn[error.code]}`);
}

/** Makes a campaign and starts it in one commit, so a refusal leaves no draft and a retry makes no second one. */
export const sendToList = operation({
  permission: "campaigns:write",
  input: planSchema.pick({ template: true, data: true, channels: true, ratePerSecond: true }).extend({
    key: keySchema,
    name: nameSchema.optional().describe("The campaign's name in the console."),
    sendAt: instantSchema.optional(),
    ...confirmationField,
  }),
  output: z.object({ campaignId: z.number() }),
  audit: { action: "campaign.started", subject: (_input, sent) => sent?.campaignId, ...campaignRecord },
  run: (ctx, input) =>
    ctx.db.transaction(async (tx) => {
      const { key, name = `${input.template} to ${key}`, confirmNotMarketing, ...change } = input;
      await requireList(tx, key);
      const plan = await planWith(tx, {}, { ...change, audience: { list: key } });
      const campaignId = await insertCampaign(ctx, tx, name, plan);
      await startDraft(ctx, tx, campaignId, confirmNotMarketing).catch(withWayOn);
      return { campaignId };
    }),
});

import { readTimeWords } from "../deliveries/explain.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { requireRecipientId } from "#server/audience/people/identity.ts";
import { readRecipient } from "#server/audience/recipients/recipients.ts";
import { findTemplate, questionSchema, readLatestRun } from "./question.ts";
import { verdictSchema } from "./verdict.ts";
import { whyNotCampaign } from "./why-not-campaign.ts";
import { whyNotTemplate } from "./why-not-template.ts";

/** Why a person did not get a campaign or a template's message, even if no delivery was ever made. */
export const whyNot = operation({
  permission: "read",
  input: questionSchema,
  output: verdictSchema,
  async run(ctx, { id, campaign, template }) {
    const { db } = ctx;
    const rowId = await requireRecipientId(db, id);
    const [recipient, at] = await Promise.all([readRecipient(db, rowId), readTimeWords(ctx)]);
    const person = { ...recipient, rowId };
    const finding = campaign
      ? await whyNotCampaign(ctx, person, await readLatestRun(db, campaign), at)
      : await whyNotTemplate(ctx, person, await findTemplate(db, template), at);
    const noEvidence = { audience: [], deliveries: [], notifications: [], refusedCalls: [] };
    return { expectedAt: null, ...noEvidence, ...finding };
  },
});

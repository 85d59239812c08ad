import { z } from "zod";
import { type Channel, channelDefinitions, type Lane } from "#server/channels/registry.ts";
import { likelyDeliveryId } from "#server/ledger/deliveries/likely-id.ts";
import { evaluate, type Rendered, type Sendable } from "#server/ledger/rules/evaluate.ts";
import { listsOfCampaign } from "#server/ledger/rules/leavers.ts";
import { loadAudience, type Person } from "#server/ledger/rules/people.ts";
import { conditionsFor } from "#server/providers/routing/conditions.ts";
import { readSetup, type Setup } from "#server/providers/routing/setup.ts";
import { billedSegments, readSmsUsage } from "#server/providers/sms-budget/budget.ts";
import type { Campaign } from "#server/sending/campaigns/plan/store.ts";
import { campaignLane } from "#server/sending/campaigns/plan/vocabulary.ts";
import { type Cause, refusals, waits } from "#server/ledger/deliveries/causes.ts";
import { findPause, findProvider, missingWorker } from "../deliveries/obstacle.ts";
import { reasonSchema } from "#server/ledger/deliveries/views.ts";
import {
  type Account,
  accountSchema,
  inBrackets,
  type TimeWords,
  timeWords,
} from "#server/ledger/deliveries/words.ts";
import { describeWait } from "#server/content/publishing/flow-words.ts";
import { type Step, timetableOf } from "#server/content/definition/timing.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { conflict } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { channelSchema, laneSchema } from "#server/channels/schemas.ts";
import { only } from "#server/platform/db/sql.ts";
import type { DeliveryReason } from "#server/ledger/deliveries/states.ts";
import { consentBehind } from "#server/audience/consent/history.ts";
import { requireRecipientId } from "#server/audience/people/identity.ts";
import { smsLimitFor, waitsForBudget } from "#server/providers/sms-budget/shares.ts";
import { withRenderingAside } from "#server/content/rendering/aside.ts";
import { loadVersion } from "#server/content/rendering/compiled.ts";
import type { CompiledVersion } from "#server/content/definition/version.ts";
import type { Category } from "#server/channels/messages/category.ts";
import { findTemplate, questionSchema, readLatestRun } from "./question.ts";

const outcomeSchema = z.object({
  channel: channelSchema,
  outcome: z.enum(["send", "wait", "suppress", "fail"]),
  reason: reasonSchema.nullable(),
  until: timestampSchema.nullable().describe("When a wait would end, if that is known."),
  ...accountSchema.shape,
});
type Outcome = Pick<z.output<typeof outcomeSchema>, "outcome"> &
  Account &
  Partial<z.output<typeof outcomeSchema>>;

interface Send {
  recipientId: number;
  version: CompiledVersion;
  category: Category;
  lane: Lane;
  campaign: Campaign | undefined;
  setup: Setup;
  at: TimeWords;
}

const bestFirst = outcomeSchema.shape.outcome.options;

/** Only the application knows a send's data, so a template that needs some is not rendered. */
async function render(
  ctx: Ctx,
  { version, campaign }: Send,
  channel: Channel,
  verdict: Sendable,
): Promise<Rendered | undefined> {
  if (version.digest || version.missingData(campaign?.plan.data ?? {}, [channel]).length > 0)
    return undefined;
  const deliveryId = await likelyDeliveryId(ctx, ctx.db, 1);
  const rendered = await withRenderingAside((aside) => verdict.render(ctx, deliveryId, { render: aside }));
  return !campaign && "error" in rendered && rendered.error.includes("data.") ? undefined : rendered;
}

/** A rule stops it or, with `until`, holds it. */
async function byRule(
  ctx: Ctx,
  { recipientId, category, campaign, at }: Send,
  channel: Channel,
  { reason, until, detail }: { reason: DeliveryReason; until?: number; detail?: string },
): Promise<Outcome> {
  const lists = campaign && (await listsOfCampaign(ctx.db, campaign.id));
  const refusal = { recipientId, channel, category, reason, lists, at: ctx.clock.now() };
  const change = await consentBehind(ctx.db, refusal);
  const around = { at, channel, change, category: category.name, past: false, detail: detail ?? null };
  const cause = (until === undefined ? refusals : waits)[reason]?.(around);
  if (!cause) throw new Error(`There are no words for the reason ${reason}.`);
  const { because, nextStep } = cause;
  if (until === undefined)
    return { outcome: "suppress", reason, explanation: `It would not be sent: ${because}.`, nextStep };
  const explanation = `It would wait, as ${because}, and go ${at(until)}.`;
  return { outcome: "wait", reason, until: new Date(until).toISOString(), explanation, nextStep };
}

async function overSmsBudget(
  ctx: Ctx,
  send: Send,
  channel: Channel,
  segments: number,
): Promise<Outcome | undefined> {
  const { lane, campaign, version } = send;
  const { settings } = send.setup;
  const { usedToday, dailyBudget, renewsAt } = await readSmsUsage(ctx, settings.sms.dailyBudget);
  if (usedToday + segments <= smsLimitFor(lane, dailyBudget)) return undefined;
  const until = Date.parse(renewsAt);
  const expiresAt = +ctx.clock.now() + (version.expiresAfterSeconds ?? settings.expiresAfterSeconds) * 1000;
  const canWait = waitsForBudget(lane, campaign !== undefined, expiresAt, until);
  return byRule(ctx, send, channel, { reason: "sms_budget", until: canWait ? until : undefined });
}

function blocked({ because, nextStep }: Cause): Outcome {
  return { outcome: "wait", explanation: `It would wait: ${because}.`, nextStep };
}

function sandboxed(nextStep: string): Outcome {
  const explanation = "No rule would stop it, but it would be kept in the sandbox and reach nobody.";
  return { outcome: "send", explanation, nextStep };
}

async function ifAllowed(
  ctx: Ctx,
  send: Send,
  channel: Channel,
  { platform }: Person,
  verdict: Sendable,
): Promise<Outcome> {
  const { lane, category } = send;
  const rendered = await render(ctx, send, channel, verdict);
  if (rendered && "error" in rendered) {
    const explanation = `It would fail: the template cannot be filled in for them${inBrackets(rendered.error)}.`;
    const nextStep = "Correct the template, or add what is missing to their profile.";
    return { outcome: "fail", reason: "render_error", explanation, nextStep };
  }
  const stream = { lane, channel, campaignId: null };
  const standstill = (await findPause(ctx.db, stream)) ?? (await missingWorker(ctx.db, lane));
  if (standstill) return blocked(standstill);
  // What is diverted needs no provider, and costs nothing.
  if (verdict.diverted) return sandboxed("BELFRY_ALLOW_TO does not list them.");

  const provider = await findProvider(ctx, stream, { category: category.key, platform, address: verdict.to });
  if ("because" in provider) return blocked(provider);
  if (provider.type === "sandbox") return sandboxed("Only a real provider sends messages.");
  const { billedBySegment, phrases } = channelDefinitions[channel];
  const segments = rendered ? billedSegments(channel, rendered.content) : 1;
  const overBudget = billedBySegment && (await overSmsBudget(ctx, send, channel, segments));
  if (overBudget) return overBudget;
  return {
    outcome: "send",
    explanation: `It would be sent to ${phrases.destination ?? verdict.to}.`,
    nextStep: "Nothing stands in its way.",
  };
}

/** Push is tried on each device, and the one that fares best speaks for them all. */
async function tryChannel(ctx: Ctx, send: Send, channel: Channel): Promise<Outcome> {
  const { recipientId, version, category, lane, campaign, setup } = send;
  const conditions = await conditionsFor(ctx, setup, { lane, step: channel });
  const { data = {}, window } = campaign?.plan ?? {};
  const intent = { id: 0, data, options: null, hasSecrets: false, window };
  const outcomes = (await loadAudience(ctx, channel, [recipientId], campaign?.id)).map((person) => {
    const facts = { delivery: { lane, channel }, intent, version, category, person };
    const verdict = evaluate(conditions, facts, conditions.now);
    if (verdict.kind === "send") return ifAllowed(ctx, send, channel, person, verdict);
    return byRule(ctx, send, channel, "reason" in verdict ? verdict : { reason: "expired" });
  });
  const ranked = (await Promise.all(outcomes)).toSorted(
    (a, b) => bestFirst.indexOf(a.outcome) - bestFirst.indexOf(b.outcome),
  );
  return only(ranked);
}

type Tried = Step & { result: Outcome };

/** Adds the waits of the template's digest and escalation to what would go. A campaign has neither. */
function withFlow({ version, lane, campaign }: Send, { afterSeconds, result }: Tried, all: Tried[]): Outcome {
  if (campaign || result.outcome !== "send") return result;
  const earlier = all.filter((step) => step.afterSeconds < afterSeconds);
  const stepBefore = earlier.filter((step) => step.afterSeconds === earlier.at(-1)?.afterSeconds);
  const isHurried =
    stepBefore.length > 0 && stepBefore.every((step) => ["suppress", "fail"].includes(step.result.outcome));
  // A step that is hurried goes when the one before it is found to be of no use.
  const escalates = afterSeconds > 0 && !(isHurried && stepBefore[0]?.afterSeconds === 0);
  const windowSeconds = lane === "critical" ? undefined : version.digest?.windowSeconds;
  const held = [
    windowSeconds && `up to ${describeWait(windowSeconds)} to be merged into a digest`,
    escalates && `up to ${describeWait(afterSeconds)}, and be dropped if they read it on another channel`,
  ].filter(Boolean);
  if (held.length === 0) return result;
  return {
    outcome: "wait",
    reason: windowSeconds ? null : "escalation",
    explanation: `It would first wait ${held.join(", then ")}. ${result.explanation}`,
    nextStep: "Nothing: the template asks for this wait.",
  };
}

/** What would happen if it were sent to this person now, by the rules that decide every send. It changes nothing. */
export const dryRun = operation({
  permission: "read",
  input: questionSchema,
  output: z.object({ lane: laneSchema, channels: z.array(outcomeSchema) }),
  async run(ctx, question) {
    const { db } = ctx;
    const recipientId = await requireRecipientId(db, question.id);
    const campaign = question.campaign ? await readLatestRun(db, question.campaign) : undefined;
    const template = await findTemplate(db, campaign?.plan.template ?? question.template);
    const versionId = campaign?.content?.variants[0]?.versionId ?? template.versionId;
    if (versionId === null)
      throw conflict(`A send would be refused: there is no published template "${template.key}".`);
    const [version, setup] = await Promise.all([loadVersion(ctx, db, versionId), readSetup(ctx)]);
    const category = only(setup.categories.filter(({ key }) => key === version.categoryKey));
    const lane = campaign ? campaignLane : version.lane;
    const at = timeWords(setup.settings.timeZone, ctx.clock.now());
    const send: Send = { recipientId, version, category, lane, campaign, setup, at };
    const tried = await Promise.all(
      timetableOf(version.escalation, campaign?.plan.channels ?? version.channels).map(async (step) => ({
        ...step,
        result: await tryChannel(ctx, send, step.channel),
      })),
    );
    const channels = tried.map((one) => ({
      channel: one.channel,
      reason: null,
      until: null,
      ...withFlow(send, one, tried),
    }));
    return { lane, channels };
  },
});

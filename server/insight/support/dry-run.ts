import { z } from "zod";
import { listsOfCampaign } from "#server/ledger/rules/leavers.ts";
import { type Rendered, renderFor } from "#server/sending/campaigns/rehearsal/judge.ts";
import type { Campaign } from "#server/sending/campaigns/plan/store.ts";
import { campaignLane } from "#server/sending/campaigns/plan/vocabulary.ts";
import { decideInWindow } from "#server/ledger/rules/sending-window.ts";
import { loadPeople, type Person } from "#server/ledger/rules/candidates.ts";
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
import { watchProviders } from "#server/providers/health/health.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { channelSchema, laneSchema } from "#server/channels/schemas.ts";
import { only, sql } from "#server/platform/db/sql.ts";
import type { DeliveryReason } from "#server/ledger/deliveries/states.ts";
import type { Lane } from "#server/channels/messages/lanes.ts";
import type { Channel } from "#server/channels/registry.ts";
import { consentBehind } from "#server/audience/consent/history.ts";
import { isUnreachable } from "#server/providers/accounts/traffic.ts";
import { publicRecipientId, requireRecipientId } from "#server/audience/people/identity.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { readSmsUsage } from "#server/providers/sms-budget/budget.ts";
import { smsLimitFor, waitsForBudget } from "#server/providers/sms-budget/shares.ts";
import { isAllowed } from "#server/providers/staging/allow-list.ts";
import { readAllowList } from "#server/providers/staging/store.ts";
import { readCategories } from "#server/content/surroundings/categories.ts";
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
  settings: Settings;
  at: TimeWords;
}

const bestFirst = outcomeSchema.shape.outcome.options;

/** Only the application knows a send's data, so a template that needs some is not rendered. */
async function render(ctx: Ctx, send: Send, channel: Channel, person: Person): Promise<Rendered | undefined> {
  const { version, campaign } = send;
  const data = campaign?.plan.data ?? {};
  if (version.digest || version.missingData(data, [channel]).length > 0) return undefined;
  const rendered = await withRenderingAside((aside) =>
    renderFor(ctx, { ...send, data, render: aside }, version, { channel, person, at: +ctx.clock.now() }),
  );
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
  const change = await consentBehind(ctx.db, {
    recipientId,
    channel,
    category,
    reason,
    lists,
    at: ctx.clock.now(),
  });
  const around = { at, channel, change, category: category.name, past: false, detail: detail ?? null };
  const cause = (until === undefined ? refusals : waits)[reason]?.(around);
  if (!cause) throw new Error(`There are no words for the reason ${reason}.`);
  const { because, nextStep } = cause;
  if (until === undefined)
    return { outcome: "suppress", reason, explanation: `It would not be sent: ${because}.`, nextStep };
  const explanation = `It would wait, as ${because}, and go ${at(until)}.`;
  return { outcome: "wait", reason, until: new Date(until).toISOString(), explanation, nextStep };
}

async function overSmsBudget(ctx: Ctx, send: Send, segments: number): Promise<Outcome | undefined> {
  const { lane, campaign, version, settings } = send;
  const { usedToday, dailyBudget, renewsAt } = await readSmsUsage(ctx, settings.sms.dailyBudget);
  if (usedToday + segments <= smsLimitFor(lane, dailyBudget)) return undefined;
  const until = Date.parse(renewsAt);
  const expiresAt = +ctx.clock.now() + (version.expiresAfterSeconds ?? settings.expiresAfterSeconds) * 1000;
  const canWait = waitsForBudget(lane, campaign !== undefined, expiresAt, until);
  return byRule(ctx, send, "sms", { reason: "sms_budget", until: canWait ? until : undefined });
}

function blocked({ because, nextStep }: Cause): Outcome {
  return { outcome: "wait", explanation: `It would wait: ${because}.`, nextStep };
}

function sandboxed(nextStep: string): Outcome {
  const explanation = "No rule would stop it, but it would be kept in the sandbox and reach nobody.";
  return { outcome: "send", explanation, nextStep };
}

async function ifAllowed(ctx: Ctx, send: Send, channel: Channel, person: Person): Promise<Outcome> {
  const { lane, category } = send;
  const { platform, address } = person;
  const providers = (await watchProviders(ctx.db)).filter((one) => one.channel === channel);
  if (platform && isUnreachable(providers, platform)) {
    const detail = `No provider reaches ${platform} devices.`;
    return byRule(ctx, send, channel, { reason: "no_address", detail });
  }
  const rendered = await render(ctx, send, channel, person);
  if (rendered && "error" in rendered) {
    const explanation = `It would fail: the template cannot be filled in for them${inBrackets(rendered.error)}.`;
    const nextStep = "Correct the template, or add what is missing to their profile.";
    return { outcome: "fail", reason: "render_error", explanation, nextStep };
  }
  const stream = { lane, channel, campaignId: null };
  const standstill = (await findPause(ctx.db, stream)) ?? (await missingWorker(ctx.db, lane));
  if (standstill) return blocked(standstill);
  // What is diverted needs no provider, and costs nothing.
  const allowTo = await readAllowList(ctx);
  if (!isAllowed(allowTo, channel, channel === "push" ? publicRecipientId(person) : (address ?? "")))
    return sandboxed("BELFRY_ALLOW_TO does not list them.");

  const provider = await findProvider(ctx, stream, { category: category.key, platform, address });
  if ("because" in provider) return blocked(provider);
  if (provider.type === "sandbox") return sandboxed("Only a real provider sends messages.");
  const overBudget = channel === "sms" && (await overSmsBudget(ctx, send, rendered?.segments ?? 1));
  if (overBudget) return overBudget;
  const to = { email: address, sms: address, push: "their devices", inApp: "their in-app inbox" };
  return {
    outcome: "send",
    explanation: `It would be sent to ${to[channel]}.`,
    nextStep: "Nothing stands in its way.",
  };
}

/** Push is tried on each device, and the one that fares best speaks for them all. */
async function tryChannel(ctx: Ctx, send: Send, channel: Channel): Promise<Outcome> {
  const { recipientId, category, lane, campaign, settings } = send;
  const devices =
    channel === "push"
      ? await ctx.db.query<{ deviceId: number }>(
          sql`select id as device_id from belfry.devices where recipient_id = ${recipientId}`,
        )
      : [];
  const targets = (devices.length > 0 ? devices : [{}]).map((device) => ({
    recipientId,
    campaignId: campaign?.id,
    ...device,
  }));
  const question = { now: +ctx.clock.now(), notificationId: 0, lane, channel, category };
  const outcomes = (await loadPeople(ctx, ctx.db, channel, targets)).map((person) => {
    const decision = decideInWindow(campaign?.plan.window, question, person, settings);
    if ("reason" in decision) return byRule(ctx, send, channel, decision);
    return person
      ? ifAllowed(ctx, send, channel, person)
      : byRule(ctx, send, channel, { reason: "no_address" });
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
    if (versionId === null) {
      throw new BelfryError(
        "conflict",
        `A send would be refused: there is no published template "${template.key}".`,
      );
    }
    const [version, categories, settings] = await Promise.all([
      loadVersion(ctx, db, versionId),
      readCategories(db),
      readSettings(db),
    ]);
    const category = only(categories.filter(({ key }) => key === version.categoryKey));
    const lane = campaign ? campaignLane : version.lane;
    const at = timeWords(settings.timeZone, ctx.clock.now());
    const send: Send = { recipientId, version, category, lane, campaign, settings, at };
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

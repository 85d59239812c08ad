import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { newTraceId } from "#server/platform/base/trace.ts";
import { observe } from "../health/breaker.ts";
import { updateHealth, watchProviders } from "../health/health.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { conflict, invalidField, notFound } from "#server/platform/base/errors.ts";
import { operation, requireLane } from "#server/workspace/access/operation.ts";
import { type Channel, channelDefinitions, contactFieldOf } from "#server/channels/registry.ts";
import { normalizeEmail, normalizePhone } from "#server/channels/messages/addresses.ts";
import { allowedAmong } from "../staging/fence.ts";
import { readAllowList } from "../staging/store.ts";
import type { Message, Outcome } from "#server/channels/adapter/adapter.ts";
import { findProvider } from "./providers.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { connectProvider, type Provider, readableConfig } from "../accounts/store.ts";
import { checkTest, type StoredTest, testPrefix } from "../reports/test-reports.ts";
import type { AnyContent } from "#server/channels/messages/channel.ts";
import { countryOfAddress } from "../health/blocks.ts";

const expiresAfterMs = 600_000;
/** A provider that can be asked, as Twilio can, accepts what it will not deliver and knows so within seconds. */
const reportWaitMs = 8000;
const askEveryMs = 500;

function readAddress(channel: Channel, typed: string): string {
  const field = contactFieldOf(channel);
  const address = field ? (field === "email" ? normalizeEmail : normalizePhone)(typed) : typed;
  if (address) return address;
  const example =
    field === "email" ? "an email address" : "a number with its country code, such as +44 7700 900123";
  throw invalidField("to", `Use ${example}.`);
}

function testContent(channel: Channel, key: string): AnyContent {
  const body = `Belfry sent this through "${key}", so that provider works.`;
  const { fields, titleField } = channelDefinitions[channel];
  const content: AnyContent = {};
  for (const [name, { format, optional }] of Object.entries(fields)) {
    if (name === titleField) content[name] = "A test from Belfry";
    else if (!optional) content[name] = format === "html" ? `<p>${body}</p>` : body;
  }
  return content;
}

const explanations: Record<Outcome["kind"], string> = {
  accepted: "The provider accepted the message.",
  transient: "The provider could not be reached, or could not take the message just now.",
  throttled: "The provider asked Belfry to slow down.",
  dead_address: "The provider says that this address cannot be reached.",
  rejected: "The provider refused this message.",
  misconfigured: "The provider refused these settings or this account.",
  in_doubt: "The provider did not answer, so the message may or may not have been sent.",
};

const resultSchema = z.object({
  id: z.string(),
  outcome: z.enum(Object.keys(explanations) as Outcome["kind"][]),
  explanation: z.string(),
  /** The provider's own words. */
  detail: z.string().nullable(),
  providerMessageId: z.string().nullable(),
  awaitingReport: z.boolean().describe("The provider accepted it, and has yet to say whether it arrived."),
});
type Result = z.output<typeof resultSchema>;

function meaningOf(report: StoredTest["report"]): Pick<Result, "outcome" | "explanation"> {
  const awaited = "The provider accepted the message, and has not yet said whether it arrived.";
  if (!report) return { outcome: "accepted", explanation: awaited };
  const { type, refusal } = report;
  if (type === "delivered") return { outcome: "accepted", explanation: "The message was delivered." };
  if (type !== "failed") return { outcome: "dead_address", explanation: explanations.dead_address };
  const what = refusal?.certain ? "refused this sender or account" : "could not deliver it";
  return {
    outcome: refusal?.certain ? "misconfigured" : "rejected",
    explanation: `The provider accepted the message, and then ${what}. ${refusal?.advice ?? ""}`.trim(),
  };
}

function resultOf(id: string, { providerMessageId, report }: StoredTest): Result {
  const detail = report?.detail ?? null;
  return { id, ...meaningOf(report), detail, providerMessageId, awaitingReport: !report };
}

/**
 * A test shows that a provider works again, or that it refuses our account, as a delivery's call would. Its other
 * failures may be the fault of the typed address, and count for nothing.
 */
async function learnFromTest(ctx: Ctx, tested: Provider, outcome: Outcome, startedAt: number): Promise<void> {
  const isRefusal = outcome.kind === "misconfigured" && outcome.scope === "provider";
  if (outcome.kind !== "accepted" && !isRefusal) return;
  const known = (await watchProviders(ctx.db)).find(({ id }) => id === tested.id);
  if (!known) return;
  await updateHealth(ctx.db, known, ({ health }) => {
    if (health.configuredAt > tested.updatedAt.getTime()) return health;
    const at = ctx.clock.now().getTime();
    const call = { outcome, startedAt, deliveryId: 0, recipientId: 0, firstFailureAt: null };
    const news = isRefusal ? { lastError: { at, detail: outcome.detail } } : { quotaSpentUntil: undefined };
    return { ...health, ...news, breaker: observe(health.breaker, [call], at) };
  });
}

/** Calls this one provider at once and reports its answer: no queue, no retry, no failover and no delivery. */
export const sendTestMessage = operation({
  permission: "providers:write",
  input: z.strictObject({ key: z.string(), to: z.string().trim().min(1, "Required.").max(4096) }),
  output: resultSchema,
  audit: {
    action: "provider.tested",
    subject: ({ key }) => key,
    details: (_input, { outcome }) => ({ outcome }),
  },
  async run(ctx, { key, to }) {
    // It goes ahead of every queue.
    requireLane(ctx.actor, "critical");
    const provider = await findProvider(ctx.db, key);
    const config = readableConfig(ctx, provider);
    if (!config) throw conflict("Its settings were saved under another BELFRY_SECRET. Set it up again.");
    const { channel } = provider;
    const address = readAddress(channel, to);
    const blocked = await ctx.prisma.suppression.count({
      where: { channel, address, reason: { not: "complaint" } },
    });
    if (blocked > 0) throw conflict("This address is on the suppression list. Use another.");
    const allowTo = await readAllowList(ctx);
    if (!(await allowedAmong(ctx, allowTo, channel, [address])).has(address))
      throw invalidField(
        "to",
        "BELFRY_ALLOW_TO does not list this, so the test would not reach the provider.",
      );

    const id = `${testPrefix}${randomBytes(12).toString("hex")}`;
    const message: Message = {
      deliveryId: id,
      recipientId: 0,
      traceId: newTraceId(),
      to: address,
      content: testContent(channel, key),
      urgent: true,
      expiresAt: new Date(ctx.clock.now().getTime() + expiresAfterMs),
    };
    const adapter = adapterFor(provider.type);
    const reported = adapter.poll !== undefined || adapter.reports?.(config).includes("delivered");
    // The report may overtake the answer to the send.
    const data = { id, providerId: provider.id, country: countryOfAddress(address), sentAt: ctx.clock.now() };
    if (reported) await ctx.prisma.providerTest.create({ data });
    const connection = await connectProvider(ctx, provider, allowTo);
    const startedAt = ctx.clock.now().getTime();
    const { outcomes } = await connection.send([message], id).finally(() => connection.close());
    const outcome = outcomes[0] as Outcome;
    await learnFromTest(ctx, provider, outcome, startedAt);
    const { kind } = outcome;
    const answer = { id, outcome: kind, explanation: explanations[kind], awaitingReport: false };
    if (outcome.kind !== "accepted") return { ...answer, detail: outcome.detail, providerMessageId: null };
    const providerMessageId = outcome.providerMessageId ?? null;
    if (!reported) return { ...answer, detail: null, providerMessageId };

    await ctx.prisma.providerTest.updateMany({ where: { id }, data: { providerMessageId } });
    let test = await checkTest(ctx, provider, id);
    const deadline = performance.now() + (adapter.poll ? reportWaitMs : 0);
    while (!test?.report && performance.now() < deadline) {
      await sleep(askEveryMs);
      test = await checkTest(ctx, provider, id);
    }
    return resultOf(id, test ?? { providerMessageId, report: null });
  },
});

export const getTestResult = operation({
  permission: "providers:write",
  input: z.strictObject({ key: z.string(), id: z.string() }),
  output: resultSchema,
  async run(ctx, { key, id }) {
    const test = await checkTest(ctx, await findProvider(ctx.db, key), id);
    if (!test) throw notFound("test that awaited a report", id);
    return resultOf(id, test);
  },
});

import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { ProviderEvent } from "#server/channels/adapter/adapter.ts";
import { learnFromVerdicts, verdictOf } from "./late-refusals.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { type Provider, readableConfig } from "../accounts/store.ts";

// That a provider accepts a test message proves little. Its report may come to any process, and so is stored.

export const testPrefix = "test_";

export type TestReport = Pick<ProviderEvent, "type" | "detail" | "refusal">;

export interface StoredTest {
  providerMessageId: string | null;
  report: TestReport | null;
}

const endings = new Set<ProviderEvent["type"]>(["delivered", "failed", "bounced", "stopped"]);

/** Stores how test messages ended, and lets that open or lift the provider's block as a delivery's report would. */
export async function applyTestEvents(ctx: Ctx, providerId: number, events: ProviderEvent[]): Promise<void> {
  for (const event of events) {
    const { deliveryId, type, detail, refusal } = event;
    if (!deliveryId.startsWith(testPrefix) || !endings.has(type)) continue;
    const [test] = await ctx.db.query<{ sentAt: Date; country: string | null }>(sql`
      update belfry.provider_tests set report = ${JSON.stringify({ type, detail, refusal })}
      where id = ${deliveryId} and provider_id = ${providerId} returning sent_at, country`);
    const verdict =
      test &&
      verdictOf(event, { sentAt: test.sentAt.getTime(), recipientId: 0, country: test.country ?? undefined });
    if (verdict) await learnFromVerdicts(ctx, providerId, [verdict]);
  }
}

/** What is known of a test. If no report has come and the provider can be asked, it is. */
export async function checkTest(ctx: Ctx, provider: Provider, id: string): Promise<StoredTest | undefined> {
  const [test] = await ctx.db.query<StoredTest>(sql`
    select provider_message_id, report from belfry.provider_tests where id = ${id} and provider_id = ${provider.id}`);
  const config = readableConfig(ctx, provider);
  if (!test?.providerMessageId || test.report || !config) return test;
  const sent = { deliveryId: id, providerMessageId: test.providerMessageId };
  const event = await adapterFor(provider.type).poll?.(config, sent, ctx.clock.now());
  if (!event || !endings.has(event.type)) return test;
  await applyTestEvents(ctx, provider.id, [event]);
  return { ...test, report: event };
}

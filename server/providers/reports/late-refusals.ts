import type { DeliveryKey } from "#server/channels/messages/ids.ts";
import { loadDeliveries } from "#server/ledger/backlog/load.ts";
import { countryOfAddress, observeVerdicts, type Verdict } from "../health/blocks.ts";
import { updateHealth, watchProviders } from "../health/health.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { prepared, sql } from "#server/platform/db/sql.ts";
import type { ProviderEvent } from "#server/channels/adapter/adapter.ts";

export interface Report {
  key: DeliveryKey;
  /** Undefined for a receipt from a device. */
  providerId: number | undefined;
  event: ProviderEvent;
}

/** Undefined for an event that says nothing of whether the provider delivers for us. */
export function verdictOf(
  { type, refusal, detail = "" }: ProviderEvent,
  message: Omit<Verdict, "refusal">,
): Verdict | undefined {
  if (refusal) return { ...message, refusal: { ...refusal, detail } };
  return type === "delivered" ? message : undefined;
}

export async function learnFromVerdicts(ctx: Ctx, providerId: number, verdicts: Verdict[]): Promise<void> {
  const known = (await watchProviders(ctx.db)).find(({ id }) => id === providerId);
  if (!known) return;
  await updateHealth(ctx.db, known, ({ health }) => {
    // What was refused under the old settings must not block the new ones.
    const current = verdicts.filter(({ sentAt }) => sentAt >= health.configuredAt);
    const blocks = observeVerdicts(health.blocks, current, ctx.clock.now().getTime());
    return blocks === health.blocks ? health : { ...health, blocks };
  });
}

/** Opens and lifts providers' blocks. It comes before the reports are stored, so that what is sent again avoids them. */
export async function learnFromReports(ctx: Ctx, reports: Report[]): Promise<void> {
  const telling = reports.filter(({ event }) => event.refusal ?? event.type === "delivered");
  if (telling.length === 0) return;
  // Nearly always nothing is blocked, and a batch of deliveries costs only this.
  const rows = await ctx.db.query<{ providerId: number }>(
    prepared(
      sql`select provider_id from belfry.provider_health where (health #> '{blocks,byArea}')::text <> '{}'`,
    ),
  );
  for (const [providerId, own] of groupBy(telling, (report) => report.providerId)) {
    if (providerId === undefined) continue;
    if (!own.some(({ event }) => event.refusal) && !rows.some((row) => row.providerId === providerId))
      continue;
    const keys = own.map(({ key }) => key);
    const loaded = await loadDeliveries(ctx.db, keys);
    const deliveries = new Map(loaded.map((delivery) => [delivery.id, delivery]));
    const verdicts = own.flatMap(({ key, event }) => {
      const delivery = deliveries.get(key.id);
      if (delivery?.providerId !== providerId || delivery.claimedAt === null || delivery.address === null)
        return [];
      const { claimedAt: sentAt, recipientId, address } = delivery;
      return verdictOf(event, { sentAt, recipientId, country: countryOfAddress(address) }) ?? [];
    });
    await learnFromVerdicts(ctx, providerId, verdicts);
  }
}

import { blockOn, holds } from "../health/blocks.ts";
import { type WatchedProvider, watchProviders } from "../health/health.ts";
import { readPauses } from "../health/pauses.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Report } from "./late-refusals.ts";
import { takes } from "../accounts/traffic.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { enqueueDeliveries, waitingEntry } from "#server/ledger/backlog/backlog.ts";
import { type Delivery, loadDeliveries } from "#server/ledger/backlog/load.ts";
import { transition } from "#server/ledger/deliveries/transitions.ts";

/** A report can overtake the answer to its call, which must be recorded before the delivery is claimed again. */
const answerGraceMs = 1000;

/** The category of each of these notifications that can still be sent. Its secrets stay until the commit. */
async function sendableCategories(tx: Queryable, deliveries: Delivery[]): Promise<Map<number, string>> {
  const rows = await tx.query<{ id: number; category: string }>(sql`
    select n.id, v.category_key as category
    from unnest(${deliveries.map((one) => one.notificationId)}::bigint[],
      ${deliveries.map((one) => one.templateVersionId)}::int[]) as k(id, version_id)
    join belfry.template_versions v on v.id = k.version_id
    cross join lateral (select id, state, has_secrets from belfry.notifications where id = k.id offset 0) n
    where n.state <> 'cancelled'
      and (not n.has_secrets or exists (select from belfry.notification_secrets where notification_id = n.id for share))`);
  return new Map(rows.map(({ id, category }) => [id, category]));
}

/** It has another provider to go to, or would be held with the rest until its own delivers again. */
function hasProspects(
  { lane, address, providerId }: Delivery,
  certain: boolean,
  candidates: WatchedProvider[],
  now: number,
): boolean {
  const blockAt = ({ health }: WatchedProvider): ReturnType<typeof blockOn> =>
    blockOn(health.blocks, address ?? "", now);
  const own = candidates.find(({ id }) => id === providerId);
  const block = own && blockAt(own);
  if (!block && !certain) return false;
  if (candidates.some((other) => other !== own && !blockAt(other))) return true;
  return certain && block !== undefined && holds(block, lane);
}

/**
 * Queues again the deliveries that a provider accepted and then refused for our sender or account, where that is of
 * any use. Like every attempt, the next is decided afresh, so none follows a STOP. Returns the reports that are dealt
 * with: those, and the ones about a provider that the delivery has since left.
 */
export async function takeBackRefused<R extends Report>(
  ctx: Ctx,
  tx: Queryable,
  refusals: R[],
): Promise<Set<R>> {
  if (refusals.length === 0) return new Set();
  const now = ctx.clock.now().getTime();
  const keys = refusals.map(({ key }) => key);
  const loaded = await loadDeliveries(tx, keys);
  const deliveries = new Map(loaded.map((delivery) => [delivery.id, delivery]));
  const categories = await sendableCategories(tx, loaded);
  const pauses = await readPauses(tx);
  const providers = (await watchProviders(tx)).filter(({ key }) => !pauses({ provider: key }));
  const { retry } = await readSettings(tx);

  const outdated = refusals.filter(
    ({ key, providerId }) => deliveries.get(key.id)?.providerId !== providerId,
  );
  const moves = refusals.flatMap((report) => {
    const key = deliveries.get(report.key.id);
    const category = key && categories.get(key.notificationId);
    if (!key || category === undefined || key.providerId !== report.providerId) return [];
    const unanswered = key.state === "sending";
    const attempts = key.attempts + Number(unanswered);
    const candidates = providers.filter(
      (one) => one.channel === key.channel && takes(one, key.lane, { category }),
    );
    const certain = report.event.refusal?.certain ?? false;
    if (attempts >= retry.maxAttempts || key.expiresAt <= now || !hasProspects(key, certain, candidates, now))
      return [];
    const set = {
      attempts,
      reason: "provider_down" as const,
      detail: report.event.detail ?? null,
      firstFailureAt: key.firstFailureAt ?? now,
      keyGeneration: key.keyGeneration + 1,
      sentAt: null,
      latencyMs: null,
      failedAt: null,
      providerMessageId: null,
    };
    return [{ report, key, set, dueAt: unanswered ? now + answerGraceMs : now }];
  });
  const moved = await transition(tx, "takeBack", moves);
  const entries = moved.map(({ key, dueAt }) => waitingEntry(key, { dueAt }));
  await enqueueDeliveries(tx, entries);
  return new Set([...outdated, ...moved.map(({ report }) => report)]);
}

import { applyProviderEvents } from "./provider-events.ts";
import { linkEvents } from "./unlinked-events.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Webhook } from "#server/channels/adapter/adapter.ts";

/** A campaign causes an event a message, so each process notes a provider's arrivals this often at most. */
const noteEveryMs = 10_000;
const lastNoted = perContext(() => new Map<number, number>());

/** Applies what a provider has told us unasked, and notes that it is in touch. */
export async function receiveEvents(ctx: Ctx, providerId: number, events: Webhook["events"]): Promise<void> {
  const linked = events.filter((event) => event.deliveryId !== undefined);
  const unlinked = events.filter((event) => event.deliveryId === undefined);
  await applyProviderEvents(ctx, providerId, [
    ...linked,
    ...(await linkEvents(ctx.db, providerId, unlinked)),
  ]);
  const now = ctx.clock.now();
  if (now.getTime() - (lastNoted(ctx).get(providerId) ?? 0) < noteEveryMs) return;
  lastNoted(ctx).set(providerId, now.getTime());
  await ctx.db.query(sql`
    insert into belfry.last_provider_events as e values (${providerId}, ${now})
    on conflict (provider_id) do update set at = greatest(e.at, excluded.at)`);
}

export async function lastEventTimes(db: Queryable): Promise<Map<number, Date>> {
  const rows = await db.query<{ providerId: number; at: Date }>(
    sql`select * from belfry.last_provider_events`,
  );
  return new Map(rows.map(({ providerId, at }) => [providerId, at]));
}

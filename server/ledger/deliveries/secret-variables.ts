import type { Ctx } from "#server/platform/runtime/context.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import { sql } from "#server/platform/db/sql.ts";
import { adapterFor, providerTypes } from "#server/channels/adapters.ts";
import { deviceChannels } from "#server/channels/registry.ts";

/** A provider that accepts a code and then refuses it says so within seconds, and another provider may then send it. */
const keptForRefusalMs = 2 * minuteMs;
const refusingLate = providerTypes.filter((type) => adapterFor(type).refusesLate);

/** Deletes the secret variables of every intent whose last delivery has ended. */
export async function purgeSecrets(ctx: Ctx): Promise<void> {
  const lately = new Date(ctx.clock.now().getTime() - keptForRefusalMs);
  await ctx.db.query(sql`
    with backed_up as (
      select id from belfry.providers p where removed_at is null and type = any(${refusingLate}) and channel <> all(${deviceChannels})
        and exists (select from belfry.providers where removed_at is null and channel = p.channel and id <> p.id))
    delete from belfry.notification_secrets where notification_id in (
      select notification_id from belfry.notification_secrets s
      where not exists (select from belfry.notifications where id = s.notification_id and state = 'created' offset 0)
        and not exists (
          select from belfry.deliveries
          where notification_id = s.notification_id and (state in ('queued', 'sending')
            or (state = 'sent' and sent_at > ${lately} and provider_id in (select id from backed_up))) offset 0)
        -- A request that may have to be repeated unchanged needs all its members, settled or not.
        and notification_id not in (
          select unnest(notification_ids) from belfry.backlog where owner is not null or repeat_key is not null)
      for update skip locked)`);
}

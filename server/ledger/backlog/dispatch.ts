import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import type { BacklogRow } from "./backlog.ts";
import { createDeliveries } from "./create.ts";
import { defaultExpiresAfterSeconds } from "#server/workspace/settings/schema.ts";

const defaultLifetime = sql`
  (select (settings ->> 'expiresAfterSeconds')::int from belfry.installation), ${defaultExpiresAfterSeconds}`;

const allAtOnce = sql`select *, unnest(channels) as channel, null::int as escalation_seconds, ready_at as due_at from intent`;

/**
 * Gives deliveries to the intents that meet `choice` and have none yet. Returns their rows of the backlog, whose
 * streams the caller must wake. `timed` adds channel, escalation_seconds and due_at to the rows of `intent`.
 */
export async function dispatch(
  ctx: Ctx,
  tx: Queryable,
  choice: Sql,
  timed = allAtOnce,
): Promise<BacklogRow[]> {
  const { streams } = await createDeliveries(
    ctx,
    tx,
    sql`
      intent as (
        update belfry.notifications set state = 'dispatched' where ${choice} and state = 'created'
        returning id, recipient_id, channels, lane, template_id, expires_at, lifetime_seconds,
          greatest(created_at, send_at) as ready_at
      ), wanted as (
        select id as notification_id, recipient_id, channel, lane, template_id, escalation_seconds,
          null::int as campaign_id, due_at, false as duplicate,
          coalesce(expires_at, due_at + coalesce(lifetime_seconds, ${defaultLifetime}) * interval '1 s') as expires_at
        from (${timed}) timed
      )`,
  );
  return streams;
}

import { type Channel, goesToDevices } from "#server/channels/registry.ts";
import { prepared, type Queryable, sql, unseen } from "#server/platform/db/sql.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Intent } from "../deliveries/intents.ts";
import type { Delivery } from "./load.ts";

// A delivery is written once it is known what becomes of it, and so in its first real state.

/** One person's share of an intent on one channel. Times are milliseconds since 1970. */
export interface Wanted {
  intent: Pick<Intent, "id" | "lane" | "templateId" | "campaignId" | "expiresAt">;
  recipientId: number;
  dueAt: number;
  /** Applies unless the caller set a deadline. */
  lifetimeSeconds: number;
  /** Set on each step of an escalation. */
  escalationSeconds?: number;
}

function unwritten(wanted: Wanted, channel: Channel, id: number, deviceId: number, now: number): Delivery {
  const { intent, recipientId, dueAt, lifetimeSeconds, escalationSeconds = null } = wanted;
  return {
    notificationId: intent.id,
    id,
    recipientId,
    deviceId,
    lane: intent.lane,
    channel,
    campaignId: intent.campaignId,
    state: "queued",
    reason: escalationSeconds ? "escalation" : null,
    attempts: 0,
    keyGeneration: 0,
    inDoubt: false,
    batchId: null,
    providerId: null,
    templateVersionId: null,
    address: null,
    locale: null,
    variables: null,
    requestKey: null,
    escalationSeconds,
    dueAt,
    expiresAt: intent.expiresAt?.getTime() ?? dueAt + lifetimeSeconds * 1000,
    claimedAt: null,
    firstFailureAt: null,
    unwritten: { templateId: intent.templateId, createdAt: now },
  };
}

/** Numbers a delivery for each of `wanted`, or one for each of their devices, and writes nothing. An erased person gets none. */
export async function newDeliveries<W extends Wanted>(
  ctx: Ctx,
  db: Queryable,
  channel: Channel,
  wanted: W[],
): Promise<{ wanted: W; delivery: Delivery }[]> {
  if (wanted.length === 0) return [];
  const devices = sql`select id from belfry.devices where recipient_id = w.id offset 0`;
  const { positions, ids, deviceIds } = await db.one<Record<string, number[] | null>>(
    prepared(sql`
      select array_agg(position) as positions, array_agg(nextval('belfry.delivery_ids')) as ids,
        array_agg(coalesce(device.id, 0)) as device_ids
      from unnest(${unseen(
        wanted.map((one) => one.recipientId),
        "bigint[]",
      )}) with ordinality as w(id, position)
      cross join lateral (select from belfry.recipients where id = w.id offset 0) r
      left join lateral (${goesToDevices(channel) ? devices : sql`select 0::bigint as id`}) device on true`),
  );
  const now = ctx.clock.now().getTime();
  return (positions ?? []).map((position, index) => {
    const one = wanted[position - 1] as W;
    const delivery = unwritten(one, channel, ids?.[index] ?? 0, deviceIds?.[index] ?? 0, now);
    return { wanted: one, delivery };
  });
}

/** Marks intents as having their deliveries. False if one has been cancelled or erased since it was read. */
export async function markDispatched(tx: Queryable, ids: number[]): Promise<boolean> {
  if (ids.length === 0) return true;
  const { count } = await tx.one<{ count: number }>(
    prepared(sql`
      with marked as (
        update belfry.notifications set state = 'dispatched' where id = any(${ids}::bigint[]) and state = 'created' returning 1
      ) select count(*) from marked`),
  );
  return count === ids.length;
}

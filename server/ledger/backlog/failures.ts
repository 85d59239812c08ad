import { groupBy } from "#server/platform/base/collections.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { idsOf } from "#server/channels/messages/ids.ts";
import type { Delivery } from "./load.ts";

/** What has gone wrong for one delivery at one provider, since it was made or last replayed. */
export interface Failures {
  providerId: number;
  /** Calls that the provider failed, refused or left unanswered. */
  calls: number;
  /** Calls during which the worker died. */
  crashes: number;
  /** When the provider first refused it for good, in milliseconds since 1970. */
  refusedAt: number | null;
  /** The words of its latest refusal. */
  refusal: string | null;
}

const none: readonly Failures[] = [];

/** Reads the failures from the deliveries' timelines. It asks nothing for those that have never failed. */
export async function loadFailures(
  db: Queryable,
  deliveries: Delivery[],
): Promise<(delivery: Delivery) => readonly Failures[]> {
  const failed = deliveries.filter((delivery) => delivery.firstFailureAt !== null);
  if (failed.length === 0) return () => none;
  const { notificationIds, deliveryIds } = idsOf(failed);
  const rows = await db.query<Failures & { id: number }>(sql`
    select k.id, f.*
    from unnest(${notificationIds}::bigint[], ${deliveryIds}::bigint[], ${failed.map((one) => one.firstFailureAt)}::bigint[])
      as k(notification_id, id, since)
    cross join lateral (
      select provider_id, count(*) filter (where not crashed) as calls, count(*) filter (where crashed) as crashes,
        belfry.ms(min(at) filter (where refused)) as refused_at,
        (array_agg(answer order by at desc) filter (where refused))[1] as refusal
      from (
        select provider_id, at, detail ->> 'answer' as answer, detail ->> 'outcome' = 'crashed' as crashed,
          detail -> 'refusal' is not null as refused
        from belfry.delivery_events
        where notification_id = k.notification_id and delivery_id = k.id and type = 'attempt_failed'
          and belfry.ms(at) >= k.since
      ) attempts group by provider_id
    ) f`);
  const byDelivery = groupBy(rows, (row) => row.id);
  return ({ id }) => byDelivery.get(id) ?? none;
}

import { prepared, type Queryable, sql } from "#server/platform/db/sql.ts";
import type { DeliveryState } from "../deliveries/states.ts";
import type { RecipientValues } from "#server/content/definition/version.ts";
import { type DeliveryKey, idsOf } from "#server/channels/messages/ids.ts";
import { fromPartitionOf } from "../deliveries/partitions.ts";
import type { Unwritten } from "../deliveries/transitions.ts";

/** What the pipeline needs of a delivery. Times are milliseconds since 1970, which are cheap to read in bulk. */
export interface Delivery extends Omit<Unwritten, "unwritten"> {
  state: DeliveryState;
  attempts: number;
  keyGeneration: number;
  inDoubt: boolean;
  firstFailureAt: number | null;
  /** The rest describe its last claim. */
  batchId: number | null;
  claimedAt: number | null;
  providerId: number | null;
  templateVersionId: number | null;
  address: string | null;
  locale: string | null;
  variables: RecipientValues | null;
  requestKey: string | null;
  /** Set if it is not in the ledger yet. Its first transition writes it. */
  unwritten?: Unwritten["unwritten"];
}

/** In the order of `keys`. */
export function loadDeliveries(db: Queryable, keys: DeliveryKey[]): Promise<Delivery[]> {
  const { notificationIds, deliveryIds } = idsOf(keys);
  return db.query<Delivery>(
    prepared(sql`
    select d.* from unnest(${notificationIds}::bigint[], ${deliveryIds}::bigint[]) as k(notification_id, id)
    cross join lateral (
      select notification_id, id, recipient_id, device_id, lane, channel, campaign_id, state, reason, attempts, key_generation,
        in_doubt, batch_id, provider_id, template_version_id, address, locale, variables, request_key, escalation_seconds,
        belfry.ms(due_at) as due_at, belfry.ms(expires_at) as expires_at, belfry.ms(claimed_at) as claimed_at,
        belfry.ms(first_failure_at) as first_failure_at
      from belfry.deliveries
      where notification_id = k.notification_id and id = k.id and ${fromPartitionOf("notification_id", notificationIds)}
      offset 0
    ) d`),
  );
}

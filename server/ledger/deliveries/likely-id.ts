import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { formatDeliveryId } from "#server/channels/messages/ids.ts";
import { firstIdAt } from "./partitions.ts";

/**
 * An id as long as a delivery would have if it were made after `others` more. A person's links hold their
 * delivery's id, so its length counts towards an SMS's segments. No delivery ever has this id.
 */
export async function likelyDeliveryId({ clock }: Ctx, db: Queryable, others = 0): Promise<string> {
  const { last } = await db.one<{ last: number }>(sql`select last_value as last from belfry.delivery_ids`);
  const id = formatDeliveryId({ notificationId: firstIdAt(clock.now()), id: last + others });
  return id.replaceAll(/(?<=_.*)[^_]/g, "0");
}

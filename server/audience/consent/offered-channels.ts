import { only, type Queryable, sql } from "#server/platform/db/sql.ts";
import { type Channel, channels } from "#server/channels/registry.ts";
import type { CurrentPreferences } from "./preferences.ts";

/** A channel is offered if it can reach the person, or if they have turned it off and may want it back. */
export async function offeredChannels(
  db: Queryable,
  recipientId: number,
  preferences: CurrentPreferences,
): Promise<Channel[]> {
  const reaches = only(
    await db.query<Record<Channel, boolean>>(sql`
      select email is not null as email, phone is not null as sms,
        exists (select from belfry.devices where recipient_id = r.id) as push,
        exists (select from belfry.inboxes where recipient_id = r.id) as in_app
      from belfry.recipients r where id = ${recipientId}`),
  );
  return channels.filter((channel) => reaches[channel] || channel in preferences.channels);
}

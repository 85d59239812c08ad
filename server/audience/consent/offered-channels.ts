import { type Queryable, raw, sql } from "#server/platform/db/sql.ts";
import { type Channel, channelDefinitions, channels, contactFieldOf } from "#server/channels/registry.ts";
import type { CurrentPreferences } from "./preferences.ts";

function hasAddress(channel: Channel): string {
  const field = contactFieldOf(channel);
  const { addressTable } = channelDefinitions[channel];
  if (addressTable) return `exists (select from belfry.${addressTable} where recipient_id = r.id)`;
  return field ? `${field} is not null` : "true";
}

/** A channel is offered if it can reach the person, or if they have turned it off and may want it back. */
export async function offeredChannels(
  db: Queryable,
  recipientId: number,
  preferences: CurrentPreferences,
): Promise<Channel[]> {
  const { reaches } = await db.one<{ reaches: boolean[] }>(
    sql`select array[${raw(channels.map(hasAddress).join())}] as reaches from belfry.recipients r where id = ${recipientId}`,
  );
  return channels.filter((channel, index) => reaches[index] || channel in preferences.channels);
}

import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { revisionOf } from "#server/workspace/access/revision.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { type Queryable, raw, sql } from "#server/platform/db/sql.ts";
import { recipientAudit } from "../people/audit.ts";
import { recipientIdSchema, requireRecipientId } from "../people/identity.ts";
import { changePreferences, preferencesPatchSchema } from "./change.ts";
import type { Preferences } from "./consent.ts";
import { type ConsentEntry, consentEntrySchema, readConsentHistory, sourceOf } from "./history.ts";
import { hasLeftMarketing } from "./leave.ts";
import { linksFor } from "./links.ts";
import { type Channel, channelDefinitions, channels, contactFieldOf } from "#server/channels/registry.ts";

const switches = z.partialRecord(channelSchema, z.boolean());

const preferencesSchema = z.object({
  channels: switches,
  categories: z.record(z.string(), switches),
  allMarketing: z.boolean(),
  quietHours: z.object({ from: z.string(), to: z.string() }).nullable(),
  pausedUntil: timestampSchema.nullable(),
  maxPerWeek: z.number().nullable(),
});
export type CurrentPreferences = z.output<typeof preferencesSchema>;

const oneRecipient = z.strictObject({ id: recipientIdSchema });

/** What holds for a person: `allMarketing` is also false if one of their addresses has left. */
export async function readPreferences(db: Queryable, recipientId: number): Promise<CurrentPreferences> {
  const { preferences, hasLeft } = await db.one<{ preferences: Preferences | null; hasLeft: boolean }>(
    sql`select preferences, ${hasLeftMarketing} as has_left from belfry.recipients r where id = ${recipientId}`,
  );
  const unsaid = { channels: {}, categories: {}, quietHours: null, pausedUntil: null, maxPerWeek: null };
  return { ...unsaid, ...preferences, allMarketing: !hasLeft };
}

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

export const getPreferences = operation({
  permission: "read",
  input: oneRecipient,
  output: preferencesSchema,
  run: async (ctx, { id }) => readPreferences(ctx.db, await requireRecipientId(ctx.db, id)),
});

export const updatePreferences = operation({
  permission: "recipients:write",
  input: preferencesPatchSchema.extend(oneRecipient.shape),
  output: preferencesSchema,
  audit: recipientAudit("preferences_changed"),
  revision: revisionOf({
    what: "these preferences",
    fields: (patch: { id: string }) => Object.keys(patch).filter((name) => name !== "id"),
    async lock(tx, { id }: { id: string }) {
      const recipientId = await requireRecipientId(tx, id);
      await tx.query(sql`select from belfry.recipients where id = ${recipientId} for no key update`);
      return readPreferences(tx, recipientId);
    },
  }),
  run: (ctx, { id, ...patch }) =>
    ctx.db.transaction(async (tx) => {
      const recipientId = await requireRecipientId(tx, id);
      await changePreferences(ctx, tx, recipientId, patch, sourceOf(ctx.actor));
      return readPreferences(tx, recipientId);
    }),
});

const positionOf = ({ at, id }: ConsentEntry): unknown => [at, id];

export const listConsentHistory = operation({
  permission: "read",
  input: oneRecipient.extend(pageFields(z.tuple([timestampSchema, z.int()]))),
  output: pageOf(consentEntrySchema),
  async run(ctx, { id, limit, cursor }) {
    const recipientId = await requireRecipientId(ctx.db, id);
    const entries = await readConsentHistory(ctx.db, recipientId, { limit: limit + 1, before: cursor });
    return toPage(entries, limit, (entry) => entry, positionOf);
  },
});

/** Whoever holds the links can change the person's preferences, so reading alone is not enough. */
export const createPreferenceLinks = operation({
  permission: "recipients:write",
  input: oneRecipient,
  output: z.object({ preferences: z.string(), unsubscribe: z.string() }),
  audit: recipientAudit("links_made"),
  async run(ctx, { id }) {
    const recipientId = await requireRecipientId(ctx.db, id);
    const { preferences, unsubscribe } = linksFor(ctx, { recipientId, userId: ctx.actor.userId });
    return { preferences, unsubscribe };
  },
});

import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Actor } from "#server/workspace/access/permissions.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { empty, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import type { CategoryKind } from "#server/channels/messages/category.ts";
import type { Channel } from "#server/channels/registry.ts";
import { type ConsentChange, consentSettings, type ConsentSource, consentSources } from "./consent.ts";
import { describeChange, sourcePhrases } from "./wording.ts";

export interface ConsentCtx extends Ctx {
  actor?: Actor;
}

export const consentEntrySchema = z.object({
  id: z.number(),
  at: timestampSchema,
  setting: z.enum(consentSettings),
  channel: channelSchema.nullable(),
  key: z.string().nullable(),
  value: z.union([z.boolean(), z.string(), z.number()]).nullable(),
  source: z.enum(consentSources),
  actor: z.string().nullable(),
  /** Such as "turned off SMS for Orders". */
  what: z.string(),
  /** Such as "in the preference centre". */
  where: z.string(),
});
export type ConsentEntry = z.output<typeof consentEntrySchema>;

export function sourceOf(actor: Actor): ConsentSource {
  return actor.via === "public" ? "preference_centre" : actor.via;
}

/** Writes history only: the caller makes the change itself, in the same transaction. */
export async function recordConsent(
  ctx: ConsentCtx,
  tx: Queryable,
  changes: ConsentChange[],
  source: ConsentSource,
  actor = ctx.actor && ctx.actor.via !== "public" ? ctx.actor.name : null,
): Promise<void> {
  if (changes.length === 0) return;
  await tx.query(sql`
    insert into belfry.consent_history
      (recipient_id, email, phone, setting, channel, key, value, source, actor, at)
    select c.*, ${source}, ${actor}, ${ctx.clock.now()}
    from json_to_recordset(${JSON.stringify(changes)}) as c (
      "recipientId" bigint, email text, phone text, setting text, channel belfry.channel, key text, value jsonb
    )`);
}

async function readEntries(db: Queryable, recipientId: number, rest: Sql): Promise<ConsentEntry[]> {
  type Row = Omit<ConsentEntry, "at" | "what" | "where"> & { at: Date; subject: string | null };
  // An import writes no history for the subscriptions it makes: the membership itself is the record.
  const rows = await db.query<Row>(sql`
    select h.*, coalesce(c.name, l.name, h.key) as subject
    from (
      select h.id, h.at, h.setting, h.channel, h.key, h.value, h.source, h.actor
      from belfry.recipients r
      join belfry.consent_history h on h.recipient_id = r.id or h.email = r.email or h.phone = r.phone
      where r.id = ${recipientId}
      union all
      select -l.id, m.changed_at, 'list', null, l.key, '"subscribed"', m.source, null
      from belfry.lists l, lateral (
        select * from belfry.list_members where list_id = l.id and recipient_id = ${recipientId} limit 1
      ) m
      where m.source = 'import' and m.state = 'subscribed'
    ) h
    left join belfry.categories c on h.setting = 'category' and c.key = h.key
    left join belfry.lists l on h.setting = 'list' and l.key = h.key
    ${rest}`);
  return rows.map(({ subject, ...row }) => ({
    ...row,
    at: row.at.toISOString(),
    what: describeChange({ ...row, subject }),
    where: sourcePhrases[row.source],
  }));
}

/** A person's changes and those of their addresses, newest first. Without a page, all of them. */
export function readConsentHistory(
  db: Queryable,
  recipientId: number,
  page?: { limit: number; before?: [at: string, id: number] | null },
): Promise<ConsentEntry[]> {
  const older = page?.before ? sql`where (h.at, h.id) < (${page.before[0]}, ${page.before[1]})` : empty;
  const newestFirst = sql`order by h.at desc, h.id desc limit ${page?.limit ?? null}`;
  return readEntries(db, recipientId, sql`${older} ${newestFirst}`);
}

interface Refusal {
  recipientId: number;
  channel: Channel;
  category: { key: string; kind: CategoryKind };
  /** The delivery's. */
  reason: string;
  /** The keys of its campaign's lists. */
  lists?: string[];
  /** When the delivery was decided. */
  at: Date;
}

function explains({ setting, channel, key, value }: ConsentEntry, refusal: Refusal): boolean {
  if (channel !== null && channel !== refusal.channel) return false;
  const { reason, category } = refusal;
  if (reason === "left_list")
    return setting === "list" && value !== "subscribed" && (refusal.lists ?? []).includes(key ?? "");
  if (reason === "paused") return setting === "pausedUntil" && value !== null;
  if (reason === "quiet_hours") return setting === "quietHours" && value !== null;
  if (reason !== "opted_out") return setting === "suppression" && key === reason && value === true;
  const applies =
    setting === "channel" ||
    (setting === "category" && key === category.key) ||
    (setting === "allMarketing" && category.kind === "marketing");
  return applies && value === false;
}

/** The change that stood in a delivery's way at the time, if one did. */
export async function consentBehind(db: Queryable, refusal: Refusal): Promise<ConsentEntry | undefined> {
  const { recipientId, at } = refusal;
  const entries = await readEntries(db, recipientId, sql`where h.at <= ${at} order by h.at, h.id`);
  const standing = new Map(entries.map((entry) => [[entry.setting, entry.channel, entry.key].join(), entry]));
  const causes = [...standing.values()].filter((entry) => explains(entry, refusal));
  // Of several lists, it was the last to be left that took them out.
  return refusal.reason === "left_list" ? entries.findLast((entry) => causes.includes(entry)) : causes[0];
}

import { z } from "zod";
import { type DeliveryKey, parseDeliveryId, parseNotificationId } from "#server/channels/messages/ids.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { readAnswers } from "#server/platform/http/idempotency.ts";
import { join, type Queryable, sql } from "#server/platform/db/sql.ts";
import { normalizePhone } from "#server/channels/messages/addresses.ts";
import { rowOfOwnId } from "#server/audience/people/identity.ts";
import { findRecipients } from "#server/audience/recipients/search.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { findCopiedTo } from "#server/ledger/deliveries/copies.ts";
import { findByMessageId } from "#server/ledger/deliveries/message-ids.ts";
import { bare, emailsIn, endingOf, numberIn, unlabelled } from "./pasted-text.ts";

const backwards = sql`reverse(address) collate "C"`;

/** Who once had one of these addresses, or a number with this ending, or had a send redirected to it. */
function findByOtherAddress(
  db: Queryable,
  addresses: string[],
  phoneEnding: string | undefined,
  limit: number,
): Promise<{ id: number; redirected: boolean }[]> {
  const tests = addresses.map((address) => sql`${backwards} = reverse(${address})`);
  if (phoneEnding) tests.push(sql`${backwards} ^@ reverse(${phoneEnding})`);
  return db.query(sql`
    select recipient_id as id, bool_and(redirected) as redirected from belfry.other_addresses
    where ${join([sql`false`, ...tests], " or ")} group by 1 limit ${limit}`);
}

export const matchKinds = ["exact", "former_address", "redirected_address", "partial"] as const;
type MatchKind = (typeof matchKinds)[number];

/** Everything that a piece of typed text may mean. */
export interface Matches {
  /** The spellings under which a call may have named it: as typed, and as a clean address. */
  names: string[];
  /** In the order of the text. */
  emails: string[];
  /** In E.164, if its country is known. */
  phone: string | undefined;
  /** If it looks like a phone number: its digits, less any zeros in front. */
  phoneEnding: string | undefined;
  /** The best match first. */
  people: Map<number, MatchKind>;
  /** Set if `people` may be only the first of those who hold this part of a name or address. */
  commonPart?: string;
  notificationIds: number[];
  /** The newest notifications that have the address in cc or bcc. */
  copiedIn: number[];
  deliveries: DeliveryKey[];
}

/** As many as one batch holds. */
const maxNotifications = 1000;

/** SES adds a domain to its id in the Message-ID, and SendGrid a dot and more in its events. */
function messageIdsIn(text: string): string[] {
  return [...new Set([text, text.split("@")[0], text.split(".")[0]])].filter((id) => id !== undefined);
}

/** A batch's key is not stored with its sends, but the answer that it got names them. */
const batchAnswerSchema = z.object({ data: z.array(z.object({ id: z.string().default("") })) });

async function findNotifications(ctx: Ctx, keys: string[], text: string): Promise<number[]> {
  const inBatch = (await readAnswers(ctx, keys)).flatMap(
    (answer) => batchAnswerSchema.safeParse(answer).data?.data.map(({ id }) => id) ?? [],
  );
  const ids = [/\bntf_\w+/.exec(text.toLowerCase())?.[0] ?? "", ...inBatch].flatMap(
    (id) => parseNotificationId(id) ?? [],
  );
  const traceId = /^(?:[\da-f]{2}-)?([\da-f]{32})(?:-[\da-f]{16}-[\da-f]{2})?$/.exec(text.toLowerCase())?.[1];
  const rows = await ctx.db.query<{ id: number }>(sql`
    (select id from belfry.notifications where trace_id = ${traceId ?? null} limit ${maxNotifications})
    union (
      select id from belfry.notifications
      where idempotency_key = any(${keys}) limit ${maxNotifications})
    union select id from belfry.notifications where id = any(${ids}::bigint[])
    order by id desc limit ${maxNotifications}`);
  return rows.map(({ id }) => id);
}

/** Parts of names and addresses are tried only when nothing matches whole. A `maxWhole` of null finds all who do. */
export async function match(
  ctx: Ctx,
  typed: string,
  maxPeople: number,
  maxWhole: number | null = maxPeople,
): Promise<Matches> {
  const { db } = ctx;
  const text = bare(typed) || typed;
  const { defaultCountry } = await readSettings(db);
  const emails = emailsIn(typed);
  const number = numberIn(text);
  const phone = normalizePhone(number ?? text, defaultCountry);
  const addresses = phone ? [...emails, phone] : emails;
  const phoneEnding = number && endingOf(number);
  const ids = [...new Set([typed, text, unlabelled(text)])];
  // A delivery's id is also inside its Message-ID and its address in the console.
  const ownKey = parseDeliveryId(/\bdlv_[\da-z]+_[\da-z]+/.exec(text.toLowerCase())?.[0] ?? "");

  const [exact, others, notificationIds, byMessageId, copies] = await Promise.all([
    db.query<{ id: number }>(sql`
      select id from belfry.recipients
      where external_id = any(${ids}) or id = ${rowOfOwnId(unlabelled(text)) ?? null} or email = any(${emails}::text[]) or phone = ${phone ?? null}
      order by guest, id + 0 desc limit ${maxWhole}`),
    findByOtherAddress(db, addresses, phoneEnding, maxPeople),
    findNotifications(ctx, ids, text),
    findByMessageId(db, messageIdsIn(text)),
    Promise.all(emails.map((email) => findCopiedTo(db, email, maxWhole ?? maxNotifications))),
  ]);
  const copiedIn = [...new Set(copies.flat())].toSorted((one, other) => other - one);
  const deliveries = ownKey ? [ownKey] : byMessageId;
  const isSettled = exact.length + notificationIds.length + deliveries.length + copiedIn.length > 0;
  const part = emails[0] ?? number ?? unlabelled(text);
  const partial = isSettled ? [] : await findRecipients(ctx, { q: part, state: "any" }, maxPeople);

  const people = new Map<number, MatchKind>(exact.map(({ id }) => [id, "exact"]));
  for (const { id, redirected } of others)
    if (!people.has(id)) people.set(id, redirected ? "redirected_address" : "former_address");
  for (const { id } of partial) if (!people.has(id)) people.set(id, "partial");
  const commonPart = partial.length === maxPeople ? part : undefined;
  const names = [...new Set([...ids, ...addresses])];
  return { names, emails, phone, phoneEnding, people, copiedIn, commonPart, notificationIds, deliveries };
}

import { getCountries, getCountryCallingCode } from "libphonenumber-js";
import { z } from "zod";
import { readTimeWords } from "../deliveries/explain.ts";
import { conditionsMatching } from "../deliveries/filter.ts";
import { formatNotificationId } from "#server/channels/messages/ids.ts";
import { findDeliveries } from "../deliveries/scan.ts";
import { readDeliveries } from "#server/ledger/deliveries/views.ts";
import { explainedNotificationSchema, readExplained } from "../deliveries/notifications.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { readSuppressionsOf, suppressionSchema } from "#server/audience/consent/suppression-list.ts";
import {
  presentRecipient,
  recipientColumns,
  type RecipientRow,
} from "#server/audience/recipients/recipients.ts";
import { match, type Matches, matchKinds } from "../look-up/match.ts";
import { findNearMatches } from "../look-up/near-matches.ts";
import { readRefusedCalls, refusalsMatching, refusedCallSchema } from "./refused-calls.ts";
import { findUndispatched } from "./undispatched.ts";
import { explainAll, explainedDeliverySchema } from "./verdict.ts";
import { pastedTextSchema } from "../look-up/pasted-text.ts";
import { type Recipient, recipientSchema } from "#server/audience/people/fields.ts";

const shown = 8;

const foundSchema = recipientSchema.extend({ match: z.enum(matchKinds) });

/** In the order of `ids`. */
async function readPeople(db: Queryable, ids: number[]): Promise<Map<number, Recipient>> {
  const rows = await db.query<RecipientRow>(sql`
    select ${recipientColumns} from belfry.recipients r where id = any(${ids}::bigint[])
    order by array_position(${ids}::bigint[], id)`);
  return new Map(rows.map((row) => [row.id, presentRecipient(row)]));
}

const callingCodes = [...new Set(getCountries().map((country) => getCountryCallingCode(country)))];

/** What the typed number may be in E.164. Without its country, it may be in any. */
function possibleNumbers({ phone, phoneEnding }: Matches): string[] {
  if (phone) return [phone];
  return phoneEnding ? ["", ...callingCodes].map((code) => `+${code}${phoneEnding}`) : [];
}

/** The one search box. Of each kind it gives the best or newest few. */
export const search = operation({
  permission: "read",
  input: z.strictObject({
    q: pastedTextSchema
      .min(1)
      .describe(
        "An email address, phone number or name; the id of a recipient, notification, delivery, trace, request or provider's message; or an idempotency key.",
      ),
  }),
  output: z.object({
    recipients: z.array(foundSchema),
    deliveries: z.array(explainedDeliverySchema),
    notifications: z
      .array(explainedNotificationSchema)
      .describe("Those that the text names, and its recipients' that have no delivery."),
    refusedCalls: z.array(refusedCallSchema),
    copiedIn: z.array(z.string()).describe("The newest notifications that have the address in cc or bcc."),
    suppressions: z.array(suppressionSchema).describe("Those of the address or number."),
    nearMatches: z
      .array(recipientSchema)
      .describe("People whose address or number is a slip away from it. Their messages are not included."),
    more: z.object({ recipients: z.boolean(), deliveries: z.boolean(), refusedCalls: z.boolean() }),
  }),
  async run(ctx, { q }) {
    const { db } = ctx;
    const [matches, at] = await Promise.all([match(ctx, q, shown + 1), readTimeWords(ctx)]);
    const { people, notificationIds, copiedIn, emails, phone } = matches;
    const isKnown = [...people.values()].some((kind) => kind !== "partial");
    const waiting = people.size > 0 ? await findUndispatched(ctx, [...people.keys()], undefined, shown) : [];
    const [recipients, found, notifications, refusedCalls, suppressions, near] = await Promise.all([
      readPeople(db, [...people.keys()]),
      conditionsMatching(db, matches).then((conditions) => findDeliveries(db, conditions, { limit: shown })),
      readExplained(ctx, [...notificationIds, ...copiedIn, ...waiting].slice(0, shown), at),
      readRefusedCalls(db, refusalsMatching(matches), shown + 1),
      readSuppressionsOf(db, [...emails, ...possibleNumbers(matches)]),
      findNearMatches(ctx, { email: emails[0], phone, isKnown }, shown),
    ]);
    const otherIds = near.filter((id) => !people.has(id));
    return {
      recipients: [...people]
        .flatMap(([id, kind]) => {
          const person = recipients.get(id);
          return person ? { ...person, match: kind } : [];
        })
        .slice(0, shown),
      copiedIn: copiedIn.map(formatNotificationId),
      suppressions,
      nearMatches: [...(await readPeople(db, otherIds)).values()],
      deliveries: await explainAll(ctx, await readDeliveries(db, found.keys), at),
      notifications,
      refusedCalls: refusedCalls.slice(0, shown),
      more: {
        recipients: recipients.size > shown,
        deliveries: found.next !== undefined,
        refusedCalls: refusedCalls.length > shown,
      },
    };
  },
});

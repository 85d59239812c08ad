import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError, invalidField } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import {
  directionOf,
  nameOf,
  pageFields,
  pageOf,
  sortField,
  toPage,
} from "#server/platform/db/pagination.ts";
import { answerOf, createOnlySchema, noOutput, timestampSchema } from "#server/platform/text/schemas.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { containing, join, only, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { consentSources, suppressionReasons } from "./consent.ts";
import { normalizeEmail, normalizePhone, phoneDigits } from "#server/channels/messages/addresses.ts";
import { recipientIdSchema, requireRecipientId } from "../people/identity.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { sourceOf } from "./history.ts";
import { lift, suppress } from "./suppressions.ts";
import { csvOfPages } from "#server/workspace/access/list-export.ts";

const reasonSchema = z.enum(suppressionReasons);

export const suppressionSchema = z.object({
  channel: channelSchema,
  address: z.string(),
  reason: reasonSchema,
  detail: z.string().nullable(),
  source: z.enum(consentSources),
  createdAt: timestampSchema,
});
export type Suppression = z.output<typeof suppressionSchema>;

const target = z.strictObject({
  address: z.string().max(500).describe("An email address or a phone number. In a URL, write + as %2B."),
  /** It follows from the address. */
  channel: z.enum(["email", "sms"]).optional(),
  reason: reasonSchema.optional(),
});

const search = target.partial().extend({
  /** Any part of an address. */
  q: z.string().trim().max(500).optional(),
  recipient: recipientIdSchema.optional(),
  sort: sortField(["createdAt", "address"], "-createdAt"),
});

type Search = z.output<typeof search>;

async function readSuppressions(db: Queryable, rest: Sql): Promise<Suppression[]> {
  const rows = await db.query<Suppression>(sql`select * from belfry.suppressions ${rest}`);
  return rows.map((row) => answerOf(suppressionSchema, row));
}

export function readSuppressionsOf(db: Queryable, addresses: string[]): Promise<Suppression[]> {
  return readSuppressions(db, sql`where address = any(${addresses}::text[]) order by address, reason`);
}

async function readAddress(
  db: Queryable,
  given: z.output<typeof target>,
): Promise<{ address: string; channel: "email" | "sms" }> {
  const { defaultCountry } = await readSettings(db);
  const address = normalizeEmail(given.address) ?? normalizePhone(given.address, defaultCountry);
  if (!address) {
    throw invalidField("address", "Use an email address, or a phone number with its country code.");
  }
  const channel = address.includes("@") ? "email" : "sms";
  if (given.channel && given.channel !== channel) {
    throw invalidField("channel", `This address belongs to the channel ${channel}.`);
  }
  return { address, channel };
}

async function matching(db: Queryable, { address, q, recipient, channel, reason }: Search): Promise<Sql> {
  const conditions = [sql`true`];
  if (address !== undefined) conditions.push(sql`address = ${(await readAddress(db, { address })).address}`);
  if (q) {
    // A number may be typed with spaces, and with a national 0 that the stored form lacks.
    const part = /^[\d\s()+.-]+$/.test(q) ? phoneDigits(q).replace(/^0+(?=\d)/, "") || q : normalizeEmail(q);
    conditions.push(sql`address like any(${[q.toLowerCase(), part ?? q].map(containing)}::text[])`);
  }
  if (recipient) {
    const id = await requireRecipientId(db, recipient);
    conditions.push(
      sql`address in (select unnest(array[email, phone]) from belfry.recipients where id = ${id})`,
    );
  }
  if (channel) conditions.push(sql`channel = ${channel}`);
  if (reason) conditions.push(sql`reason = ${reason}`);
  return join(conditions, " and ");
}

const positionSchema = z.tuple([timestampSchema, z.string(), reasonSchema]);
type Position = z.output<typeof positionSchema>;

const positionOf = ({ createdAt, address, reason }: Suppression): Position => [createdAt, address, reason];

function readPage(
  db: Queryable,
  condition: Sql,
  sort: Search["sort"],
  limit: number,
  last?: Position | null,
): Promise<Suppression[]> {
  const { order, after } = directionOf(sort);
  // An index starts with each: the time, and the address.
  const first = nameOf(sort) === "address" ? 1 : 0;
  const columns = [sql`created_at`, sql`address`, sql`reason`].slice(first);
  const ahead = last ? sql`(${join(columns)}) ${after} (${join(last.slice(first))})` : sql`true`;
  const ordered = join(columns.map((column) => sql`${column} ${order}`));
  return readSuppressions(db, sql`where ${condition} and ${ahead} order by ${ordered} limit ${limit}`);
}

export const listSuppressions = operation({
  permission: "read",
  input: search.extend(pageFields(positionSchema)),
  output: pageOf(suppressionSchema),
  async run({ db }, { limit, cursor, ...wanted }) {
    const rows = await readPage(db, await matching(db, wanted), wanted.sort, limit + 1, cursor);
    return toPage(rows, limit, (row) => row, positionOf);
  },
});

const suppressionAudit = {
  subject: ({ address }: { address: string }) => address,
  async state(ctx: Ctx, given: string) {
    const { address } = await readAddress(ctx.db, { address: given });
    return { reasons: (await readSuppressionsOf(ctx.db, [address])).map(({ reason }) => reason) };
  },
  person: async (ctx: Ctx, given: string) => ({
    address: (await readAddress(ctx.db, { address: given })).address,
  }),
};

/** Adding one that is already there changes nothing, and returns it unless `createOnly` is set. */
export const addSuppression = operation({
  permission: "recipients:write",
  input: target.extend({
    reason: reasonSchema.default("manual"),
    detail: z.string().trim().max(500).optional(),
    createOnly: createOnlySchema,
  }),
  output: suppressionSchema,
  audit: { action: "suppression.added", ...suppressionAudit },
  run: (ctx, input) =>
    ctx.db.transaction(async (tx) => {
      const { address, channel } = await readAddress(tx, input);
      const { reason, detail } = input;
      if (reason === "sms_stop" && channel !== "sms")
        throw invalidField("reason", "This needs a phone number.");
      const suppression = { address, channel, reason, detail: detail || undefined };
      const added = await suppress(ctx, tx, [suppression], sourceOf(ctx.actor));
      const row = only(await readSuppressions(tx, sql`where address = ${address} and reason = ${reason}`));
      if (added === 0 && input.createOnly) {
        const message = `This address is suppressed already${row.detail ? `, with the note “${row.detail}”` : ""}. Nothing was changed.`;
        throw new BelfryError("conflict", message, [{ field: "address", message }]);
      }
      return row;
    }),
});

/** Without a reason, it lifts every suppression of the address. */
export const liftSuppression = operation({
  permission: "recipients:write",
  input: target,
  output: noOutput,
  audit: { action: "suppression.lifted", ...suppressionAudit },
  run: (ctx, input) =>
    ctx.db.transaction(async (tx) => {
      const { address } = await readAddress(tx, input);
      if ((await lift(ctx, tx, { address, reason: input.reason }, sourceOf(ctx.actor))) === 0) {
        throw new BelfryError("not_found", "That address has no such suppression.");
      }
    }),
});

const pageSize = 1000;
const csvColumns = ["address", "channel", "reason", "detail", "source", "createdAt"] as const;

export const exportSuppressions = operation({
  permission: "read",
  input: search,
  output: z.instanceof(Response),
  audit: { action: "suppressions.exported", details: ({ channel, reason }) => ({ channel, reason }) },
  async run({ db }, wanted) {
    const condition = await matching(db, wanted);
    return csvOfPages("suppressions.csv", csvColumns, async (cursor?: Position) => {
      const data = await readPage(db, condition, wanted.sort, pageSize, cursor);
      const last = data[pageSize - 1];
      return { data, next: last && positionOf(last) };
    });
  },
});

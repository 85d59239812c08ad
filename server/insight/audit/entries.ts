import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { directionOf, pageFields, pageOf, sortField, toCursor } from "#server/platform/db/pagination.ts";
import {
  answerOf,
  instantSchema,
  noInput,
  type RowOf,
  timestampSchema,
} from "#server/platform/text/schemas.ts";
import { allOf, containing, join, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { findRecipientId, recipientIdSchema } from "#server/audience/people/identity.ts";
import { type CsvColumn, csvOfPages } from "#server/workspace/access/list-export.ts";

const viaSchema = z.enum(["console", "api", "cli"]);
const text = z.string().trim().max(300).optional();

const filterSchema = z.strictObject({
  id: z.coerce.number<number | string>().int().optional(),
  q: text.describe("Words that must all appear somewhere in the entry."),
  actor: text.describe("A team member's email address, or a key's name."),
  via: viaSchema.optional(),
  action: text.describe("Such as `provider.saved`, or `provider` for all of its actions."),
  subject: text.describe("The key or id of what was changed."),
  recipient: recipientIdSchema.optional(),
  from: instantSchema.optional(),
  to: instantSchema.optional(),
  sort: sortField(["at"], "-at"),
});

const entrySchema = z.object({
  id: z.number(),
  at: timestampSchema,
  actor: z.string(),
  via: viaSchema,
  clientAddress: z.string().nullable(),
  action: z.string(),
  subject: z.string().nullable(),
  changes: z.array(z.object({ field: z.string(), before: z.unknown(), after: z.unknown() })),
  details: z.record(z.string(), z.unknown()),
  confirmed: z
    .boolean()
    .describe("False if Belfry stopped or failed before it could say how the change ended."),
});
type Entry = z.output<typeof entrySchema>;
type Filter = z.output<typeof filterSchema>;
type Position = [at: string, id: number];

const entries = sql`(
  select l.id, l.at, l.actor, l.via, l.client_address, l.action, coalesce(p.subject, l.subject) as subject,
    coalesce(p.changes, l.changes) as changes, coalesce(p.details, l.details) as details, l.confirmed
  from belfry.audit_log l
  left join lateral (select * from belfry.audit_personal where entry_id = l.id offset 0) p on true) entries`;

async function matching(db: Queryable, filter: Filter): Promise<Sql> {
  const { id, q, actor, via, action, subject, recipient } = filter;
  const words = q && q.split(/\s+/).map(containing);
  const row = (recipient && (await findRecipientId(db, recipient))) ?? null;
  return allOf(
    id !== undefined && sql`id = ${id}`,
    words &&
      sql`concat_ws(' ', actor, client_address, action, subject, changes, details) ilike all(${words}::text[])`,
    actor && sql`lower(actor) = lower(${actor})`,
    via && sql`via = ${via}`,
    action && sql`lower(${action}) in (action, split_part(action, '.', 1))`,
    subject && sql`subject = ${subject}`,
    recipient &&
      sql`id in (
        select entry_id from belfry.audit_personal where recipient_id = ${row}
          or address = any(array(select unnest(array[email, phone]) from belfry.recipients where id = ${row})))`,
  );
}

const usualEffort = { rowsPerStep: 2000, budgetMs: 100 };

/** No index holds an entry's text, so the log is read in steps, and when time is up the page ends early. */
export async function findEntries(
  db: Queryable,
  filter: Filter,
  limit: number,
  cursor?: Position,
  { rowsPerStep, budgetMs } = usualEffort,
): Promise<{ data: Entry[]; next?: Position }> {
  const deadline = performance.now() + budgetMs;
  const condition = await matching(db, filter);
  const { id, recipient, q, subject, from, to } = filter;
  const { order, after, upTo } = directionOf(filter.sort);
  const inOrder = sql`order by at ${order}, id ${order}`;
  const isIndexed = id !== undefined || recipient !== undefined;
  // Other filters need neither the entry's JSON nor its personal part.
  const step = q || subject ? rowsPerStep : 10 * rowsPerStep;
  const found: Entry[] = [];
  let next = cursor;
  do {
    const ahead = allOf(
      from && sql`at >= ${from}`,
      to && sql`at < ${to}`,
      next && sql`(at, id) ${after} (${join(next)})`,
    );
    const [end] = isIndexed
      ? []
      : await db.query<{ at: Date; id: number }>(sql`
          select at, id from belfry.audit_log where ${ahead} ${inOrder} offset ${step - 1} limit 1`);
    next = end && [end.at.toISOString(), end.id];
    const rows = await db.query<RowOf<Entry>>(sql`
      select * from ${entries} where ${ahead} and ${next ? sql`(at, id) ${upTo} (${join(next)})` : sql`true`}
        and ${condition} ${inOrder} limit ${limit + 1 - found.length}`);
    found.push(...rows.map((row) => answerOf(entrySchema, row)));
    const last = found.length > limit && found[limit - 1];
    if (last) return { data: found.slice(0, limit), next: [last.at, last.id] };
  } while (next && performance.now() < deadline);
  return { data: found, next };
}

export const listAuditEntries = operation({
  permission: "audit:read",
  input: filterSchema.extend(pageFields(z.tuple([timestampSchema, z.int()]))),
  output: pageOf(entrySchema),
  async run({ db }, { limit, cursor, ...filter }) {
    const { data, next } = await findEntries(db, filter, limit, cursor ?? undefined);
    return { data, nextCursor: next ? toCursor(next) : null };
  },
});

/** What the console's filters offer. */
export const listAuditChoices = operation({
  permission: "audit:read",
  input: noInput,
  output: z.object({ actors: z.array(z.string()), actions: z.array(z.string()) }),
  run: ({ db }) =>
    db.one<{ actors: string[]; actions: string[] }>(sql`
      select coalesce(array_agg(distinct actor), '{}') as actors, coalesce(array_agg(distinct action), '{}') as actions
      from (select actor, action from belfry.audit_log order by id desc limit 50000) recent`),
});

const pageSize = 500;
const columns: CsvColumn<Entry>[] = [
  ...(["at", "actor", "via", "clientAddress", "action", "subject", "confirmed"] as const),
  ["changes", ({ changes }) => JSON.stringify(changes)],
  ["details", ({ details }) => JSON.stringify(details)],
];

export const exportAuditEntries = operation({
  permission: "audit:read",
  input: filterSchema,
  output: z.instanceof(Response),
  audit: { action: "audit_log.exported", details: ({ from, to }) => ({ from, to }) },
  run: async ({ db }, filter) =>
    csvOfPages("audit-log.csv", columns, (cursor?: Position) => findEntries(db, filter, pageSize, cursor)),
});

import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { invalidField } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import {
  descending,
  directionOf,
  pageFields,
  pageOf,
  sortField,
  toPage,
} from "#server/platform/db/pagination.ts";
import { answerOf, keySchema } from "#server/platform/text/schemas.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { empty, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { type SuppressionReason, suppressionReasons } from "../consent/consent.ts";
import type { Channel } from "#server/channels/registry.ts";
import { hasLeftMarketing } from "../consent/leave.ts";
import { audienceCondition } from "../segments/audience.ts";
import { normalizePhone } from "#server/channels/messages/addresses.ts";
import { publicRecipientId, rowOfOwnId } from "../people/identity.ts";
import { getList, requireList } from "./lists.ts";
import { countEveryone } from "../people/locale-counts.ts";
import { type MembershipState, membershipStates, membershipStateSchema } from "./memberships.ts";
import { recipientColumns, type RecipientRow } from "./recipients.ts";
import { blocksHolding, inBlock, needlesFor, recipientHolds } from "../people/search-index.ts";
import { recipientSchema } from "../people/fields.ts";

export const filterFields = {
  /** Any part of an address, name, phone number or id. */
  q: z.string().trim().max(300).optional(),
  list: keySchema.optional(),
  segment: keySchema.optional(),
  /** Which of the list's members. `emailable` is the subscribers whom marketing email may go to. */
  state: z.enum([...membershipStates, "emailable", "any"]).default("subscribed"),
};
export type Filter = z.output<z.ZodObject<typeof filterFields>>;

/** Only the order of ids has an index. */
export const recipientSort = sortField(["createdAt"], "-createdAt");

/** A filter, as pieces of a statement about `belfry.recipients r` and its membership `m`. */
interface Search {
  needles: string[];
  /** The query is the whole of an id or an address, perhaps in a spelling that their text does not hold. */
  exact: Sql;
  tables: Sql;
  condition: Sql;
  /** The column whose index gives the order. */
  id: Sql;
  membership: Sql;
}

/** A campaign's own category, a pause or a cap may still leave out some of these. */
const takesMarketingEmail = sql`
  r.email is not null and not r.guest and not ${hasLeftMarketing}
  and not exists (select from belfry.suppressions s where s.address = r.email and s.channel = 'email')
  and (r.preferences is null or r.preferences #> '{channels,email}' is distinct from 'false' and exists (
    select from belfry.categories c
    where c.kind = 'marketing'
      and coalesce(r.preferences #> array['categories', c.key, 'email'] = 'true', not c.opt_in)))`;

function inState(state: Filter["state"]): Sql {
  if (state === "any") return empty;
  return state === "emailable"
    ? sql`and m.state = 'subscribed' and ${takesMarketingEmail}`
    : sql`and m.state = ${state}`;
}

const everyone = { tables: sql`belfry.recipients r`, id: sql`r.id`, membership: sql`null` };
const listMembers = {
  tables: sql`belfry.list_members m join belfry.recipients r on r.id = m.recipient_id`,
  id: sql`m.recipient_id`,
  membership: sql`m.state`,
};

async function prepare(ctx: Ctx, { q, list, state, segment }: Filter): Promise<Search> {
  const needles = q ? needlesFor(q) : [];
  const exact = q
    ? sql`(r.external_id = ${q} or r.id = ${rowOfOwnId(q) ?? null}
        or r.email = ${needles[0]} or r.phone = ${normalizePhone(q) ?? null})`
    : sql`false`;
  // Ignoring it would turn "delete the unsubscribed" into "delete everyone".
  if (list === undefined && state !== "subscribed" && state !== "any")
    throw invalidField("state", "This is a state on a list. Give `list` too.");
  // Guests are no part of the audience, but can be looked up.
  let condition = q ? sql`true` : sql`not r.guest`;
  if (list !== undefined)
    condition = sql`m.list_id = ${(await requireList(ctx.db, list)).id} ${inState(state)}`;
  if (segment !== undefined)
    condition = sql`${condition} and ${await audienceCondition(ctx, ctx.db, { segment })}`;
  return { needles, exact, condition, ...(list === undefined ? everyone : listMembers) };
}

/** The `id` and `membership` of everyone who matches and comes after `lastId`. */
function matching(search: Search, direction = descending, lastId?: number): Sql {
  const { needles, exact, tables, condition, id, membership } = search;
  const { descends, order, after } = direction;
  const fromId = lastId ?? (descends ? Number.MAX_SAFE_INTEGER : 0);
  const people = sql`
    select r.id, ${membership} as membership from ${tables} where ${condition} and ${id} ${after} ${fromId}`;
  if (needles.length === 0) return sql`${people} order by ${id} ${order}`;
  // `offset 0` keeps this a loop over blocks, which stops as soon as a page is full.
  return sql`
    select found.* from (${blocksHolding(needles, exact, fromId, direction)}) b,
      lateral (${people} and ${inBlock} and (${recipientHolds(needles)} or ${exact}) offset 0) found
    order by b.block ${order}, found.id ${order}`;
}

export interface FoundRow extends RecipientRow {
  membership: MembershipState | null;
  leftMarketing: boolean;
  suppressions: { channel: Channel; reason: SuppressionReason }[];
}

function readFound(db: Queryable, found: Sql, { order } = descending): Promise<FoundRow[]> {
  return db.query<FoundRow>(sql`
    select ${recipientColumns}, found.membership, ${hasLeftMarketing} as left_marketing,
      array(
        select json_build_object('channel', channel, 'reason', reason) from belfry.suppressions
        where address in (r.email, r.phone)
      ) as suppressions
    from (${found}) found join belfry.recipients r using (id) order by r.id ${order}`);
}

/** One page of a filter's people. */
export async function findRecipients(
  ctx: Ctx,
  filter: Filter,
  limit: number,
  lastId?: number,
  direction = descending,
): Promise<FoundRow[]> {
  const found = matching(await prepare(ctx, filter), direction, lastId);
  return readFound(ctx.db, sql`${found} limit ${limit}`, direction);
}

/** Those whose whole id or address is the query. There may be thousands of longer ids that start with it. */
async function findExact(ctx: Ctx, filter: Filter, limit: number): Promise<FoundRow[]> {
  if (!filter.q) return [];
  const { exact, tables, condition, membership } = await prepare(ctx, filter);
  const found = sql`select r.id, ${membership} as membership from ${tables} where ${condition} and ${exact}`;
  return readFound(ctx.db, sql`${found} limit ${limit}`);
}

const maxExact = 20;

const foundSchema = recipientSchema.extend({
  /** Their state on the list that was asked for. */
  membership: membershipStateSchema.nullable(),
  leftMarketing: z.boolean(),
  suppressions: z.array(z.object({ channel: channelSchema, reason: z.enum(suppressionReasons) })),
});

function present(row: FoundRow): z.output<typeof foundSchema> {
  return answerOf(foundSchema, { ...row, id: publicRecipientId(row) });
}

/** Exact matches lead the first page. The cursor names them, so that later pages leave them out. */
export const listRecipients = operation({
  permission: "read",
  input: z.strictObject({
    ...filterFields,
    sort: recipientSort,
    ...pageFields(z.object({ lastId: z.int().optional(), shown: z.array(z.int()).max(maxExact) })),
  }),
  output: pageOf(foundSchema),
  async run(ctx, { sort, limit, cursor, ...filter }) {
    const exact = cursor ? [] : await findExact(ctx, filter, Math.min(limit, maxExact));
    const shown = cursor?.shown ?? exact.map((row) => row.id);
    const wanted = limit + 1 + shown.length;
    const found = await findRecipients(ctx, filter, wanted, cursor?.lastId, directionOf(sort));
    const rows = [...exact, ...found.filter((row) => !shown.includes(row.id))];
    return toPage(rows, limit, present, (last) => ({
      lastId: shown.includes(last.id) ? undefined : last.id,
      shown,
    }));
  },
});

export const countRecipients = operation({
  permission: "read",
  input: z.strictObject(filterFields),
  output: z.object({ count: z.number() }),
  async run(ctx, filter) {
    if (filter.list !== undefined && !filter.q && !filter.segment && filter.state !== "emailable") {
      const { counts } = await getList(ctx, { key: filter.list });
      const all = counts.pending + counts.subscribed + counts.unsubscribed;
      return { count: filter.state === "any" ? all : counts[filter.state] };
    }
    const search = await prepare(ctx, filter);
    if (!filter.q && !filter.segment && filter.list === undefined)
      return { count: await countEveryone(ctx.db) };
    return ctx.db.one<{ count: number }>(sql`select count(*) from (${matching(search)}) found`);
  },
});

import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { sql } from "#server/platform/db/sql.ts";
import { membershipStateSchema } from "#server/audience/recipients/memberships.ts";
import { describeFilter, type Names } from "#server/audience/segments/describe.ts";
import {
  attributeName,
  type Condition,
  type Filter,
  listsIn,
  membersOf,
} from "#server/audience/segments/filter.ts";
import { testPerson } from "#server/audience/segments/compile.ts";
import type { Recipient } from "#server/audience/people/fields.ts";
import { type Audience, type Part, partsOf } from "#server/audience/segments/parts.ts";

export const audienceTestSchema = z.object({
  role: z.enum(["include", "exclude"]),
  kind: z.enum(["list", "segment"]),
  key: z.string(),
  name: z.string(),
  matches: z.boolean().describe("Whether they are in this list or segment now."),
  membership: membershipStateSchema.nullable().describe("On a list."),
  since: timestampSchema.nullable().describe("When that membership last changed."),
  conditions: z
    .array(z.object({ text: z.string(), theirValue: z.string().nullable() }))
    .describe("Of a segment: those that they fail or, if they are in it, those that they meet."),
});
export type AudienceTest = z.output<typeof audienceTestSchema>;

/** A recipient as the API shows them, with the id of their row. */
export type StoredRecipient = Recipient & { rowId: number };

function theirValue(person: StoredRecipient, { field }: Condition): string | null {
  const name = attributeName(field);
  const columns = ["id", "email", "phone", "name", "locale", "timeZone", "createdAt"] as const;
  const column = columns.find((one) => one === field);
  if (name === undefined && column === undefined) return null;
  const nested = name
    ?.split(".")
    .reduce<unknown>((value, key) => (isRecord(value) ? value[key] : undefined), person.attributes);
  const value = column ? person[column] : (person.attributes[name ?? ""] ?? nested);
  if (value === undefined || value === null || value === "") return "empty";
  return (typeof value === "string" ? value : JSON.stringify(value)).slice(0, 100);
}

type Finding = Omit<AudienceTest, "role">;
const blank = { matches: false, membership: null, since: null, conditions: [] };

async function testList(ctx: Ctx, person: StoredRecipient, key: string): Promise<Finding> {
  type Row = { name: string; state: Finding["membership"]; changedAt: Date | null };
  const [row] = await ctx.db.query<Row>(sql`
    select l.name, m.state, m.changed_at from belfry.lists l
    left join belfry.list_members m on m.list_id = l.id and m.recipient_id = ${person.rowId} where l.key = ${key}`);
  const { name = key, state = null, changedAt } = row ?? {};
  const since = changedAt?.toISOString() ?? null;
  return { ...blank, kind: "list", key, name, matches: state === "subscribed", membership: state, since };
}

async function testSegment(ctx: Ctx, person: StoredRecipient, key: string): Promise<Finding> {
  const [segment] = await ctx.db.query<{ name: string; filter: Filter } & Names>(sql`
    select name, filter, array(select json_build_object('key', key, 'name', name) from belfry.lists) as lists,
      array(select json_build_object('id', id, 'name', name) from belfry.campaigns where series_id is null) as campaigns
    from belfry.segments where key = ${key}`);
  const finding = { ...blank, kind: "segment" as const, key, name: segment?.name ?? key };
  // A finished campaign may name a segment, or a segment a list, that has been deleted since.
  const known = new Set(segment?.lists.map((list) => list.key));
  if (!segment || listsIn(segment.filter).some((list) => !known.has(list))) return finding;

  // Each condition is run as the campaign would, to find those that settle the filter.
  const { meets } = await testPerson(ctx, person.rowId, segment.filter);
  const matches = meets(segment.filter);
  const deciding = (part: Filter): Condition[] => {
    if (meets(part) !== matches) return [];
    return "field" in part ? [part] : membersOf(part).flatMap(deciding);
  };
  const conditions = deciding(segment.filter).map((condition) => ({
    text: describeFilter(condition, segment),
    theirValue: theirValue(person, condition),
  }));
  return { ...finding, matches, conditions };
}

/** How one person stands now with each list and segment of an audience. */
export function testAudience(ctx: Ctx, person: StoredRecipient, audience: Audience): Promise<AudienceTest[]> {
  const test = (part: Part): Promise<Finding> =>
    "list" in part ? testList(ctx, person, part.list) : testSegment(ctx, person, part.segment);
  const parts = partsOf(audience);
  return Promise.all(
    (["include", "exclude"] as const).flatMap((role) =>
      parts[role].map(async (part) => ({ role, ...(await test(part)) })),
    ),
  );
}

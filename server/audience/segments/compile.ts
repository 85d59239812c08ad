import { DateTime } from "luxon";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { notFound } from "#server/platform/base/errors.ts";
import { normalizeLocale, normalizeTimeZone } from "#server/platform/text/locale.ts";
import { join, type Queryable, raw, type Sql, sql } from "#server/platform/db/sql.ts";
import { hasLeftMarketing, hasLeftMarketingByHash } from "../consent/leave.ts";
import { normalizeEmail, normalizePhone } from "#server/channels/messages/addresses.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { attributeCondition, readStyles, type Styles } from "./attributes.ts";
import {
  attributeName,
  type BuiltInField,
  type Condition,
  conditionsOf,
  type Filter,
  listsIn,
  membersOf,
  opposites,
} from "./filter.ts";
import { periodOf, within } from "./dates.ts";
import { inCopyOfSet, inSet, setOf } from "./sets.ts";
import { hasPart, isOneOf } from "./values.ts";

/** Everything besides the filter that its meaning depends on. */
export interface Surroundings {
  settings: Settings;
  /** In the workspace's zone. */
  now: DateTime;
  styles: Styles;
  /** By the condition's JSON. Only for a statement that will test everyone. */
  copiedSets?: Map<string, Sql>;
}

/** A missing list would quietly exclude nobody, so it is an error. */
export async function requireLists(db: Queryable, filter: Filter): Promise<void> {
  const keys = listsIn(filter);
  if (keys.length === 0) return;
  const [missing] = await db.query<{ key: string }>(
    sql`select unnest(${keys}::text[]) as key except select key from belfry.lists`,
  );
  if (missing) throw notFound("list", missing.key);
}

export async function readSurroundings(ctx: Ctx, db: Queryable, filter: Filter): Promise<Surroundings> {
  await requireLists(db, filter);
  const settings = await readSettings(db);
  return {
    settings,
    now: DateTime.fromJSDate(ctx.clock.now(), { zone: settings.timeZone }),
    styles: await readStyles(db, conditionsOf(filter), settings.defaultLocale),
  };
}

function textCondition(column: Sql, { op, value }: Condition, equals: (texts: string[]) => Sql): Sql {
  if (op === "exists") return sql`${column} <> ''`;
  if (op === "eq" || op === "in") return equals([value].flat().map(String));
  return hasPart(column, op, String(value));
}

/** For a column that is stored in one spelling: the values are brought to that spelling, so indexes apply. */
function spelledCondition(
  column: Sql,
  condition: Condition,
  spell: (text: string) => string | undefined,
): Sql {
  const spelled = (texts: string[]): string[] => texts.map((text) => spell(text) ?? text);
  return textCondition(column, condition, (texts) => sql`${column} = any(${spelled(texts)}::text[])`);
}

/** A language takes in its regions: `fr` matches `fr-CA`. */
function localeIsAmong(texts: string[]): Sql {
  const tags = texts.map((text) => normalizeLocale(text) ?? text);
  const regional = tags.map((tag) => `${tag}-`);
  return sql`(r.locale = any(${tags}::text[]) or r.locale ^@ any(${regional}::text[]))`;
}

function columnCondition(condition: Condition, { settings, now, copiedSets }: Surroundings): Sql {
  switch (condition.field as Exclude<BuiltInField, "list" | "received" | "opened" | "clicked">) {
    case "id":
      return spelledCondition(sql`r.external_id`, condition, (text) => text);
    case "email":
      return spelledCondition(sql`r.email`, condition, normalizeEmail);
    case "phone":
      return spelledCondition(sql`r.phone`, condition, (text) =>
        normalizePhone(text, settings.defaultCountry),
      );
    case "timeZone":
      return spelledCondition(sql`r.time_zone`, condition, normalizeTimeZone);
    case "name":
      return textCondition(sql`r.name`, condition, (texts) => isOneOf(sql`r.name`, texts));
    case "locale":
      return textCondition(sql`r.locale`, condition, localeIsAmong);
    case "createdAt":
      return within(sql`r.created_at`, periodOf(condition, now));
    case "leftMarketing": {
      const hasLeft = copiedSets ? hasLeftMarketingByHash : hasLeftMarketing;
      return condition.value ? hasLeft : sql`not ${hasLeft}`;
    }
  }
}

function positiveOf(condition: Condition): Condition {
  const { op } = condition;
  return op in opposites ? { ...condition, op: opposites[op as keyof typeof opposites] } : condition;
}

/** Prepares `surroundings` for a statement that will test everyone. */
export async function copySets(
  db: Queryable,
  filter: Filter,
  surroundings: Surroundings,
): Promise<Surroundings> {
  const copiedSets = new Map<string, Sql>();
  for (const condition of conditionsOf(filter).map(positiveOf)) {
    const set = setOf(condition, surroundings.now);
    if (set) copiedSets.set(JSON.stringify(condition), await inCopyOfSet(db, set));
  }
  return { ...surroundings, copiedSets };
}

function compileCondition(condition: Condition, surroundings: Surroundings): Sql {
  if (condition.op in opposites) return compileOpposite(positiveOf(condition), surroundings);
  const { now, styles, copiedSets } = surroundings;
  const name = attributeName(condition.field);
  if (name) return attributeCondition(name, condition, now, styles);
  const set = setOf(condition, now);
  if (set) return copiedSets?.get(JSON.stringify(condition)) ?? inSet(set);
  return columnCondition(condition, surroundings);
}

/** Matches exactly the rows that the filter does not, those where it is null included. */
export function compileOpposite(filter: Filter, surroundings: Surroundings): Sql {
  const matched = compileFilter(filter, surroundings);
  // Being in a set is never null, and Postgres can plan a plain `not exists` as a join.
  const isSet = "field" in filter && setOf(positiveOf(filter), surroundings.now) !== undefined;
  return isSet ? sql`not (${matched})` : sql`(${matched}) is not true`;
}

/** A condition on `belfry.recipients r`. Every value is a parameter. */
export function compileFilter(filter: Filter, surroundings: Surroundings): Sql {
  if ("field" in filter) return compileCondition(filter, surroundings);
  const members = membersOf(filter).map((member) => sql`(${compileFilter(member, surroundings)})`);
  const [separator, whenEmpty] = "all" in filter ? [" and ", "true"] : [" or ", "false"];
  return members.length === 0 ? raw(whenEmpty) : join(members, separator);
}

/** Runs each of a filter's conditions on one person. `meets` then takes the filter, or any part of it. */
export async function testPerson(
  ctx: Ctx,
  recipientId: number,
  filter: Filter,
): Promise<{ guest: boolean; meets: (part: Filter) => boolean }> {
  const conditions = conditionsOf(filter);
  const surroundings = await readSurroundings(ctx, ctx.db, filter);
  const tests = conditions.map((condition) => sql`(${compileFilter(condition, surroundings)}) is true`);
  // The last item is there because a filter may have no conditions.
  const { guest, results } = await ctx.db.one<{ guest: boolean; results: boolean[] }>(sql`
    select guest, array[${join([...tests, sql`true`])}] as results
    from belfry.recipients r where id = ${recipientId}`);
  const meets = (part: Filter): boolean => {
    if ("field" in part) return results[conditions.indexOf(part)] === true;
    return "all" in part ? part.all.every(meets) : part.any.some(meets);
  };
  return { guest, meets };
}

import { changesBetween } from "#server/workspace/access/audit-changes.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { inWords } from "#server/platform/text/field-words.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { isSameValue } from "#server/platform/base/three-way.ts";
import { type Part, partsOf } from "#server/audience/segments/audience.ts";
import type { Definition } from "#server/content/definition/definition.ts";
import { publishedVersions } from "./content.ts";
import { type Plan, steeringFields } from "./plan.ts";
import type { Campaign } from "./store.ts";

/** What a campaign would send, and the rules that choose who gets it. */
export interface Proposal {
  plan: Plan;
  versionIds: number[];
  segments: { key: string; filter: unknown }[];
}

export function segmentsOf(db: Queryable, { audience }: Plan): Promise<Proposal["segments"]> {
  return db.query(sql`
    select key, filter from belfry.segments
    where jsonb_path_exists(${JSON.stringify(audience)}::jsonb, '$.**.segment ? (@ == $key)', jsonb_build_object('key', key))
    order by key`);
}

export async function proposalOf(
  ctx: Ctx,
  db: Queryable,
  { plan, content }: Pick<Campaign, "plan" | "content">,
): Promise<Proposal> {
  const versionIds =
    content?.variants.map(({ versionId }) => versionId) ??
    (await publishedVersions(ctx, db, plan)).map(({ id }) => id);
  return { plan, versionIds, segments: await segmentsOf(db, plan) };
}

/** The pace may change even while a campaign is sending. */
export function withoutPace(plan: Plan): Partial<Plan> {
  return Object.fromEntries(Object.entries(plan).filter(([field]) => !(field in steeringFields)));
}

const longestQuote = 120;

function quoted(value: unknown): string {
  if (value === null) return "not set";
  const text = Array.from(typeof value === "string" ? value : [value].flat().map(String).join(", "));
  return `"${text.slice(0, longestQuote).join("")}${text.length > longestQuote ? "…" : ""}"`;
}

function audienceChanges(before: Plan, after: Plan): string[] {
  const [was, is] = [partsOf(before.audience), partsOf(after.audience)];
  const beyond = (parts: Part[], others: Part[], happened: string): string[] =>
    parts
      .filter((part) => !others.some((other) => isSameValue(part, other)))
      .map(
        (part) => `The ${"list" in part ? `list "${part.list}"` : `segment "${part.segment}"`} ${happened}.`,
      );
  return [
    ...beyond(is.include, was.include, "was added to the audience"),
    ...beyond(was.include, is.include, "was taken out of the audience"),
    ...beyond(is.exclude, was.exclude, "was added to the exceptions"),
    ...beyond(was.exclude, is.exclude, "was taken out of the exceptions"),
  ];
}

function planChanges(before: Partial<Plan>, after: Partial<Plan>): string[] {
  return changesBetween({ ...before, audience: null }, { ...after, audience: null }).map((change) => {
    const name = inWords(change.field.replaceAll(".", " "));
    return `${name} was ${quoted(change.before)}, and is ${quoted(change.after)}.`;
  });
}

interface Version {
  id: number;
  key: string;
  number: number;
  definition: Definition;
}

function versionChanges(before: Version, after: Version, withBrand: boolean): string[] {
  const template = `The template "${after.key}"`;
  const changes = changesBetween(before.definition, after.definition);
  if (changes.length === 0) return withBrand ? [`${template} was published again with the same words.`] : [];
  const subjects = changes.filter(({ field }) => field.endsWith(".subject"));
  const sentences = [
    `${template} went from version ${before.number} to ${after.number}.`,
    ...subjects.map((change) => `Its subject was ${quoted(change.before)}, and is ${quoted(change.after)}.`),
  ];
  if (changes.length > subjects.length) sentences.push("Its Versions tab shows each change.");
  return [sentences.join(" ")];
}

/** What counts besides the words, the audience's rules and the schedule. */
export interface Strictness {
  pace: boolean;
  /** A version that only a change of brand or category made. */
  brand: boolean;
}

/** A sentence for each difference. */
export async function proposalChanges(
  db: Queryable,
  before: Proposal,
  after: Proposal,
  { pace, brand }: Strictness,
): Promise<string[]> {
  const unshared = [...before.versionIds, ...after.versionIds].filter(
    (id) => before.versionIds.includes(id) !== after.versionIds.includes(id),
  );
  const versions = await db.query<Version>(sql`
    select v.id, t.key, v.number, v.definition
    from belfry.template_versions v join belfry.templates t on t.id = v.template_id
    where v.id = any(${unshared}::int[]) order by v.id`);
  const republished = versions
    .filter(({ id }) => after.versionIds.includes(id))
    .flatMap((version) => {
      const old = versions.find(({ id, key }) => key === version.key && id !== version.id);
      return old ? versionChanges(old, version, brand) : [];
    });
  const redefined = after.segments.filter(({ key, filter }) =>
    before.segments.some((old) => old.key === key && !isSameValue(old.filter, filter)),
  );
  const counted = pace ? (plan: Plan): Plan => plan : withoutPace;
  return [
    ...audienceChanges(before.plan, after.plan),
    ...redefined.map(({ key }) => `The conditions of the segment "${key}" changed.`),
    ...republished,
    ...planChanges(counted(before.plan), counted(after.plan)),
  ];
}

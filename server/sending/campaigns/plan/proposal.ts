import { changesBetween } from "#server/workspace/access/audit-changes.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { isSameValue } from "#server/platform/base/three-way.ts";
import type { Definition } from "#server/content/definition/definition.ts";
import { publishedVersions } from "./content.ts";
import { type Plan, steeringFields } from "./plan.ts";
import type { Campaign } from "./store.ts";
import { type Choice, choiceNames, describeChoice, nounOf, withSpeed } from "./wording.ts";
import { type Part, partsOf } from "#server/audience/segments/parts.ts";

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
  const text = Array.from(typeof value === "string" ? value : JSON.stringify(value));
  return `"${text.slice(0, longestQuote).join("")}${text.length > longestQuote ? "…" : ""}"`;
}

/** A side that is null or undefined was not set. */
function changeOf(what: string, before: unknown, after: unknown): string {
  if (isSameValue(before, after)) return `${what} changed.`;
  if (isSameValue(before, null)) return `${what} was set to ${quoted(after)}.`;
  if (isSameValue(after, null)) return `${what} was ${quoted(before)}, and was removed.`;
  return `${what} was ${quoted(before)}, and is ${quoted(after)}.`;
}

/** Gives 'list "Newsletter"' for a part of either plan's audience. One that is gone has only its key. */
async function partNames(db: Queryable, plans: Plan[]): Promise<(part: Part) => string> {
  const parts = plans.flatMap(({ audience }) => Object.values(partsOf(audience)).flat());
  const keys = parts.flatMap((part) => Object.values(part));
  const named = await db.query<{ kind: string; key: string; name: string }>(sql`
    select 'list' as kind, key, name from belfry.lists where key = any(${keys}::text[])
    union all select 'segment', key, name from belfry.segments where key = any(${keys}::text[])`);
  return (part) => {
    const [kind, key] = "list" in part ? ["list", part.list] : ["segment", part.segment];
    return `${kind} "${named.find((row) => row.kind === kind && row.key === key)?.name ?? key}"`;
  };
}

async function audienceChanges(db: Queryable, before: Proposal, after: Proposal): Promise<string[]> {
  const nameOf = await partNames(db, [before.plan, after.plan]);
  const [was, is] = [partsOf(before.plan.audience), partsOf(after.plan.audience)];
  const beyond = (parts: Part[], others: Part[], happened: string): string[] =>
    parts
      .filter((part) => !others.some((other) => isSameValue(part, other)))
      .map((part) => `The ${nameOf(part)} ${happened}.`);
  const redefined = after.segments.filter(({ key, filter }) =>
    before.segments.some((old) => old.key === key && !isSameValue(old.filter, filter)),
  );
  return [
    ...beyond(is.include, was.include, "was added to the audience"),
    ...beyond(was.include, is.include, "was taken out of the audience"),
    ...beyond(is.exclude, was.exclude, "was added to the exceptions"),
    ...beyond(was.exclude, is.exclude, "was taken out of the exceptions"),
    ...redefined.map(({ key }) => `The conditions of the ${nameOf({ segment: key })} changed.`),
  ];
}

function planChanges(before: Partial<Plan>, after: Partial<Plan>, nameOf: (key: string) => string): string[] {
  const [was, is] = [withSpeed(before), withSpeed(after)];
  const words = (choice: Choice, plan: typeof was): unknown => describeChoice(choice, plan[choice], nameOf);
  const chosen = choiceNames
    .filter((choice) => !isSameValue(was[choice], is[choice]))
    .map((choice) => changeOf(`The ${nounOf(choice)}`, words(choice, was), words(choice, is)));
  const given = changesBetween(before.data ?? {}, after.data ?? {}).map((change) =>
    changeOf(`The variable "${change.field}"`, change.before, change.after),
  );
  return [...chosen, ...given];
}

interface Version {
  id: number;
  key: string;
  number: number;
  definition: Definition;
}

function versionChanges(before: Version, after: Version, withBrand: boolean): string[] {
  const template = `The template "${after.definition.name || after.key}"`;
  const changes = changesBetween(before.definition, after.definition);
  if (changes.length === 0) return withBrand ? [`${template} was published again with the same words.`] : [];
  const subjects = changes.filter(({ field }) => field.endsWith(".subject"));
  const sentences = [
    `${template} went from version ${before.number} to ${after.number}.`,
    ...subjects.map((change) => changeOf("Its subject", change.before, change.after)),
  ];
  if (changes.length > subjects.length) sentences.push("Its Versions tab shows each change.");
  return [sentences.join(" ")];
}

/** A sentence for each difference. With `brand`, a version that only a change of brand or category made counts. */
export async function proposalChanges(
  db: Queryable,
  before: Proposal,
  after: Proposal,
  { pace, brand }: { pace: boolean; brand: boolean },
): Promise<string[]> {
  if (isSameValue(before, after)) return [];
  const versions = await db.query<Version>(sql`
    select v.id, t.key, v.number, v.definition
    from belfry.template_versions v join belfry.templates t on t.id = v.template_id
    where v.id = any(${[...before.versionIds, ...after.versionIds]}::int[]) order by v.id`);
  const republished = versions
    .filter(({ id }) => after.versionIds.includes(id))
    .flatMap((version) => {
      const old = versions.find(({ id, key }) => key === version.key && id !== version.id);
      return old ? versionChanges(old, version, brand) : [];
    });
  const templateName = (key: string): string =>
    versions.findLast((version) => version.key === key)?.definition.name || key;
  const counted = pace ? (plan: Plan): Plan => plan : withoutPace;
  return [
    ...(await audienceChanges(db, before, after)),
    ...republished,
    ...planChanges(counted(before.plan), counted(after.plan), templateName),
  ];
}

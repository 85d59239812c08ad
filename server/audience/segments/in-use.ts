import { BelfryError } from "#server/platform/base/errors.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { type Audience, type Part, partsOf } from "./audience.ts";
import { type Filter, listsIn } from "./filter.ts";

/** The audience's own parts, and the lists that its segments name. */
async function partsBehind(db: Queryable, audience: Audience): Promise<Part[]> {
  const { include, exclude } = partsOf(audience);
  const parts = [...include, ...exclude];
  const keys = parts.flatMap((part) => ("segment" in part ? part.segment : []));
  const segments = await db.query<{ filter: Filter }>(
    sql`select filter from belfry.segments where key = any(${keys}::text[])`,
  );
  return [...parts, ...segments.flatMap(({ filter }) => listsIn(filter)).map((list) => ({ list }))];
}

type Kind = "list" | "segment";

/** The name of a started campaign that has yet to take its audience from this. One that has taken it needs it no more. */
export async function campaignNeeding(db: Queryable, kind: Kind, key: string): Promise<string | undefined> {
  const campaigns = await db.query<{ name: string; audience: Audience }>(sql`
    select name, plan -> 'audience' as audience from belfry.campaigns
    where state in ('scheduled', 'sending', 'paused') and streams is null order by id`);
  for (const { name, audience } of campaigns) {
    const parts: Partial<Record<Kind, string>>[] = await partsBehind(db, audience);
    if (parts.some((part) => part[kind] === key)) return name;
  }
  return undefined;
}

export async function requireUnused(db: Queryable, kind: Kind, key: string): Promise<void> {
  const name = await campaignNeeding(db, kind, key);
  if (name === undefined) return;
  throw new BelfryError(
    "conflict",
    `The campaign "${name}" is due to use this ${kind}. Change or cancel it first.`,
  );
}

import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { aside } from "../rendering/aside.ts";
import { isSame } from "../templates/edits.ts";
import {
  addVersion,
  kindOf,
  lockAuthoring,
  type NewVersion,
  readSurroundings,
  type Surroundings,
} from "../templates/store.ts";

interface Plan {
  after: Surroundings;
  write: (tx: Queryable) => Promise<unknown>;
}

const published = sql`belfry.templates t join belfry.template_versions v on v.id = t.published_version_id`;

/**
 * Changes the brand or a category and, in the same commit, publishes a new version of each template whose
 * messages that alters. Versions never change, so this is how the change reaches them.
 */
export async function changeSurroundings(
  ctx: ActorCtx,
  cause: "brand" | "category",
  plan: (before: Surroundings) => Plan,
): Promise<{ republished: number }> {
  const before = await readSurroundings(ctx.db);
  const { after, write } = plan(before);
  const alters = (category: string): boolean =>
    !isSame(before.brand, after.brand) || before.kinds.get(category) !== after.kinds.get(category);
  const affected = sql`v.category_key = any(${[...before.kinds.keys()].filter(alters)})`;

  const current = await ctx.db.query<
    Pick<NewVersion, "templateId" | "definition" | "built"> & { id: number }
  >(sql`select v.id, v.template_id, v.definition, v.built from ${published} where ${affected}`);
  const versions: NewVersion[] = [];
  for (const { templateId, definition, built: old } of current) {
    const built = await aside("build", definition, after.brand, kindOf(after, definition));
    if (!isSame(built, old)) versions.push({ templateId, definition, built, cause });
  }

  const done = await ctx.db.transaction(async (tx) => {
    const { generation } = await lockAuthoring(tx);
    const publishedMeanwhile = await tx.query(
      sql`select from ${published} where ${affected} and v.id <> all(${current.map(({ id }) => id)}::int[])`,
    );
    if (generation !== before.generation || publishedMeanwhile.length > 0) return false;
    await write(tx);
    await tx.query(sql`update belfry.brand set generation = generation + 1`);
    for (const version of versions) await addVersion(ctx, tx, version);
    return true;
  });
  return done ? { republished: versions.length } : changeSurroundings(ctx, cause, plan);
}

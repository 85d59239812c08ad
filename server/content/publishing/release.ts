import { BelfryError, conflict } from "#server/platform/base/errors.ts";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { aside } from "../rendering/aside.ts";
import type { Built } from "../definition/version.ts";
import type { Definition, Problem } from "../definition/definition.ts";
import { isSame, recordEdit } from "../templates/edits.ts";
import { changesOfUrgency, requireConfirmation, riskyChanges } from "../templates/production.ts";
import { risksOfRollback } from "./safe-rollback.ts";
import {
  addVersion,
  findTemplate,
  isDeveloper,
  kindOf,
  lockAuthoring,
  readBuilt,
  readSurroundings,
  requireEditable,
  requireTemplate,
  type StoredTemplate,
  type Surroundings,
} from "../templates/store.ts";
import { present, type Template } from "../templates/views.ts";

function describeProblem({ line, column, message }: Problem): string {
  return line === undefined ? message : `Line ${line}, column ${column}: ${message}`;
}

/** Checks a definition and builds it, or throws an error that names each mistake. */
export async function checkAndBuild(
  definition: Definition,
  surroundings: Surroundings,
  check: "check" | "checkSyntax" = "check",
): Promise<Built> {
  const kind = kindOf(surroundings, definition);
  const errors = (await aside(check, definition))
    .filter(({ severity }) => severity === "error")
    .map((problem) => ({ field: problem.field, message: describeProblem(problem) }));
  if (errors.length === 0) return aside("build", definition, surroundings.brand, kind);
  const sentences = errors.slice(0, 3).map(({ field, message }) => `${field}: ${message}`);
  throw new BelfryError("invalid", sentences.join(" "), errors);
}

/** `pace` runs the comparison, which reads both versions. Under the lock there is only one at a time anyway. */
export async function risksOf(
  ctx: ActorCtx,
  db: Queryable,
  { published, publishedVersionId }: StoredTemplate,
  definition: Definition,
  built: Built,
  pace: (work: () => string[]) => string[] | Promise<string[]> = (work) => work(),
): Promise<string[]> {
  if (!published || !publishedVersionId) return [];
  const before = { built: await readBuilt(db, publishedVersionId), category: published.category };
  // Whoever may confirm a change of lane or expiry has done so by making it.
  const slowdowns = isDeveloper(ctx) ? [] : changesOfUrgency(before.built, built);
  const after = { built, category: definition.category };
  return [...(await pace(() => riskyChanges(before, after))), ...slowdowns];
}

interface Release {
  key: string;
  definition: Definition;
  cause: "edit" | "code" | "rollback";
  restoredNumber?: number;
  confirm: boolean | undefined;
  /** Otherwise a draft outlives the release, so that nobody's unpublished work is lost. */
  replacesDraft?: boolean;
  /** Sees the template under the lock, and throws to refuse. */
  guard?: (template: StoredTemplate) => void;
}

/** Publishes a definition as a new version, unless it is the published one already. */
export async function release(ctx: ActorCtx, request: Release): Promise<Template> {
  const { key, definition, cause, restoredNumber, confirm } = request;
  // Building can take seconds, so it is done before the lock, and again if the brand changed meanwhile.
  const surroundings = await readSurroundings(ctx.db);
  const built = await checkAndBuild(definition, surroundings);

  const stored = await ctx.db.transaction(async (tx) => {
    if ((await lockAuthoring(tx)).generation !== surroundings.generation) return undefined;
    const before = await findTemplate(tx, key);
    requireEditable(ctx, before, kindOf(surroundings, definition));
    if (before) request.guard?.(before);
    // A push has its own word for this, in `--force`.
    if (before?.archivedAt && cause !== "code")
      throw conflict("This template is archived. Restore it before you publish it.");

    const isNew = !isSame(before?.published, definition);
    const draft = request.replacesDraft || isSame(before?.draft, definition) ? null : (before?.draft ?? null);
    if (before && isNew) {
      let risks = await risksOf(ctx, tx, before, definition, built);
      if (restoredNumber)
        risks = await risksOfRollback(ctx, tx, before, { number: restoredNumber, built, risks });
      await requireConfirmation(ctx, tx, { templateId: before.id, risks, confirm });
    }
    if (isNew || draft !== before?.draft) {
      const templateId = await recordEdit(ctx, tx, { key, before, published: definition, draft });
      if (isNew) await addVersion(ctx, tx, { templateId, definition, built, cause, restoredNumber });
    }
    await tx.query(sql`
      update belfry.templates set archived_at = null, from_code = from_code or ${cause === "code"} where key = ${key}`);
    return requireTemplate(tx, key);
  });
  return stored ? present(ctx, stored) : release(ctx, request);
}

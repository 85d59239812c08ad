import { z } from "zod";
import { BelfryError, conflict } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { aside, inTurn } from "../rendering/aside.ts";
import { isSame, templateAudit, templateRevision } from "../templates/edits.ts";
import { definitionSchema, problemSchema } from "../definition/definition.ts";
import { isLatelySent } from "../templates/production.ts";
import { checkAndBuild, release, risksOf } from "./release.ts";
import { findTemplate, readSurroundings, requireTemplate, type StoredTemplate } from "../templates/store.ts";
import { templateSchema } from "../templates/views.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { operator } from "#server/workspace/access/permissions.ts";

/** A developer's word that the application is ready for a change that could break it. */
export const confirmSchema = z.boolean().optional();

export const putTemplate = operation({
  permission: "templates:write",
  input: definitionSchema.extend({ key: keySchema, confirm: confirmSchema }),
  output: templateSchema,
  audit: templateAudit("published"),
  run: (ctx, { key, confirm, ...definition }) => release(ctx, { key, definition, cause: "edit", confirm }),
});

export const publishDraft = operation({
  permission: "templates:write",
  input: z.strictObject({ key: keySchema, revision: z.int().optional(), confirm: confirmSchema }),
  output: templateSchema,
  audit: templateAudit("published"),
  revision: templateRevision,
  async run(ctx, { key, confirm }) {
    const { latest, revision } = await requireTemplate(ctx.db, key);
    // The draft is built before the lock is taken, and may be saved again meanwhile.
    function guard(template: StoredTemplate): void {
      if (template.revision === revision) return;
      throw conflict(`${template.updatedBy} changed this template while it was being published.`);
    }
    return release(ctx, { key, definition: latest, cause: "edit", confirm, replacesDraft: true, guard });
  },
});

export const pushTemplate = operation({
  permission: "templates:develop",
  input: z.strictObject({
    key: keySchema,
    definition: definitionSchema,
    /** The template's `stamp` when these files were pulled. */
    basedOn: z.string().optional(),
    /** Overwrites what was changed since, a draft included. */
    force: z.boolean().optional(),
    confirm: confirmSchema,
  }),
  output: templateSchema,
  audit: templateAudit("pushed"),
  run(ctx, { key, definition, basedOn, force, confirm }) {
    function guard({ published, lastEdit, draft, updatedBy, archivedAt }: StoredTemplate): void {
      if (archivedAt && !force)
        throw conflict("It is archived. Delete its files, or push with --force to restore it.");
      if (force || isSame(published, definition)) return;
      if (lastEdit && lastEdit.cause !== "code" && lastEdit.stamp !== basedOn) {
        throw conflict(
          `${lastEdit.by} changed it since it was last pulled. Pull it first, or push with --force.`,
        );
      }
      if (draft && !isSame(draft, definition))
        throw conflict(`${updatedBy} has a draft of it. Publish or discard that, or push with --force.`);
    }
    return release(ctx, { key, definition, cause: "code", confirm, replacesDraft: force, guard });
  },
});

/** What publishing would say, without publishing. */
export const checkTemplate = operation({
  permission: "read",
  input: z.strictObject({ key: keySchema, definition: definitionSchema }),
  output: z.object({
    problems: z.array(problemSchema),
    /** If there are any, a developer has to confirm them. */
    risks: z.array(z.string()),
  }),
  async run(ctx, { key, definition }) {
    const problems = await aside("check", definition);
    if (problems.some(({ severity }) => severity === "error")) return { problems, risks: [] };
    try {
      const built = await checkAndBuild(definition, await readSurroundings(ctx.db));
      const template = await findTemplate(ctx.db, key);
      const risks = template ? await risksOf(ctx, ctx.db, template, definition, built, inTurn) : [];
      const inUse = template && risks.length > 0 && (await isLatelySent(ctx, ctx.db, template.id));
      return { problems, risks: inUse ? risks : [] };
    } catch (error) {
      if (!(error instanceof BelfryError && error.details)) throw error;
      const errors = error.details.map((detail) => ({ severity: "error" as const, ...detail }));
      return { problems: [...errors, ...problems], risks: [] };
    }
  },
});

type Template = z.input<typeof putTemplate.input>;

/** Makes a template that Belfry itself sends, when it is first needed. From then on it is the team's to edit. */
export async function ensureOwnTemplate(
  ctx: Ctx,
  { content, ...template }: Omit<Template, "content"> & { content: object },
): Promise<void> {
  if (await findTemplate(ctx.db, template.key)) return;
  const actor = { ...operator, name: "Belfry" };
  await putTemplate({ ...ctx, actor }, { ...template, content: content as Template["content"] });
}

import { z } from "zod";
import { conflict } from "#server/platform/base/errors.ts";
import { localeSchema } from "#server/platform/text/locale.ts";
import { type ActorCtx, operation } from "#server/workspace/access/operation.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { isSame, recordEdit, templateAudit, templateRevision } from "./edits.ts";
import { definitionSchema } from "../definition/definition.ts";
import { requireConfirmation } from "./production.ts";
import {
  findTemplate,
  kindOf,
  lockAuthoring,
  readSurroundings,
  requireEditable,
  requireTemplate,
  type StoredTemplate,
} from "./store.ts";
import { present, type Template, templateSchema } from "./views.ts";

const byKey = z.strictObject({ key: keySchema });
const flag = z.union([z.boolean(), z.stringbool()]);

export const getTemplate = operation({
  permission: "read",
  input: byKey,
  output: templateSchema,
  run: async (ctx, { key }) => present(ctx, await requireTemplate(ctx.db, key)),
});

export const saveDraft = operation({
  permission: "templates:write",
  input: z.strictObject({
    key: keySchema,
    definition: definitionSchema,
    /** The one that was opened, or 0 to insist on a new template. */
    revision: z.int().optional(),
    /** Locales that are up to date as they are, although the default one changed after them. */
    reviewed: z.array(localeSchema).max(100).optional(),
  }),
  output: templateSchema,
  audit: { none: "The editor saves as one types. The change is recorded when it is published." },
  revision: templateRevision,
  run: (ctx, { key, definition, revision, reviewed }) =>
    ctx.db.transaction(async (tx) => {
      await lockAuthoring(tx);
      const before = await findTemplate(tx, key);
      requireEditable(ctx, before, kindOf(await readSurroundings(tx), definition));
      if (before && revision === 0)
        throw conflict(`There is already a template "${key}". Choose another key.`);
      const published = before?.published ?? null;
      const draft = isSame(definition, published) ? null : definition;
      await recordEdit(ctx, tx, { key, before, published, draft, reviewed });
      return present(ctx, await requireTemplate(tx, key));
    }),
});

function changeTemplate(
  ctx: ActorCtx,
  key: string,
  change: (tx: Queryable, template: StoredTemplate) => Promise<unknown>,
): Promise<Template> {
  return ctx.db.transaction(async (tx) => {
    await lockAuthoring(tx);
    const template = await requireTemplate(tx, key);
    requireEditable(ctx, template);
    await change(tx, template);
    return present(ctx, await requireTemplate(tx, key));
  });
}

export const discardDraft = operation({
  permission: "templates:write",
  input: byKey,
  output: templateSchema,
  audit: templateAudit("draft_discarded"),
  revision: templateRevision,
  run: (ctx, { key }) =>
    changeTemplate(ctx, key, (tx, before) => {
      if (!before.published)
        throw conflict("This draft is all there is of the template. Archive it instead.");
      return recordEdit(ctx, tx, { key, before, published: before.published, draft: null });
    }),
});

/** A campaign that has begun keeps its versions, and needs the template no more. */
async function requireNotDue(db: Queryable, key: string): Promise<void> {
  const [due] = await db.query<{ name: string }>(sql`
    select name from belfry.campaigns
    where state in ('scheduled', 'paused') and streams is null
      and (plan ->> 'template' = ${key} or plan -> 'abTest' -> 'against' ? ${key})
    order by id limit 1`);
  if (due)
    throw conflict(`The campaign "${due.name}" is due to use this template. Change or cancel it first.`);
}

/** It takes no new sends. Its versions stay, for the deliveries and campaigns that use them. */
export const archiveTemplate = operation({
  permission: "templates:write",
  input: byKey.extend({ confirm: flag.optional() }),
  output: templateSchema,
  audit: templateAudit("archived"),
  revision: templateRevision,
  run: (ctx, { key, confirm }) =>
    changeTemplate(ctx, key, async (tx, { id, archivedAt }) => {
      if (archivedAt) return;
      await requireNotDue(tx, key);
      await requireConfirmation(ctx, tx, { templateId: id, risks: ["Its sends will be refused."], confirm });
      await tx.query(sql`update belfry.templates set archived_at = ${ctx.clock.now()} where id = ${id}`);
    }),
});

export const restoreTemplate = operation({
  permission: "templates:write",
  input: byKey,
  output: templateSchema,
  audit: templateAudit("restored"),
  run: (ctx, { key }) =>
    changeTemplate(ctx, key, (tx, { id }) =>
      tx.query(sql`update belfry.templates set archived_at = null where id = ${id}`),
    ),
});

/** Hands a template that was pushed from code back to the console, until it is pushed again. */
export const unlockTemplate = operation({
  permission: "templates:develop",
  input: byKey,
  output: templateSchema,
  audit: templateAudit("unlocked"),
  run: (ctx, { key }) =>
    changeTemplate(ctx, key, (tx, { id }) =>
      tx.query(sql`update belfry.templates set from_code = false where id = ${id}`),
    ),
});

import { forbidden, invalidField, notFound } from "#server/platform/base/errors.ts";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { CategoryKind } from "#server/channels/messages/category.ts";
import type { Channel } from "#server/channels/registry.ts";
import type { Built } from "../definition/version.ts";
import { type Brand, brandSchema, type Definition } from "../definition/definition.ts";

export type LocaleRevisions = Record<string, Partial<Record<Channel, number>>>;

export interface StoredTemplate {
  id: number;
  key: string;
  draft: Definition | null;
  published: Definition | null;
  /** The draft if there is one, and else what is published. */
  latest: Definition;
  publishedNumber: number | null;
  publishedVersionId: number | null;
  /** The newest version that someone wrote or chose, rather than one that a change of brand or category made. */
  lastEdit: { stamp: string; cause: VersionCause; by: string } | null;
  revision: number;
  localeRevisions: Record<"latest" | "published", LocaleRevisions>;
  fromCode: boolean;
  /** It is published, or drafted, in a category that nobody can opt out of. */
  isRequired: boolean;
  archivedAt: Date | null;
  updatedAt: Date;
  updatedBy: string;
}

export const selectTemplates = sql`
  select t.id, t.key, t.draft, v.definition as published, v.number as published_number, t.published_version_id,
    t.revision, t.locale_revisions, t.from_code, t.archived_at, t.updated_at, t.updated_by,
    coalesce(t.draft, v.definition) as latest,
    (
      select json_build_object(
        'stamp', e.number || '-' || floor(extract(epoch from e.created_at) * 1000), 'cause', e.cause, 'by', e.created_by)
      from belfry.template_versions e
      where e.template_id = t.id and e.cause in ('edit', 'code', 'rollback') order by e.number desc limit 1
    ) as last_edit,
    exists (
      select from belfry.categories c
      where c.kind = 'required' and c.key in (v.category_key, t.draft ->> 'category')
    ) as is_required
  from belfry.templates t left join belfry.template_versions v on v.id = t.published_version_id`;

export async function findTemplate(db: Queryable, key: string): Promise<StoredTemplate | undefined> {
  return (await db.query<StoredTemplate>(sql`${selectTemplates} where t.key = ${key}`))[0];
}

export async function requireTemplate(db: Queryable, key: string): Promise<StoredTemplate> {
  const template = await findTemplate(db, key);
  if (!template) throw notFound("template", key);
  return template;
}

export function isDeveloper({ actor }: ActorCtx): boolean {
  return actor.permissions.includes("templates:develop");
}

/** Why this actor may not change the template, if that is so. */
export function readOnlyReason(ctx: ActorCtx, template: StoredTemplate): string | null {
  if (!ctx.actor.permissions.includes("templates:write")) return "Your role cannot change templates.";
  if (isDeveloper(ctx)) return null;
  if (template.fromCode) return "This template is kept in code. Ask a developer to change it.";
  return template.isRequired ? "This is a security template. Ask a developer to change it." : null;
}

export function requireEditable(
  ctx: ActorCtx,
  template: StoredTemplate | undefined,
  kind?: CategoryKind,
): void {
  const reason = template && readOnlyReason(ctx, template);
  if (reason) throw forbidden(reason);
  if (kind !== "required" || isDeveloper(ctx)) return;
  throw forbidden("Nobody can opt out of this category, so only a developer may use it.");
}

/** What a build depends on besides the definition. */
export interface Surroundings {
  brand: Brand;
  kinds: Map<string, CategoryKind>;
  generation: number;
}

export async function readSurroundings(db: Queryable): Promise<Surroundings> {
  type Row = { settings: unknown; generation: number; kinds: [string, CategoryKind][] };
  const { settings, generation, kinds } = await db.one<Row>(sql`
    select settings, generation, (select json_agg(json_build_array(key, kind)) from belfry.categories) as kinds
    from belfry.brand`);
  return { brand: brandSchema.parse(settings), generation, kinds: new Map(kinds) };
}

export function kindOf({ kinds }: Surroundings, { category }: Definition): CategoryKind {
  const kind = kinds.get(category);
  if (kind) return kind;
  throw invalidField("category", `There is no category "${category}". Use ${[...kinds.keys()].join(", ")}.`);
}

/** Puts all writers of templates, categories and the brand in a queue, until `tx` ends. */
export async function lockAuthoring(tx: Queryable): Promise<{ generation: number }> {
  return tx.one<{ generation: number }>(sql`select generation from belfry.brand for update`);
}

export const versionCauses = ["edit", "code", "rollback", "brand", "category"] as const;
type VersionCause = (typeof versionCauses)[number];

export interface NewVersion {
  templateId: number;
  definition: Definition;
  built: Built;
  cause: VersionCause | "test";
  restoredNumber?: number;
}

/** Stores a version and, unless it is for a test send, publishes it, which needs the authoring lock. */
export async function addVersion(ctx: ActorCtx, tx: Queryable, version: NewVersion): Promise<number> {
  const { templateId, definition, built, cause, restoredNumber = null } = version;
  const number =
    cause === "test"
      ? null
      : sql`(select coalesce(max(number), 0) + 1 from belfry.template_versions where template_id = ${templateId})`;
  const { id } = await tx.one<{ id: number }>(sql`
    insert into belfry.template_versions
      (template_id, number, category_key, definition, built, cause, restored_number, created_at, created_by)
    values (${templateId}, ${number}, ${definition.category}, ${JSON.stringify(definition)},
      ${JSON.stringify(built)}, ${cause}, ${restoredNumber}, ${ctx.clock.now()}, ${ctx.actor.name})
    returning id`);
  if (number)
    await tx.query(sql`update belfry.templates set published_version_id = ${id} where id = ${templateId}`);
  return id;
}

export async function readBuilt(db: Queryable, versionId: number): Promise<Built> {
  const { built } = await db.one<{ built: Built }>(
    sql`select built from belfry.template_versions where id = ${versionId}`,
  );
  return built;
}

import { z } from "zod";
import type { DigestRule, Step } from "../definition/timing.ts";
import { describeDigest, describeSteps } from "./flow-words.ts";
import { conflict, notFound } from "#server/platform/base/errors.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { answerOf, keySchema, timestampSchema } from "#server/platform/text/schemas.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { templateAudit, templateRevision } from "../templates/edits.ts";
import type { Definition } from "../definition/definition.ts";
import { confirmSchema } from "./publish.ts";
import { release } from "./release.ts";
import { requireTemplate, type StoredTemplate, versionCauses } from "../templates/store.ts";
import { storedDefinitionSchema, templateSchema } from "../templates/views.ts";

const numberSchema = z.coerce.number<number | string>().int().min(1).max(2_000_000_000);

const versionSchema = z.object({
  number: z.number(),
  /** `brand` and `category` are the same definition, published again after one of those changed. */
  cause: z.enum(versionCauses),
  /** The version that a rollback brought back. */
  restoredNumber: z.number().nullable(),
  isPublished: z.boolean(),
  sameAsPublished: z
    .boolean()
    .describe("Its definition is the published one, so a rollback would change nothing."),
  createdAt: timestampSchema,
  createdBy: z.string(),
});
type Version = z.output<typeof versionSchema>;
type VersionRow = Omit<Version, "isPublished" | "createdAt"> & { createdAt: Date };
type WholeRow = VersionRow & { definition: Definition };

function columnsOf({ publishedVersionId }: StoredTemplate): Sql {
  return sql`number, cause, restored_number, created_at, created_by, definition::text is not distinct from (
    select definition::text from belfry.template_versions where id = ${publishedVersionId}) as same_as_published`;
}

function presentVersion({ publishedNumber }: StoredTemplate, row: VersionRow): Version {
  return answerOf(versionSchema, { ...row, isPublished: row.number === publishedNumber });
}

async function readVersion(db: Queryable, template: StoredTemplate, number: number): Promise<WholeRow> {
  const [row] = await db.query<WholeRow>(sql`
    select ${columnsOf(template)}, definition from belfry.template_versions
    where template_id = ${template.id} and number = ${number}`);
  if (!row) throw notFound(`version of "${template.key}" numbered`, number);
  return row;
}

export const listVersions = operation({
  permission: "read",
  input: z.strictObject({ key: keySchema, ...pageFields(z.int32()) }),
  output: pageOf(versionSchema),
  async run(ctx, { key, limit, cursor }) {
    const template = await requireTemplate(ctx.db, key);
    const rows = await ctx.db.query<VersionRow>(sql`
      select ${columnsOf(template)} from belfry.template_versions
      where template_id = ${template.id} and number < ${cursor ?? (template.publishedNumber ?? 0) + 1}
      order by number desc limit ${limit + 1}`);
    const show = (row: VersionRow): Version => presentVersion(template, row);
    return toPage(rows, limit, show, (row) => row.number);
  },
});

export const getVersion = operation({
  permission: "read",
  input: z.strictObject({ key: keySchema, number: numberSchema }),
  output: versionSchema.extend({ definition: storedDefinitionSchema }),
  async run(ctx, { key, number }) {
    const template = await requireTemplate(ctx.db, key);
    const row = await readVersion(ctx.db, template, number);
    return { ...presentVersion(template, row), definition: row.definition };
  },
});

/** Someone who goes back past a change of brand or category wants that undone, which no rollback does. */
async function requireEffect(db: Queryable, template: StoredTemplate, target: VersionRow): Promise<void> {
  const live = await readVersion(db, template, template.publishedNumber ?? target.number);
  if (!target.sameAsPublished || [live.number, live.restoredNumber].includes(target.number)) return;
  const setting = [live.cause, target.cause].find((cause) => cause === "brand" || cause === "category");
  if (!setting) return;
  throw conflict(
    `Version ${target.number} has the same content as the live version. A rollback keeps today's ${setting}, so change that in Settings.`,
  );
}

/** Publishes an earlier definition as a new version, with today's brand. */
export const rollBack = operation({
  permission: "templates:write",
  input: z.strictObject({ key: keySchema, number: numberSchema, confirm: confirmSchema }),
  output: templateSchema,
  audit: templateAudit("rolled_back"),
  revision: templateRevision,
  async run(ctx, { key, number, confirm }) {
    const template = await requireTemplate(ctx.db, key);
    const { definition, ...version } = await readVersion(ctx.db, template, number);
    await requireEffect(ctx.db, template, version);
    return release(ctx, { key, definition, cause: "rollback", restoredNumber: number, confirm });
  },
});

/** Blocks become one text, a line each, so that inserting one does not make all later ones look changed. */
function asText(value: unknown, indent = ""): string {
  if (Array.isArray(value)) return value.map((item) => asText(item, indent)).join("\n");
  if (!isRecord(value) || typeof value.type !== "string")
    return typeof value === "string" ? value : JSON.stringify(value);
  const { type, columns: inner = [], ...rest } = value;
  const details = Object.entries(rest).map(([name, detail]) =>
    name === "text" || name === "markdown" ? asText(detail) : `(${name}: ${asText(detail)})`,
  );
  const cells = (inner as unknown[]).map((blocks) => `\n  column\n${asText(blocks, "    ")}`);
  return `${indent}[${type}] ${details.join(" ")}`.trimEnd() + cells.join("");
}

function flatten(value: unknown, path: string[] = []): [field: string, text: string][] {
  if (path.join() === "escalation") return [["escalation", describeSteps(value as Step[])]];
  if (path.join() === "digest") return [["digest", describeDigest(value as DigestRule)]];
  if (!isRecord(value)) return [[path.join("."), asText(value)]];
  return Object.entries(value).flatMap(([key, inner]) => flatten(inner, [...path, key]));
}

const changeSchema = z.object({
  field: z.string(),
  kind: z.enum(["added", "removed", "changed"]),
  /** The field's text, word by word. */
  parts: z.array(z.object({ kind: z.enum(["same", "added", "removed"]), text: z.string() })),
});
type Change = z.output<typeof changeSchema>;

const sideSchema = z.union([z.literal("draft"), numberSchema]);

export const diffVersions = operation({
  permission: "read",
  input: z.strictObject({
    key: keySchema,
    /** The published version, unless given. 0 is nothing at all, to see what the first version added. */
    from: z.union([z.literal([0, "0"]), sideSchema]).optional(),
    to: sideSchema.default("draft"),
  }),
  output: z.object({ changes: z.array(changeSchema) }),
  async run(ctx, { key, from, to }) {
    const { diffWordsWithSpace } = await import("diff");
    const template = await requireTemplate(ctx.db, key);
    async function fieldsAt(side: typeof from): Promise<Map<string, string>> {
      if (side === "draft") return new Map(flatten(template.latest));
      const number = Number(side ?? template.publishedNumber);
      return new Map(number === 0 ? [] : flatten((await readVersion(ctx.db, template, number)).definition));
    }
    const [before, after] = [await fieldsAt(from), await fieldsAt(to)];

    const changed = [...new Set([...after.keys(), ...before.keys()])].filter(
      (field) => before.get(field) !== after.get(field),
    );
    const changes = changed.map((field): Change => {
      const [old, now] = [before.get(field), after.get(field)];
      // Past this many edits the search gets slow, and its result no easier to read than the two whole texts.
      const words = diffWordsWithSpace(old ?? "", now ?? "", { maxEditLength: 500 }) ?? [
        { value: old ?? "", removed: true, added: false },
        { value: now ?? "", removed: false, added: true },
      ];
      const parts = words
        .filter(({ value }) => value !== "")
        .map(({ value: text, added, removed }): Change["parts"][number] => ({
          kind: added ? "added" : removed ? "removed" : "same",
          text,
        }));
      return { field, kind: old === undefined ? "added" : now === undefined ? "removed" : "changed", parts };
    });
    return { changes };
  },
});

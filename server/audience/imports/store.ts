import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { notFound } from "#server/platform/base/errors.ts";
import type { Actor } from "#server/workspace/access/permissions.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Layout } from "./columns/layout.ts";
import type { Options } from "./files/options.ts";
import type { Question } from "./columns/questions.ts";
import type { ImportState } from "./files/vocabulary.ts";
import type { Import, List as ListRow } from "#server/platform/generated/client.ts";
import type { Audit } from "#server/workspace/access/audit-log.ts";
import { isSameListName } from "../recipients/list-names.ts";
import { campaignNeeding } from "../segments/audience.ts";

export interface ImportRow extends Omit<Import, "options" | "layout" | "actor" | "questions"> {
  state: ImportState;
  options: Options;
  layout: Layout | null;
  actor: Actor;
  questions: Question[] | null;
}

export async function findImport(db: Queryable, id: string): Promise<ImportRow | undefined> {
  if (!z.guid().safeParse(id).success) return undefined;
  const [row] = await db.query<ImportRow>(sql`
    select * from belfry.imports where id = ${id} and state <> 'uploading'`);
  return row;
}

export async function requireImport(db: Queryable, id: string): Promise<ImportRow> {
  const row = await findImport(db, id);
  if (!row) throw notFound("import", id);
  return row;
}

export function importAudit(happened: string): Audit<{ id: string }> {
  return {
    action: `import.${happened}`,
    subject: ({ id }) => id,
    name: async (ctx, id) => (await findImport(ctx.db, id))?.fileName,
  };
}

/** Stops an import before its first row. It is a draft again, so that it can be started with the answers. */
export async function askQuestions(
  ctx: Ctx,
  id: string,
  questions: Question[],
  about: string[],
): Promise<void> {
  await ctx.db.transaction(async (tx) => {
    const [asked] = await tx.query<ImportRow>(sql`
      update belfry.imports
      set state = 'draft', questions = ${JSON.stringify(questions)}, asked_about = ${about}::text[],
        finished_at = ${ctx.clock.now()}
      where id = ${id} and state = 'running' and layout is null returning *`);
    if (asked) await unmakeList(tx, asked.madeListId, asked.options);
  });
}

/** Ends an import that is in the state `from`, and drops its file. One that took nobody leaves no list behind. */
export async function endImport(
  ctx: Ctx,
  id: string,
  state: "done" | "failed" | "cancelled",
  error: string | null = null,
  from: "running" | "draft" = "running",
): Promise<void> {
  await ctx.db.transaction(async (tx) => {
    const [ended] = await tx.query<ImportRow>(sql`
      update belfry.imports
      set state = ${state}, error = ${error}, questions = null, asked_about = null, finished_at = ${ctx.clock.now()},
        progress = case when ${state === "done"} then 1 else progress end
      where id = ${id} and state = ${from} returning *`);
    if (!ended) return;
    await tx.query(sql`delete from belfry.import_chunks where import_id = ${id}`);
    await tx.query(sql`delete from belfry.import_batches where import_id = ${id}`);
    if (ended.created + ended.updated === 0) await unmakeList(tx, ended.madeListId, ended.options);
  });
}

/** The list that already has the name of the one which these options would make. */
export async function findNamesake(db: Queryable, { list, listName }: Options): Promise<ListRow | undefined> {
  const name = listName ?? list;
  if (!name) return undefined;
  const lists = await db.query<ListRow>(sql`select * from belfry.lists order by id`);
  if (lists.some(({ key }) => key === list)) return undefined;
  return lists.find((other) => isSameListName(other.name, name));
}

/** The name of a list that starting the draft would make, and the list that a file of its name last went into. */
export async function listsOfDraft(
  db: Queryable,
  { fileName, options: { list, listName } }: { fileName: string | null; options: Options },
): Promise<{ listName: string | null; usualList: string | null }> {
  const { exists, usualList } = await db.one<{ exists: boolean; usualList: string | null }>(sql`
    select exists (select from belfry.lists where key = ${list ?? null}), (
      select l.key from belfry.imports i join belfry.lists l on l.key = i.options ->> 'list'
      where i.file_name = ${fileName} and i.created + i.updated > 0 order by i.created_at desc limit 1
    ) as usual_list`);
  return { listName: list && !exists ? (listName ?? list) : null, usualList };
}

/** Removes the list that an import made. It stays if anyone has joined it, or another import or a campaign counts on it. */
async function unmakeList(tx: Queryable, id: number | null, { list }: Options): Promise<void> {
  if (id === null || !list || (await campaignNeeding(tx, "list", list))) return;
  await tx.query(sql`
    delete from belfry.lists l where id = ${id}
      and not exists (select from belfry.list_members where list_id = l.id)
      and not exists (
        select from belfry.imports
        where state in ('draft', 'running') and questions is null and options ->> 'list' = l.key)`);
}

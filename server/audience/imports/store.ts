import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { notFound } from "#server/platform/base/errors.ts";
import type { Actor } from "#server/workspace/access/permissions.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Layout } from "./columns/layout.ts";
import { unmakeList } from "./list.ts";
import type { Options } from "./files/options.ts";
import type { Question } from "./columns/questions.ts";
import type { ImportState } from "./files/vocabulary.ts";
import type { Import } from "#server/platform/generated/client.ts";
import type { Audit } from "#server/workspace/access/audited.ts";

export interface ImportRow extends Omit<Import, "options" | "layout" | "actor" | "questions"> {
  state: ImportState;
  options: Options;
  layout: Layout | null;
  actor: Actor;
  questions: Question[] | null;
}

export async function findImport(db: Queryable, id: string): Promise<ImportRow | undefined> {
  if (!z.guid().safeParse(id).success) return undefined;
  const rows = await db.query<ImportRow>(
    sql`select * from belfry.imports where id = ${id} and state <> 'uploading'`,
  );
  return rows[0];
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

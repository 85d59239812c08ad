import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { isDatabaseOutage, toPublicError } from "#server/platform/db/outage.ts";
import { addJob } from "#server/platform/runtime/queue.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { type Batch, commitBatch } from "./batch.ts";
import { entryReader } from "./columns/entries.ts";
import { inspect, openSheets } from "./inspect.ts";
import type { Layout } from "./columns/layout.ts";
import { readSeen } from "./seen.ts";
import type { Sheet } from "./files/sheet.ts";
import { askQuestions, endImport, findImport, type ImportRow } from "./store.ts";
import { openFile } from "./files/upload.ts";

const batchRows = 4000;
const batchCharacters = 2 ** 21;
const rowsWorthStatistics = 200;
const batchesPerStatistics = 50;

export const importTask = "imports:run";

export function queueImport(ctx: Ctx, tx: Queryable, id: string): Promise<void> {
  return addJob(ctx, tx, { task: importTask, key: `import:${id}`, payload: { id } });
}

/** Returns nothing if the file has to be asked about first. */
async function fixLayout(
  ctx: Ctx,
  job: ImportRow,
  sheets: Sheet[],
  stopping: AbortSignal,
): Promise<Layout | undefined> {
  const { layout, questions, about } = await inspect(ctx, job, sheets, job.options, { stopping });
  const faults = questions.filter(({ answers }) => answers.length === 0);
  if (faults.length > 0) throw new BelfryError("invalid", faults.map(({ message }) => message).join(" "));
  if (questions.length > 0) {
    await askQuestions(ctx, job.id, questions, about);
    return undefined;
  }
  const stored = await ctx.db.one<{ layout: Layout }>(sql`
    update belfry.imports set layout = coalesce(layout, ${JSON.stringify(layout)}) where id = ${job.id}
    returning layout`);
  return stored.layout;
}

function batchAfter(row: number): Batch {
  return { entries: [], rejections: [], afterRow: row, lastRow: row, progress: 1 };
}

/** The rows that are not yet in. */
async function* batchesOf(sheet: Sheet, layout: Layout, job: ImportRow): AsyncGenerator<Batch> {
  const read = entryReader(layout, job.options);
  let batch = batchAfter(job.lastRow);
  let characters = 0;
  for await (const { rows, progress } of sheet.read()) {
    for (const raw of rows) {
      if (raw.row <= job.lastRow) continue;
      batch.lastRow = raw.row;
      const result = read(raw);
      if (!result) continue;
      if ("change" in result) batch.entries.push(result);
      else batch.rejections.push(result);
      for (const cell of raw.cells) characters += cell.length + 1;
      if (batch.entries.length + batch.rejections.length < batchRows && characters < batchCharacters)
        continue;
      yield { ...batch, progress };
      batch = batchAfter(raw.row);
      characters = 0;
    }
  }
  if (batch.lastRow > batch.afterRow) yield batch;
}

/** A campaign may follow at once, and must not be planned for the tables as they were. These columns are quick. */
async function refreshStatistics(ctx: Ctx): Promise<void> {
  await ctx.db.query(
    sql`analyze (skip_locked) belfry.recipients (id, guest), belfry.list_members (list_id, recipient_id, state)`,
  );
}

/** Returns whether it reached the end of the file. */
async function importRows(ctx: Ctx, job: ImportRow, stopping: AbortSignal): Promise<boolean> {
  const sheets = await openSheets(openFile(ctx.db, job.id, job.bytes), job.options);
  const layout = job.layout ?? (await fixLayout(ctx, job, sheets, stopping));
  if (!layout) return false;
  const sheet = sheets.find(({ name }) => name === layout.sheet) as Sheet;
  // Rows commit as they are read, so damage must be found first.
  if (job.lastRow === 0) await sheet.verify?.();
  const seen = await readSeen(ctx.db, job.id);
  const batches = batchesOf(sheet, layout, job);
  try {
    let next = await batches.next();
    for (let count = 1; !next.done; count++) {
      // Postgres writes one batch while the next is read.
      const [committed, following] = await Promise.allSettled([
        commitBatch({ ...ctx, actor: job.actor }, job, next.value, seen),
        batches.next(),
      ]);
      if (committed.status === "rejected") throw committed.reason;
      if (!committed.value) return false;
      if (following.status === "rejected") throw following.reason;
      const isDue = following.value.done
        ? next.value.lastRow >= rowsWorthStatistics
        : count % batchesPerStatistics === 1;
      if (isDue) await refreshStatistics(ctx);
      next = following.value;
      if (!next.done && stopping.aborted) {
        await queueImport(ctx, ctx.db, job.id);
        return false;
      }
    }
    return true;
  } finally {
    await batches.return(undefined);
  }
}

/** Carries an import on from its last committed row. */
export async function runImport(ctx: Ctx, { id }: { id: string }, stopping: AbortSignal): Promise<void> {
  const job = await findImport(ctx.db, id);
  if (job?.state !== "running") return;
  try {
    if (!(await importRows(ctx, job, stopping))) return;
  } catch (error) {
    if (isDatabaseOutage(error)) throw error;
    if (stopping.aborted && error === stopping.reason) return queueImport(ctx, ctx.db, id);
    return endImport(ctx, id, "failed", toPublicError(error, ctx.log).message);
  }
  await endImport(ctx, id, "done");
}

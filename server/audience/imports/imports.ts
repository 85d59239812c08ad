import { z } from "zod";
import { BelfryError, conflict } from "#server/platform/base/errors.ts";
import { listExport } from "#server/workspace/access/list-export.ts";
import { type ActorCtx, operation, requirePermission } from "#server/workspace/access/operation.ts";
import { orders, pageOf } from "#server/platform/db/pagination.ts";
import { answerOf, noOutput, timestampSchema } from "#server/platform/text/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { parseInput } from "#server/platform/base/validation.ts";
import { ensureList } from "../recipients/lists.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import {
  endImport,
  findNamesake,
  importAudit,
  type ImportRow,
  listsOfDraft,
  requireImport,
} from "./store.ts";
import { type Column, optionFields, type Options, questionSchema } from "./files/options.ts";
import { inWords, withOptions } from "./columns/questions.ts";
import { queueImport } from "./run.ts";
import { statusOfFileName } from "./columns/status.ts";
import { storeFile } from "./files/upload.ts";
import { fileStatuses, importStates } from "./files/vocabulary.ts";
import { type CsvCell, csvResponse } from "#server/platform/text/csv.ts";
import { readConsentHeader } from "./columns/consent-words.ts";
import { recognise, rejectionHeaders } from "./files/headers.ts";

const errorsShown = 1000;

const summarySchema = z.object({
  id: z.string(),
  state: z.enum(importStates),
  fileName: z.string().nullable(),
  list: z.string().nullable(),
  status: z.enum(fileStatuses).nullable(),
  /** From 0 to 1. */
  progress: z.number(),
  created: z.number(),
  updated: z.number(),
  duplicates: z.number().describe("Rows about someone who is further up in the file."),
  rejected: z.number(),
  unsubscribed: z.number(),
  suppressed: z.number(),
  /** Why it failed. */
  error: z.string().nullable(),
  questions: z
    .array(questionSchema)
    .describe(
      "If it failed with these, nothing has changed. For a day, it can be started with an answer to each.",
    ),
  startedBy: z.string(),
  createdAt: timestampSchema,
  finishedAt: timestampSchema.nullable(),
});

const importSchema = summarySchema.extend({
  /** The first thousand. */
  errors: z.array(z.object({ row: z.number(), message: z.string() })),
  listName: z.string().nullable().describe("For a draft whose list has yet to be made: its name."),
  usualList: z.string().nullable().describe("For a draft: the list that a file of this name last went into."),
  yesNoColumns: z
    .array(z.string())
    .describe("Columns of yes and no that became attributes, and stop nobody's marketing."),
});
export type Import = z.output<typeof importSchema>;

function summarise(row: ImportRow): z.output<typeof summarySchema> {
  const { questions, options } = row;
  return answerOf(summarySchema, {
    ...row,
    // A program that waits for the end must learn that the import went no further.
    state: questions ? "failed" : row.state,
    list: options.list ?? null,
    status: options.status ?? statusOfFileName(row.fileName) ?? null,
    error: questions?.map((question) => inWords(question)).join(" ") ?? row.error,
    questions: questions ?? [],
    startedBy: row.actor.name,
  });
}

const oneImport = z.strictObject({ id: z.string() });

export const getImport = operation({
  permission: "read",
  input: oneImport,
  output: importSchema,
  async run(ctx, { id }) {
    const row = await requireImport(ctx.db, id);
    const errors = await ctx.db.query<Import["errors"][number]>(sql`
      select row_number as row, message from belfry.import_rejections where import_id = ${id}
      order by row_number limit ${errorsShown}`);
    const summary = summarise(row);
    if (summary.error !== null) errors.push({ row: row.lastRow + 1, message: summary.error });
    const yesNoColumns =
      row.layout?.columns.flatMap(({ yesNo, attribute }) => (yesNo ? attribute : [])) ?? [];
    const lists =
      row.state === "draft" ? await listsOfDraft(ctx.db, row) : { listName: null, usualList: null };
    return { ...summary, errors, ...lists, yesNoColumns };
  },
});

const importOrders = orders(
  (job: z.output<typeof summarySchema>) => job.id,
  {
    createdAt: ({ createdAt }) => createdAt,
    fileName: ({ fileName }) => fileName,
    state: ({ state }) => state,
    list: ({ list }) => list,
    created: ({ created }) => created,
    updated: ({ updated }) => updated,
    rejected: ({ rejected }) => rejected,
  },
  "-createdAt",
);

export const listImports = operation({
  permission: "read",
  input: z.strictObject(importOrders.fields),
  output: pageOf(summarySchema),
  async run(ctx, wanted) {
    const rows = await ctx.db.query<ImportRow>(sql`select * from belfry.imports where state <> 'uploading'`);
    return importOrders.page(rows.map(summarise), wanted);
  },
});

export const exportImports = listExport("imports", listImports, [
  "id",
  "fileName",
  "state",
  "list",
  "created",
  "updated",
  "duplicates",
  "rejected",
  "unsubscribed",
  "suppressed",
  "error",
  "startedBy",
  "createdAt",
  "finishedAt",
]);

/** The options as they will apply: those given now, else at the upload, else the file's name's and the workspace's. */
export async function settleOptions(db: Queryable, draft: ImportRow, given: Options): Promise<Options> {
  const { defaultCountry } = await readSettings(db);
  return withOptions({ status: statusOfFileName(draft.fileName), defaultCountry, ...draft.options }, given);
}

export async function requireDraft(db: Queryable, id: string): Promise<ImportRow> {
  const draft = await requireImport(db, id);
  if (draft.state !== "draft") throw conflict("This import has already been started.");
  return draft;
}

export const startImport = operation({
  permission: "recipients:write",
  input: oneImport.extend(optionFields),
  output: importSchema,
  audit: { ...importAudit("started"), details: (_input, { list, status }) => ({ list, status }) },
  async run(ctx, { id, ...given }) {
    await ctx.db.transaction(async (tx) => {
      const options = await settleOptions(tx, await requireDraft(tx, id), given);
      const { list, listName } = options;
      // A list that would repeat another's name is not made, but asked about.
      const canMake = list && !(await findNamesake(tx, options));
      const madeListId = canMake ? await ensureList(ctx, tx, list, listName ?? list) : null;
      const started = await tx.query(sql`
        update belfry.imports
        set state = 'running', options = ${JSON.stringify(options)}, actor = ${JSON.stringify(ctx.actor)},
          made_list_id = ${madeListId}, questions = null, asked_about = null, finished_at = null
        where id = ${id} and state = 'draft' returning id`);
      if (started.length > 0) await queueImport(ctx, tx, id);
    });
    return getImport(ctx, { id });
  },
});

/** Stops a running import, whose rows so far stay, or discards a draft. */
export const cancelImport = operation({
  permission: "recipients:write",
  input: oneImport,
  output: noOutput,
  audit: importAudit("cancelled"),
  async run(ctx, { id }) {
    await requireImport(ctx.db, id);
    await ctx.db.query(sql`delete from belfry.imports where id = ${id} and state = 'draft'`);
    await endImport(ctx, id, "cancelled");
  },
});

export const uploadSchema = z.strictObject({
  ...optionFields,
  fileName: z.string().max(255).optional(),
  /** Keep the file, to be previewed and started later. */
  draft: z.union([z.boolean(), z.stringbool()]).default(false),
});
export type Upload = z.input<typeof uploadSchema>;

/** Stores a file, which `run` then makes a draft or starts to import. It takes a stream, and so cannot be an `operation`. */
export async function receiveImport(
  ctx: ActorCtx,
  given: Upload,
  file: AsyncIterable<Uint8Array>,
): Promise<{ run: (ctx: ActorCtx) => Promise<Import>; discard: () => Promise<void> }> {
  requirePermission(ctx.actor, "recipients:write");
  const { fileName = null, draft, ...options } = parseInput(uploadSchema, given);
  const { id } = await ctx.db.one<{ id: string }>(sql`
    insert into belfry.imports (state, file_name, options, actor, created_at)
    values ('uploading', ${fileName}, ${JSON.stringify(options)}, ${JSON.stringify(ctx.actor)}, ${ctx.clock.now()})
    returning id`);
  async function discard(): Promise<void> {
    // What an outage leaves behind expires within a day.
    await ctx.db
      .query(sql`delete from belfry.imports where id = ${id} and state = 'uploading'`)
      .catch(() => {});
  }
  try {
    const bytes = await storeFile(ctx.db, id, file);
    if (bytes === 0) throw new BelfryError("invalid", "The file is empty. Send it as the request's body.");
    const run = async (own: ActorCtx): Promise<Import> => {
      await own.db.query(sql`update belfry.imports set state = 'draft', bytes = ${bytes} where id = ${id}`);
      return draft ? getImport(own, { id }) : startImport(own, { id });
    };
    return { run, discard };
  } catch (error) {
    await discard();
    throw error;
  }
}

export async function uploadImport(
  ctx: ActorCtx,
  given: Upload,
  file: AsyncIterable<Uint8Array>,
): Promise<Import> {
  return (await receiveImport(ctx, given, file)).run(ctx);
}

const pageSize = 500;

/** A column that had to be named as consent gets a header that says so, or its leavers would come back subscribed. */
function headerOf({ header, target }: Column): string {
  const said = readConsentHeader(header);
  const isPlain = recognise(header)?.target === target || (said?.certain && said.target === target);
  if (isPlain) return header;
  if (target === "status") return "Subscription status";
  if (target === "subscribed" || target === "unsubscribed" || target === "bounced") return target;
  return header || (target === "attribute" ? "" : target);
}

/** Spells out the empty cells that were said to be refusals. */
function withRefusals(cells: string[], columns: Column[]): string[] {
  return Array.from(
    { length: Math.max(cells.length, columns.findLastIndex(({ emptyIsNo }) => emptyIsNo) + 1) },
    (_, index) => {
      const cell = cells[index] ?? "";
      return columns[index]?.emptyIsNo && cell.trim() === "" ? "no" : cell;
    },
  );
}

/** Every rejected row as it was, after its number and reason. Once mended, the file can be imported as it is. */
export const downloadRejections = operation({
  permission: "read",
  input: z.strictObject({ id: z.string() }),
  output: z.instanceof(Response),
  audit: importAudit("rejections_exported"),
  async run(ctx, { id }) {
    const { layout, options } = await requireImport(ctx.db, id);
    const columns = layout?.columns ?? [];
    // What was said of the whole file has to travel with its rows, or they would come back as subscribers.
    const status = options.status && options.status !== "subscribed" ? [options.status] : [];

    async function* pages(): AsyncGenerator<CsvCell[][]> {
      for (let after: number | undefined = 0; after !== undefined;) {
        const rows: { row: number; message: string; cells: string[] }[] = await ctx.db.query(sql`
          select row_number as row, message, cells from belfry.import_rejections
          where import_id = ${id} and row_number > ${after} order by row_number limit ${pageSize}`);
        yield rows.map(({ row, message, cells }) => [
          row,
          message,
          ...status,
          ...withRefusals(cells, columns),
        ]);
        after = rows[pageSize - 1]?.row;
      }
    }
    const header = [
      ...rejectionHeaders,
      ...status.map(() => "Subscription status"),
      ...columns.map(headerOf),
    ];
    return csvResponse("rejected-rows.csv", header, pages());
  },
});

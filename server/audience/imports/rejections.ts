import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type CsvCell, csvResponse } from "#server/platform/text/csv.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { sql } from "#server/platform/db/sql.ts";
import { importAudit, requireImport } from "./store.ts";
import { readConsentHeader } from "./columns/consent-words.ts";
import { recognise, rejectionHeaders } from "./files/headers.ts";
import type { Column } from "./files/options.ts";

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

async function download(ctx: Ctx, { id }: { id: string }): Promise<Response> {
  const { layout, options } = await requireImport(ctx.db, id);
  const columns = layout?.columns ?? [];
  // What was said of the whole file has to travel with its rows, or they would come back as subscribers.
  const status = options.status && options.status !== "subscribed" ? [options.status] : [];

  async function* pages(): AsyncGenerator<CsvCell[][]> {
    for (let after: number | undefined = 0; after !== undefined;) {
      const rows: { row: number; message: string; cells: string[] }[] = await ctx.db.query(sql`
        select row_number as row, message, cells from belfry.import_rejections
        where import_id = ${id} and row_number > ${after} order by row_number limit ${pageSize}`);
      yield rows.map(({ row, message, cells }) => [row, message, ...status, ...withRefusals(cells, columns)]);
      after = rows[pageSize - 1]?.row;
    }
  }
  const header = [...rejectionHeaders, ...status.map(() => "Subscription status"), ...columns.map(headerOf)];
  return csvResponse("rejected-rows.csv", header, pages());
}

/** Every rejected row as it was, after its number and reason. Once mended, the file can be imported as it is. */
export const downloadRejections = operation({
  permission: "read",
  input: z.strictObject({ id: z.string() }),
  output: z.instanceof(Response),
  audit: importAudit("rejections_exported"),
  run: download,
});

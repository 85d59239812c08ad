import { z } from "zod";
import { checkFileSize } from "#server/audience/imports/files/upload.ts";
import { readColumnOption } from "#server/audience/imports/files/vocabulary.ts";
import * as imports from "#server/audience/imports/imports.ts";
import { previewImport } from "#server/audience/imports/preview.ts";
import { BelfryError, invalidField } from "#server/platform/base/errors.ts";
import type { Received, RestContext, Route } from "#server/workspace/requests/route.ts";
import { csvRoute, mutation, query } from "./table.ts";

function receive(c: RestContext, file: AsyncIterable<Uint8Array>): Promise<Received> {
  const type = c.req.header("content-type") ?? "";
  if (/^(multipart\/|application\/json)/i.test(type)) {
    throw new BelfryError(
      "bad_request",
      "Send the file itself as the body, as `curl --data-binary @FILE` does.",
    );
  }
  checkFileSize(Number(c.req.header("content-length") ?? 0));
  // Clients say UTF-8 of any file, so only another charset counts as knowing it.
  const charset = /charset="?(?!utf-?8)([\w-]+)/i.exec(type)?.[1];
  const { column: _first, ...query } = c.req.query();
  const columns = c.req.queries("column")?.map((text) => {
    const choice = readColumnOption(text);
    if (!choice) throw invalidField("column", "Write it as HEADER=FIELD, such as Newsletter=subscribed.");
    return choice;
  });
  const given = { ...(charset && { encoding: charset }), columns, ...query };
  return imports.receiveImport(c.var.ctx, given, file);
}

const uploadRoute: Route = {
  method: "POST",
  path: "/imports",
  receive,
  summary: "Import a file",
  permission: "recipients:write",
  input: imports.uploadSchema.omit({ columns: true }).extend({
    column: z.string().optional().describe("What a column is, as `HEADER=FIELD`. It may be repeated."),
  }),
  upload: ["text/csv", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"],
  output: imports.getImport.output,
  status: 202,
  description:
    "The body is the file itself. Columns are recognised by name, and others become attributes. It makes the list if need be. An ambiguous file changes nothing, and fails with `questions`.",
  example: { list: "newsletter" },
};

export const importEndpoints = {
  upload: uploadRoute,
  list: query(imports.listImports, "GET /imports", "List imports"),
  export: csvRoute(imports.exportImports, "/imports.csv", "Export imports"),
  get: query(imports.getImport, "GET /imports/:id", "Get an import"),
  preview: query(previewImport, "POST /imports/:id/preview", "Preview an import"),
  start: mutation(imports.startImport, "POST /imports/:id/start", "Start an import", { status: 202 }),
  cancel: mutation(imports.cancelImport, "POST /imports/:id/cancel", "Cancel an import"),
  rejected: csvRoute(imports.downloadRejections, "/imports/:id/rejected", "Export rejected rows"),
};

import { mutation, query, router } from "./procedures.ts";
import { cancelImport, getImport, listImports, startImport } from "#server/audience/imports/imports.ts";
import { previewImport } from "#server/audience/imports/preview.ts";

export const importRouter = router({
  list: query(listImports),
  get: query(getImport),
  preview: query(previewImport),
  start: mutation(startImport),
  cancel: mutation(cancelImport),
});

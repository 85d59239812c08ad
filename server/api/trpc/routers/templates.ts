import { exists, mutation, query, router } from "./procedures.ts";
import { getBrand, updateBrand } from "#server/content/templates/brand.ts";
import { deleteCategory, listCategories, putCategory } from "#server/content/templates/categories.ts";
import { localeCoverage } from "#server/content/templates/coverage.ts";
import { uploadImage } from "#server/content/templates/images.ts";
import { listTemplates } from "#server/content/templates/list.ts";
import { previewDefinition, previewTemplate } from "#server/sending/previews/preview.ts";
import { checkTemplate, publishDraft, putTemplate } from "#server/content/templates/publish.ts";
import { listStarters } from "#server/content/templates/starters.ts";
import {
  archiveTemplate,
  discardDraft,
  getTemplate,
  restoreTemplate,
  saveDraft,
  unlockTemplate,
} from "#server/content/templates/templates.ts";
import { sendTest } from "#server/sending/previews/test-send.ts";
import { listVariables } from "#server/content/templates/variables.ts";
import { diffVersions, getVersion, listVersions, rollBack } from "#server/content/templates/versions.ts";

export const templateRouter = router({
  list: query(listTemplates),
  get: query(getTemplate),
  exists: exists(getTemplate),
  put: mutation(putTemplate),
  saveDraft: mutation(saveDraft),
  discardDraft: mutation(discardDraft),
  publish: mutation(publishDraft),
  archive: mutation(archiveTemplate),
  restore: mutation(restoreTemplate),
  unlock: mutation(unlockTemplate),
  versions: query(listVersions),
  version: query(getVersion),
  diff: query(diffVersions),
  rollBack: mutation(rollBack),
  coverage: query(localeCoverage),
  preview: query(previewTemplate),
  // These three change nothing, but a definition is too long for a query string.
  previewDefinition: mutation(previewDefinition),
  check: mutation(checkTemplate),
  variables: mutation(listVariables),
  testSend: mutation(sendTest),
  starters: query(listStarters),
  uploadImage: mutation(uploadImage),
  brand: query(getBrand),
  updateBrand: mutation(updateBrand),
  categories: query(listCategories),
  putCategory: mutation(putCategory),
  deleteCategory: mutation(deleteCategory),
});

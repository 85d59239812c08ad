import { getBrand, updateBrand } from "#server/content/surroundings/brand.ts";
import {
  deleteCategory,
  getCategory,
  listCategories,
  putCategory,
} from "#server/content/surroundings/categories.ts";
import { localeCoverage } from "#server/content/publishing/coverage.ts";
import { listDataSchemas } from "#server/content/templates/data-schema.ts";
import { uploadImage } from "#server/content/surroundings/images.ts";
import { exportTemplates, listTemplates } from "#server/content/templates/list.ts";
import {
  checkTemplate,
  publishDraft,
  pushTemplate,
  putTemplate,
} from "#server/content/publishing/publish.ts";
import { listStarters } from "#server/content/templates/starters.ts";
import {
  archiveTemplate,
  discardDraft,
  getTemplate,
  restoreTemplate,
  saveDraft,
  unlockTemplate,
} from "#server/content/templates/templates.ts";
import { listVariables } from "#server/content/templates/variables.ts";
import { diffVersions, getVersion, listVersions, rollBack } from "#server/content/publishing/versions.ts";
import { previewDefinition, previewTemplate } from "#server/sending/previews/preview.ts";
import { sendTest } from "#server/sending/previews/test-send.ts";
import { csvRoute, type Route, route } from "#server/workspace/requests/route.ts";
import { exists, mutation, query, router } from "./procedures.ts";

export const templateRoutes: Route[] = [
  route("GET", "/templates", listTemplates, "List templates"),
  csvRoute("/templates.csv", exportTemplates, "Export templates"),
  route("GET", "/templates/:key", getTemplate, "Get a template"),
  route("PUT", "/templates/:key", putTemplate, "Save a template", {
    description:
      "Publishes a new version, unless nothing has changed. Content is Liquid, by locale and channel.",
    example: {
      key: "order-shipped",
      category: "transactional",
      sampleData: { orderId: 8814 },
      content: {
        en: { email: { subject: "Order {{ data.orderId }} shipped", markdown: "It is on its way." } },
      },
    },
  }),
  route("DELETE", "/templates/:key", archiveTemplate, "Archive a template"),
  route("POST", "/templates/:key/restore", restoreTemplate, "Restore a template"),
  route("POST", "/templates/:key/preview", previewTemplate, "Preview a template", {
    description: "Renders it for one person, and sends nothing.",
    example: { key: "order-shipped", to: "u_92", data: { orderId: 8814 } },
  }),
  route("PUT", "/templates/:key/draft", saveDraft, "Save a draft"),
  route("DELETE", "/templates/:key/draft", discardDraft, "Discard a draft"),
  route("POST", "/templates/:key/check", checkTemplate, "Check a template"),
  route("POST", "/templates/:key/test", sendTest, "Test a template", {
    status: 202,
    description: "Sends the draft, or else what is published, through the real pipeline, consent included.",
  }),
  route("POST", "/templates/:key/publish", publishDraft, "Publish a draft"),
  route("POST", "/templates/:key/push", pushTemplate, "Push a template"),
  route("POST", "/templates/:key/unlock", unlockTemplate, "Unlock a template"),
  route("GET", "/templates/:key/versions", listVersions, "List versions"),
  route("GET", "/templates/:key/versions/:number", getVersion, "Get a version"),
  route("POST", "/templates/:key/versions/:number/rollback", rollBack, "Roll back a template"),
  route("GET", "/templates/:key/diff", diffVersions, "Compare versions"),
  route("GET", "/templates/:key/coverage", localeCoverage, "Get locale coverage"),
  route("POST", "/definitions/preview", previewDefinition, "Preview a definition"),
  route("POST", "/definitions/variables", listVariables, "List variables"),
  route("GET", "/data-schemas", listDataSchemas, "List data schemas", {
    description: "What each published template takes as `data`. `belfry types` turns this into TypeScript.",
  }),
  route("GET", "/starters", listStarters, "List starters"),
  route("POST", "/images", uploadImage, "Upload an image", { status: 201 }),
  route("GET", "/brand", getBrand, "Get the brand"),
  route("PATCH", "/brand", updateBrand, "Update the brand"),
  route("GET", "/categories", listCategories, "List categories"),
  route("GET", "/categories/:key", getCategory, "Get a category"),
  route("PUT", "/categories/:key", putCategory, "Save a category", {
    description: "Its `kind` decides what consent its templates need.",
    example: { key: "product-news", name: "Product news", kind: "marketing" },
  }),
  route("DELETE", "/categories/:key", deleteCategory, "Delete a category"),
];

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

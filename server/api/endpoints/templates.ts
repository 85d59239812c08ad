import { getBrand, updateBrand } from "#server/content/surroundings/brand.ts";
import * as categories from "#server/content/surroundings/categories.ts";
import { localeCoverage } from "#server/content/publishing/coverage.ts";
import { listDataSchemas } from "#server/content/templates/data-schema.ts";
import { uploadImage } from "#server/content/surroundings/images.ts";
import { exportTemplates, listTemplates } from "#server/content/templates/list.ts";
import * as publish from "#server/content/publishing/publish.ts";
import { listStarters } from "#server/content/templates/starters.ts";
import * as templates from "#server/content/templates/templates.ts";
import { listVariables } from "#server/content/templates/variables.ts";
import { diffVersions, getVersion, listVersions, rollBack } from "#server/content/publishing/versions.ts";
import { previewDefinition, previewTemplate } from "#server/sending/previews/preview.ts";
import { sendTest } from "#server/sending/previews/test-send.ts";
import { csvRoute, exists, mutation, query, route } from "./table.ts";

// `check`, `previewDefinition` and `variables` change nothing, but a definition is too long for a query string.
export const templateEndpoints = {
  list: query(listTemplates, "GET /templates", "List templates"),
  export: csvRoute(exportTemplates, "/templates.csv", "Export templates"),
  get: query(templates.getTemplate, "GET /templates/:key", "Get a template"),
  exists: exists(templates.getTemplate),
  put: mutation(publish.putTemplate, "PUT /templates/:key", "Save a template", {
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
  archive: mutation(templates.archiveTemplate, "DELETE /templates/:key", "Archive a template"),
  restore: mutation(templates.restoreTemplate, "POST /templates/:key/restore", "Restore a template"),
  preview: query(previewTemplate, "POST /templates/:key/preview", "Preview a template", {
    description: "Renders it for one person, and sends nothing.",
    example: { key: "order-shipped", to: "u_92", data: { orderId: 8814 } },
  }),
  saveDraft: mutation(templates.saveDraft, "PUT /templates/:key/draft", "Save a draft"),
  discardDraft: mutation(templates.discardDraft, "DELETE /templates/:key/draft", "Discard a draft"),
  check: mutation(publish.checkTemplate, "POST /templates/:key/check", "Check a template"),
  testSend: mutation(sendTest, "POST /templates/:key/test", "Test a template", {
    status: 202,
    description: "Sends the draft, or else what is published, through the real pipeline, consent included.",
  }),
  publish: mutation(publish.publishDraft, "POST /templates/:key/publish", "Publish a draft"),
  push: route(publish.pushTemplate, "POST /templates/:key/push", "Push a template"),
  unlock: mutation(templates.unlockTemplate, "POST /templates/:key/unlock", "Unlock a template"),
  versions: query(listVersions, "GET /templates/:key/versions", "List versions"),
  version: query(getVersion, "GET /templates/:key/versions/:number", "Get a version"),
  rollBack: mutation(rollBack, "POST /templates/:key/versions/:number/rollback", "Roll back a template"),
  diff: query(diffVersions, "GET /templates/:key/diff", "Compare versions"),
  coverage: query(localeCoverage, "GET /templates/:key/coverage", "Get locale coverage"),
  previewDefinition: mutation(previewDefinition, "POST /definitions/preview", "Preview a definition"),
  variables: mutation(listVariables, "POST /definitions/variables", "List variables"),
  dataSchemas: route(listDataSchemas, "GET /data-schemas", "List data schemas", {
    description: "What each published template takes as `data`. `belfry types` turns this into TypeScript.",
  }),
  starters: query(listStarters, "GET /starters", "List starters"),
  uploadImage: mutation(uploadImage, "POST /images", "Upload an image", { status: 201 }),
  brand: query(getBrand, "GET /brand", "Get the brand"),
  updateBrand: mutation(updateBrand, "PATCH /brand", "Update the brand"),
  categories: query(categories.listCategories, "GET /categories", "List categories"),
  category: route(categories.getCategory, "GET /categories/:key", "Get a category"),
  putCategory: mutation(categories.putCategory, "PUT /categories/:key", "Save a category", {
    description: "Its `kind` decides what consent its templates need.",
    example: { key: "product-news", name: "Product news", kind: "marketing" },
  }),
  deleteCategory: mutation(categories.deleteCategory, "DELETE /categories/:key", "Delete a category"),
};

import { getSegmentCatalogue } from "#server/audience/segments/catalogue.ts";
import * as members from "#server/audience/segments/members.ts";
import * as segments from "#server/audience/segments/segments.ts";
import { csvRoute, exists, mutation, query, route } from "./table.ts";

export const segmentEndpoints = {
  list: query(segments.listSegments, "GET /segments", "List segments"),
  export: csvRoute(segments.exportSegments, "/segments.csv", "Export segments"),
  preview: query(members.previewSegment, "POST /segments/preview", "Preview a segment"),
  get: query(segments.getSegment, "GET /segments/:key", "Get a segment"),
  exists: exists(segments.getSegment),
  put: mutation(segments.putSegment, "PUT /segments/:key", "Save a segment", {
    description: "A filter is `{all: […]}`, `{any: […]}` or `{field, op, value}`.",
    example: { key: "pro", name: "Pro plan", filter: { field: "attributes.plan", op: "eq", value: "pro" } },
  }),
  delete: mutation(segments.deleteSegment, "DELETE /segments/:key", "Delete a segment"),
  count: route(members.countSegment, "GET /segments/:key/count", "Count a segment"),
  estimate: query(members.estimateSegment, "GET /segments/:key/estimate", "Estimate a segment"),
  members: route(members.listSegmentMembers, "GET /segments/:key/members", "List segment members"),
  member: route(members.checkSegmentMember, "GET /segments/:key/members/:id", "Check a segment member"),
  catalogue: query(getSegmentCatalogue, "GET /segment-fields", "List segment fields"),
};

import { getSegmentCatalogue } from "#server/audience/segments/catalogue.ts";
import {
  checkSegmentMember,
  countSegment,
  estimateSegment,
  listSegmentMembers,
  previewSegment,
} from "#server/audience/segments/members.ts";
import {
  deleteSegment,
  exportSegments,
  getSegment,
  listSegments,
  putSegment,
} from "#server/audience/segments/segments.ts";
import { csvRoute, type Route, route } from "#server/workspace/requests/route.ts";
import { exists, mutation, query, router } from "./procedures.ts";

export const segmentRoutes: Route[] = [
  route("GET", "/segments", listSegments, "List segments"),
  csvRoute("/segments.csv", exportSegments, "Export segments"),
  route("POST", "/segments/preview", previewSegment, "Preview a segment"),
  route("GET", "/segments/:key", getSegment, "Get a segment"),
  route("PUT", "/segments/:key", putSegment, "Save a segment", {
    description: "A filter is `{all: […]}`, `{any: […]}` or `{field, op, value}`.",
    example: { key: "pro", name: "Pro plan", filter: { field: "attributes.plan", op: "eq", value: "pro" } },
  }),
  route("DELETE", "/segments/:key", deleteSegment, "Delete a segment"),
  route("GET", "/segments/:key/count", countSegment, "Count a segment"),
  route("GET", "/segments/:key/estimate", estimateSegment, "Estimate a segment"),
  route("GET", "/segments/:key/members", listSegmentMembers, "List segment members"),
  route("GET", "/segments/:key/members/:id", checkSegmentMember, "Check a segment member"),
  route("GET", "/segment-fields", getSegmentCatalogue, "List segment fields"),
];

export const segmentRouter = router({
  list: query(listSegments),
  get: query(getSegment),
  exists: exists(getSegment),
  put: mutation(putSegment),
  delete: mutation(deleteSegment),
  estimate: query(estimateSegment),
  catalogue: query(getSegmentCatalogue),
  preview: query(previewSegment),
});

import { exists, mutation, query, router } from "./procedures.ts";
import { getSegmentCatalogue } from "#server/audience/segments/catalogue.ts";
import { estimateSegment, previewSegment } from "#server/audience/segments/members.ts";
import { deleteSegment, getSegment, listSegments, putSegment } from "#server/audience/segments/segments.ts";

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

import { mutation, query, router } from "./procedures.ts";
import {
  deleteEndpoint,
  getEndpoint,
  listEndpoints,
  putEndpoint,
  rotateSecret,
  testEndpoint,
} from "#server/insight/webhooks/endpoints.ts";
import { listEvents, replayEvents } from "#server/insight/webhooks/log.ts";

export const webhookRouter = router({
  list: query(listEndpoints),
  get: query(getEndpoint),
  put: mutation(putEndpoint),
  delete: mutation(deleteEndpoint),
  rotate: mutation(rotateSecret),
  test: mutation(testEndpoint),
  events: query(listEvents),
  replay: mutation(replayEvents),
});

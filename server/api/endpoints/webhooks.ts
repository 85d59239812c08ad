import {
  deleteEndpoint,
  getEndpoint,
  listEndpoints,
  putEndpoint,
  rotateSecret,
  testEndpoint,
} from "#server/insight/webhooks/endpoints.ts";
import { listEvents, replayEvents } from "#server/insight/webhooks/log.ts";
import { type Route, route } from "#server/workspace/requests/route.ts";
import { mutation, query, router } from "./procedures.ts";

export const webhookRoutes: Route[] = [
  route("PUT", "/webhooks/:key", putEndpoint, "Save a webhook", {
    description:
      "Belfry posts each event to `url`, signed as Standard Webhooks, until it is answered with a 2xx.",
    example: {
      key: "shop",
      url: "https://shop.example/hooks/belfry",
      events: ["delivery.bounced", "consent.changed"],
    },
  }),
  route("GET", "/webhooks", listEndpoints, "List webhooks"),
  route("GET", "/webhooks/:key", getEndpoint, "Get a webhook"),
  route("DELETE", "/webhooks/:key", deleteEndpoint, "Delete a webhook"),
  route("POST", "/webhooks/:key/rotate", rotateSecret, "Rotate a webhook secret", {
    description: "For a day, requests are signed with both the new secret and the old one.",
  }),
  route("POST", "/webhooks/:key/test", testEndpoint, "Test a webhook", { idempotency: "keyFirst" }),
  route("GET", "/webhooks/:key/events", listEvents, "List webhook events"),
  route("POST", "/webhooks/:key/replay", replayEvents, "Replay webhook events"),
];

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

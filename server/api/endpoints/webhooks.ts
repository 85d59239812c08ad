import * as webhooks from "#server/insight/webhooks/endpoints.ts";
import { listEvents, replayEvents } from "#server/insight/webhooks/log.ts";
import { mutation, query } from "./table.ts";

export const webhookEndpoints = {
  put: mutation(webhooks.putEndpoint, "PUT /webhooks/:key", "Save a webhook", {
    description:
      "Belfry posts each event to `url`, signed as Standard Webhooks, until it is answered with a 2xx.",
    example: {
      key: "shop",
      url: "https://shop.example/hooks/belfry",
      events: ["delivery.bounced", "consent.changed"],
    },
  }),
  list: query(webhooks.listEndpoints, "GET /webhooks", "List webhooks"),
  get: query(webhooks.getEndpoint, "GET /webhooks/:key", "Get a webhook"),
  delete: mutation(webhooks.deleteEndpoint, "DELETE /webhooks/:key", "Delete a webhook"),
  rotate: mutation(webhooks.rotateSecret, "POST /webhooks/:key/rotate", "Rotate a webhook secret", {
    description: "For a day, requests are signed with both the new secret and the old one.",
  }),
  test: mutation(webhooks.testEndpoint, "POST /webhooks/:key/test", "Test a webhook", {
    idempotency: "keyFirst",
  }),
  events: query(listEvents, "GET /webhooks/:key/events", "List webhook events"),
  replay: mutation(replayEvents, "POST /webhooks/:key/replay", "Replay webhook events"),
};

import type { z } from "zod";
import * as stored from "#server/insight/deliveries/notifications.ts";
import { sendNotification } from "#server/sending/notifications/accept.ts";
import { batchItemSchema, sendNotifications } from "#server/sending/notifications/batch.ts";
import { cancelNotifications } from "#server/sending/notifications/cancel.ts";
import { acceptedSchema, maxRequestBytes, notificationInput } from "#server/sending/notifications/input.ts";
import { parseItemsAhead } from "#server/workspace/access/items.ts";
import { withJson } from "#server/workspace/requests/request.ts";
import type { RestContext, Route } from "#server/workspace/requests/route.ts";
import { mutation, query, route } from "./table.ts";

async function send(c: RestContext): Promise<Response> {
  const { id, traceId, replayed } = await withJson(c, maxRequestBytes, (body) =>
    sendNotification(c.get("ctx"), body as z.input<typeof notificationInput>),
  );
  if (replayed) c.header("idempotent-replayed", "true");
  return c.json({ id, traceId }, 202);
}

const example = {
  template: "order-shipped",
  to: { id: "u_92", email: "ada@example.com" },
  data: { orderId: 8814 },
};

const sendRoute: Route = {
  method: "POST",
  path: "/notifications",
  handle: send,
  summary: "Send a notification",
  permission: sendNotification.permission,
  input: notificationInput,
  output: acceptedSchema,
  status: 202,
  description:
    "Answers after the commit: from then on the notification is never lost. Consent, quiet hours and caps are read when it is sent.",
  example,
};

export const notificationEndpoints = {
  send: { ...mutation(sendNotification), route: sendRoute },
  batch: route(sendNotifications, "POST /notifications/batch", "Send a batch", {
    status: 202,
    sameRequest: ({ notifications }) => parseItemsAhead(batchItemSchema, notifications),
    description:
      "Accepts up to 1,000 notifications in one commit. One that is refused holds up no other, so look at each result.",
    example: { notifications: [{ ...example, idempotencyKey: "shipped-8814" }] },
  }),
  cancel: route(cancelNotifications, "POST /notifications/cancel", "Cancel notifications", {
    description: "Stops whatever has not yet gone to a provider, of every send with this `cancelKey`.",
    example: { cancelKey: "cart-8814" },
  }),
  dismiss: mutation(
    stored.dismissNotifications,
    "POST /notifications/dismiss",
    "Dismiss failed notifications",
  ),
  list: query(stored.listNotifications, "GET /notifications", "List notifications"),
  get: query(stored.getNotification, "GET /notifications/:id", "Get a notification", {
    description: "With its deliveries: one for each channel and device.",
  }),
};

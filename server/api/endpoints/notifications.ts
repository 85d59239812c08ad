import type { z } from "zod";
import {
  dismissNotifications,
  getNotification,
  listNotifications,
} from "#server/insight/deliveries/notifications.ts";
import { sendNotification } from "#server/sending/notifications/accept.ts";
import { batchItemSchema, sendNotifications } from "#server/sending/notifications/batch.ts";
import { cancelNotifications } from "#server/sending/notifications/cancel.ts";
import { acceptedSchema, maxRequestBytes, notificationInput } from "#server/sending/notifications/input.ts";
import { parseItemsAhead } from "#server/workspace/access/items.ts";
import { withJson } from "#server/workspace/requests/request.ts";
import { type RestContext, type Route, route } from "#server/workspace/requests/route.ts";
import { mutation, query, router } from "./procedures.ts";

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

export const notificationRoutes: Route[] = [
  {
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
  },
  route("POST", "/notifications/batch", sendNotifications, "Send a batch", {
    status: 202,
    sameRequest: ({ notifications }) => parseItemsAhead(batchItemSchema, notifications),
    description:
      "Accepts up to 1,000 notifications in one commit. One that is refused holds up no other, so look at each result.",
    example: { notifications: [{ ...example, idempotencyKey: "shipped-8814" }] },
  }),
  route("POST", "/notifications/cancel", cancelNotifications, "Cancel notifications", {
    description: "Stops whatever has not yet gone to a provider, of every send with this `cancelKey`.",
    example: { cancelKey: "cart-8814" },
  }),
  route("POST", "/notifications/dismiss", dismissNotifications, "Dismiss failed notifications"),
  route("GET", "/notifications", listNotifications, "List notifications"),
  route("GET", "/notifications/:id", getNotification, "Get a notification", {
    description: "With its deliveries: one for each channel and device.",
  }),
];

export const notificationRouter = router({
  send: mutation(sendNotification),
  get: query(getNotification),
  list: query(listNotifications),
  dismiss: mutation(dismissNotifications),
});

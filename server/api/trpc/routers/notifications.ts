import { mutation, query, router } from "./procedures.ts";
import {
  dismissNotifications,
  getNotification,
  listNotifications,
} from "#server/insight/deliveries/notifications.ts";
import { sendNotification } from "#server/sending/notifications/accept.ts";

export const notificationRouter = router({
  send: mutation(sendNotification),
  get: query(getNotification),
  list: query(listNotifications),
  dismiss: mutation(dismissNotifications),
});

import { missingWorker } from "./obstacle.ts";
import type { Account, TimeWords } from "#server/ledger/deliveries/words.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Notification } from "./notification-views.ts";

async function whyWaiting(ctx: Ctx, notification: Notification, at: TimeWords): Promise<Account> {
  const { digestClosesAt, sendAt, cancelKey, lane } = notification;
  if (digestClosesAt) {
    return {
      explanation: `Not sent yet: it is being gathered with others like it into one digest, which goes ${at(new Date(digestClosesAt))}.`,
      nextStep: "Nothing: the digest goes by itself.",
    };
  }
  if (sendAt && new Date(sendAt) > ctx.clock.now()) {
    return {
      explanation: `Not sent yet: it is scheduled to go ${at(new Date(sendAt))}.`,
      nextStep: `Nothing: it goes by itself${cancelKey === null ? "" : ", unless the application cancels it"}.`,
    };
  }
  const obstacle = await missingWorker(ctx.db, lane);
  return {
    explanation: obstacle ? `Waiting: ${obstacle.because}.` : "Waiting for its turn to be sent.",
    nextStep: obstacle?.nextStep ?? "Nothing: Belfry sends it as soon as it can.",
  };
}

/** What became of a notification as a whole, fit to paste to its recipient, and what to do next. */
export async function explainNotification(
  ctx: Ctx,
  notification: Notification,
  at: TimeWords,
): Promise<Account> {
  const { state, error, digestId, campaignId } = notification;
  const asked = at(new Date(notification.createdAt));
  switch (state) {
    case "created":
      return whyWaiting(ctx, notification, at);
    case "failed":
      return {
        explanation: `Not sent: the application asked for it ${asked}, but its request could not be understood.`,
        nextStep: `Show a developer what is wrong, and have the application ask again: ${error}`,
      };
    case "cancelled":
      return {
        explanation:
          campaignId === null
            ? `Cancelled: the application asked for it ${asked}, and then withdrew it. What had not gone by then was not sent.`
            : "Cancelled: its campaign was stopped. What had not gone by then was not sent.",
        nextStep: "If they should have it after all, it must be asked for again.",
      };
    case "dispatched":
      return digestId
        ? {
            explanation: `It was asked for ${asked}, and was merged with others like it into one digest.`,
            nextStep: "Open the digest's delivery to see what became of it.",
          }
        : {
            explanation: `It was asked for ${asked}.`,
            nextStep: "Open each delivery to see what became of it.",
          };
  }
}

import { minuteMs } from "#server/platform/time/durations.ts";
import type { Background } from "#server/platform/runtime/queue.ts";
import { dispatchEnded, startDispatch } from "./dispatch.ts";
import { pruneEvents } from "./log.ts";

export const webhookBackground: Background = {
  chores: {
    dispatchWebhooks: { everyMs: 500, run: startDispatch, stop: dispatchEnded },
    pruneWebhookEvents: { everyMs: minuteMs, run: pruneEvents },
  },
};

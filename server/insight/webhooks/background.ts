import type { Background } from "#server/platform/runtime/queue.ts";
import { dispatchEnded, startDispatch } from "./dispatch.ts";

export const webhookBackground: Background = {
  chores: {
    dispatchWebhooks: { everyMs: 500, run: startDispatch, stop: dispatchEnded },
  },
};

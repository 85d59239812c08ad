import type { Background } from "#server/platform/runtime/queue.ts";
import { anyEndpointDue, dispatchEnded, startDispatch } from "./dispatch.ts";

export const webhookBackground: Background = {
  chores: {
    dispatchWebhooks: { everyMs: 500, due: anyEndpointDue, run: startDispatch, stop: dispatchEnded },
  },
};

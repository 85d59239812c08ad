import type { Background } from "#server/platform/runtime/queue.ts";
import { closeDigests } from "./close.ts";
import { reviewEscalations } from "./escalation.ts";

export const flowBackground: Background = {
  chores: {
    closeDigests: { everyMs: 500, run: closeDigests },
    reviewEscalations: { everyMs: 500, run: reviewEscalations },
  },
};

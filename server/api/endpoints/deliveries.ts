import { getDelivery } from "#server/insight/deliveries/detail.ts";
import { exportDeliveries, listDeliveries } from "#server/insight/deliveries/list.ts";
import * as deadLetters from "#server/insight/repair/dead-letters.ts";
import { replayDelivery } from "#server/insight/repair/replay.ts";
import { resendDelivery } from "#server/insight/repair/resend.ts";
import { csvRoute, mutation, query } from "./table.ts";

export const deliveryEndpoints = {
  list: query(listDeliveries, "GET /deliveries", "List deliveries", {
    description:
      "Newest first. A filter with few matches may give a short or empty page: follow `nextCursor` until it is null.",
    example: { recipient: "u_92", state: "failed" },
  }),
  export: csvRoute(exportDeliveries, "/deliveries/export", "Export deliveries"),
  get: query(getDelivery, "GET /deliveries/:id", "Get a delivery", {
    description: "Adds an explanation, the timeline and the exact content.",
  }),
  replay: mutation(replayDelivery, "POST /deliveries/:id/replay", "Replay a delivery", {
    description: "Tries a `failed` or `unknown` delivery again, with fresh attempts.",
  }),
  resend: mutation(resendDelivery, "POST /deliveries/:id/resend", "Resend a delivery", {
    status: 202,
    description:
      "Makes a new notification for the same person and channel. With `address`, it goes to a corrected address. Consent applies to it like any other, and the first can no longer be replayed.",
  }),
  deadLetters: {
    list: query(deadLetters.listDeadLetters, "GET /dead-letters", "List dead letters"),
    causes: query(deadLetters.listDeadLetterCauses, "GET /dead-letters/causes", "List dead letter causes"),
    replay: mutation(deadLetters.replayDeadLetters, "POST /dead-letters/replay", "Replay dead letters"),
    discard: mutation(deadLetters.discardDeadLetters, "POST /dead-letters/discard", "Discard dead letters"),
  },
};

import { getDelivery } from "#server/insight/deliveries/detail.ts";
import { exportDeliveries, listDeliveries } from "#server/insight/deliveries/list.ts";
import {
  discardDeadLetters,
  listDeadLetterCauses,
  listDeadLetters,
  replayDeadLetters,
} from "#server/insight/repair/dead-letters.ts";
import { replayDelivery } from "#server/insight/repair/replay.ts";
import { resendDelivery } from "#server/insight/repair/resend.ts";
import { csvRoute, type Route, route } from "#server/workspace/requests/route.ts";
import { mutation, query, router } from "./procedures.ts";

export const deliveryRoutes: Route[] = [
  route("GET", "/deliveries", listDeliveries, "List deliveries", {
    description:
      "Newest first. A filter with few matches may give a short or empty page: follow `nextCursor` until it is null.",
    example: { recipient: "u_92", state: "failed" },
  }),
  csvRoute("/deliveries/export", exportDeliveries, "Export deliveries"),
  route("GET", "/deliveries/:id", getDelivery, "Get a delivery", {
    description: "Adds an explanation, the timeline and the exact content.",
  }),
  route("POST", "/deliveries/:id/replay", replayDelivery, "Replay a delivery", {
    description: "Tries a `failed` or `unknown` delivery again, with fresh attempts.",
  }),
  route("POST", "/deliveries/:id/resend", resendDelivery, "Resend a delivery", {
    status: 202,
    description:
      "Makes a new notification for the same person and channel. With `address`, it goes to a corrected address. Consent applies to it like any other, and the first can no longer be replayed.",
  }),
  route("GET", "/dead-letters", listDeadLetters, "List dead letters"),
  route("GET", "/dead-letters/causes", listDeadLetterCauses, "List dead letter causes"),
  route("POST", "/dead-letters/replay", replayDeadLetters, "Replay dead letters"),
  route("POST", "/dead-letters/discard", discardDeadLetters, "Discard dead letters"),
];

export const deliveryRouter = router({
  list: query(listDeliveries),
  get: query(getDelivery),
  replay: mutation(replayDelivery),
  resend: mutation(resendDelivery),
  deadLetters: router({
    list: query(listDeadLetters),
    causes: query(listDeadLetterCauses),
    replay: mutation(replayDeadLetters),
    discard: mutation(discardDeadLetters),
  }),
});

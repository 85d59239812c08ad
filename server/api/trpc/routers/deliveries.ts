import { resendDelivery } from "#server/insight/repair/resend.ts";
import { mutation, query, router } from "./procedures.ts";
import {
  discardDeadLetters,
  listDeadLetterCauses,
  listDeadLetters,
  replayDeadLetters,
} from "#server/insight/repair/dead-letters.ts";
import { getDelivery } from "#server/insight/deliveries/detail.ts";
import { listDeliveries } from "#server/insight/deliveries/list.ts";
import { replayDelivery } from "#server/insight/repair/replay.ts";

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

import { reportSpan, spanIdOf } from "#server/platform/base/trace.ts";
import type { Answer } from "../batches/batch.ts";

/** One span for each delivery of a call. A campaign is one trace, and a million spans would make it useless. */
export function reportCall({ request, outcomes, startedAt, endedAt }: Answer): void {
  if (!reportSpan) return;
  for (const [index, { delivery, message }] of request.members.entries()) {
    const outcome = outcomes?.[index]?.kind;
    if (!outcome || delivery.campaignId !== null) continue;
    reportSpan({
      name: `send ${delivery.channel}`,
      kind: "client",
      traceId: message.traceId,
      parentId: spanIdOf(delivery.notificationId),
      startedAt,
      endedAt,
      failed: outcome !== "accepted",
      attributes: {
        "belfry.delivery_id": message.deliveryId,
        "belfry.lane": delivery.lane,
        "belfry.provider": request.provider.key,
        "belfry.attempt": delivery.attempts + 1,
        "belfry.outcome": outcome,
      },
    });
  }
}

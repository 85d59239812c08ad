import type { Message } from "#server/channels/adapter/adapter.ts";
import { formatDeliveryId } from "#server/channels/messages/ids.ts";
import { channelDefinitions } from "#server/channels/registry.ts";
import { type RenderJob, renderQuickly } from "#server/content/rendering/worker-rendering.ts";
import { dropSuppressedCopies } from "#server/ledger/deliveries/copies.ts";
import type { Sendable } from "#server/ledger/rules/evaluate.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { receiptUrlFor } from "#server/providers/reports/receipt-address.ts";
import type { Conditions } from "#server/providers/routing/conditions.ts";
import type { Fallback } from "#server/providers/routing/dispatcher.ts";
import type { Candidate, Ready, Slow } from "./batch.ts";
import { slowRenderings } from "./slow-messages.ts";

/** Makes the delivery's message, unless that would take long or cannot be done. `at` is "now" in the template. */
export function makeMessage(
  ctx: Ctx,
  { settings, now: at }: Pick<Conditions, "settings" | "now">,
  candidate: Candidate,
  { to, render }: Pick<Sendable, "to" | "render">,
  fallback: Fallback,
): Ready | Slow | { error: string } {
  const { delivery, intent, failures, category, copySuppressions } = candidate;
  const deliveryId = formatDeliveryId(delivery);
  const kept = slowRenderings(ctx);
  const keyOf = ({ version, locale, scope }: RenderJob): string =>
    JSON.stringify([deliveryId, version.id, locale, scope.recipient, candidate.row.repeatKey]);
  let job: RenderJob | undefined;
  let renderedAt = at;
  const rendered = render(ctx, deliveryId, {
    tracking: settings.tracking,
    render(given) {
      const earlier = kept.size > 0 ? kept.get(keyOf(given)) : undefined;
      renderedAt = earlier?.at ?? at;
      return earlier ? structuredClone(earlier.rendering) : renderQuickly((job = given));
    },
  });
  if ("error" in rendered)
    return rendered.tooSlow && job ? { candidate, wanted: { key: keyOf(job), job } } : rendered;

  // Fields are named one by one, since spreading costs as much as rendering does.
  const { locale, variables, content, envelope } = rendered;
  const droppedCopies =
    envelope && intent.options?.email && dropSuppressedCopies(envelope, copySuppressions, category);
  const urgent = delivery.lane === "critical";
  const message: Message = {
    deliveryId,
    recipientId: delivery.recipientId,
    to,
    content,
    envelope,
    receiptUrl: channelDefinitions[delivery.channel].appReceipts && receiptUrlFor(ctx, deliveryId, content),
    traceId: intent.traceId,
    secret: intent.hasSecrets,
    urgent,
    impatient: (urgent && fallback === "untried") || undefined,
    expiresAt: new Date(delivery.expiresAt),
  };
  return { candidate, delivery, locale, variables, message, droppedCopies, failures, fallback, renderedAt };
}

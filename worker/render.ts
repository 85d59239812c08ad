import { compose, type Personalisation } from "#server/ledger/rules/compose.ts";
import { dropSuppressedCopies } from "#server/ledger/deliveries/copies.ts";
import { formatDeliveryId } from "#server/channels/messages/ids.ts";
import type { WatchedProvider } from "#server/providers/health/health.ts";
import type { Message } from "#server/channels/adapter/adapter.ts";
import { receiptUrlFor } from "#server/providers/reports/receipt-address.ts";
import type { Rendering } from "#server/content/definition/version.ts";
import { type RenderJob, renderQuickly } from "#server/content/rendering/quick-rendering.ts";
import type { Member } from "./batch.ts";
import type { Scene } from "./scene.ts";
import { type Slow, slowRenderings } from "./slow-messages.ts";
import { type Subject, trafficOf } from "./subjects.ts";

export interface Ready extends Subject, Personalisation, Member {
  /** What "now" meant in the template. */
  renderedAt: number;
}

interface Wanted extends Personalisation {
  provider: WatchedProvider;
  to: string;
  /** Set when it must be as it was at that time, to repeat a request. */
  asAt?: number;
}

/** Makes the delivery's message, unless that would take long or cannot be done. */
export function render(scene: Scene, subject: Subject, wanted: Wanted): Ready | Slow | { error: string } {
  // Fields are named one by one here and below, since spreading costs as much as rendering does.
  const { delivery, row, intent, failures, person, version, category, domain } = subject;
  const { recipientId, channel } = delivery;
  const { locale, variables, provider, to, asAt } = wanted;
  const deliveryId = formatDeliveryId(delivery);
  const keyOf = (): string => JSON.stringify([deliveryId, version.id, locale, variables, asAt]);
  const kept = slowRenderings(scene.ctx);
  const earlier = kept.size > 0 ? kept.get(keyOf()) : undefined;
  const renderedAt = earlier?.at ?? asAt ?? scene.now;

  let job: RenderJob | undefined;
  const composed = compose(
    scene.ctx,
    {
      locale,
      variables,
      deliveryId,
      recipientId,
      channel,
      version,
      category,
      intent,
      now: new Date(renderedAt),
    },
    {
      tracking: scene.settings.tracking,
      render: (given): Rendering =>
        earlier ? structuredClone(earlier.rendering) : renderQuickly((job = given)),
    },
  );
  if ("error" in composed)
    return composed.tooSlow && job ? { subject, wanted: { key: keyOf(), job } } : composed;

  const droppedCopies =
    intent.copySuppressions &&
    composed.envelope &&
    dropSuppressedCopies(composed.envelope, intent.copySuppressions, category);
  const fallback = scene.dispatcher.fallbackFor(provider, trafficOf(subject), failures);
  const urgent = delivery.lane === "critical";
  const message: Message = {
    deliveryId,
    recipientId,
    to,
    content: composed.content,
    envelope: composed.envelope,
    receiptUrl: channel === "push" ? receiptUrlFor(scene.ctx, deliveryId, composed.content) : undefined,
    traceId: intent.traceId,
    secret: intent.hasSecrets,
    urgent,
    impatient: (urgent && fallback === "untried") || undefined,
    expiresAt: new Date(delivery.expiresAt),
  };
  return {
    delivery,
    row,
    intent,
    person,
    version,
    category,
    locale,
    variables,
    message,
    droppedCopies,
    failures,
    fallback,
    renderedAt,
    domain,
  };
}

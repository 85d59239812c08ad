import { formatNotificationId } from "#server/channels/messages/ids.ts";
import type { Intent } from "#server/ledger/deliveries/intents.ts";
import type { DeliveryRow } from "#server/ledger/deliveries/views.ts";
import type { Accepted } from "#server/sending/notifications/input.ts";
import { newTraceId } from "#server/platform/base/trace.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { conflict } from "#server/platform/base/errors.ts";
import { only, type Queryable, sql } from "#server/platform/db/sql.ts";
import { loadVersion } from "#server/content/rendering/compiled.ts";
import { storeDigests } from "#server/sending/flows/digests.ts";
import { dispatchSends, lockSends } from "#server/sending/flows/sends.ts";

/** Sends the same items again, at once, on the delivery's channel. */
export async function resendDigest(
  ctx: Ctx,
  tx: Queryable,
  { id, options, versionId }: Intent,
  { recipientId, lane, channel }: DeliveryRow,
): Promise<Accepted> {
  const traceId = newTraceId();
  const [masked] = await tx.query<{ items: Intent["data"][] }>(sql`
      select n.options #> '{digest,items}' as items
      from belfry.notifications n join belfry.recipients r on r.id = n.recipient_id where n.id = ${id}`);
  if (!masked) throw conflict("Its recipient has been deleted.");
  const items = masked.items.map((visible, index) => ({
    visible,
    data: options?.digest?.items[index] ?? visible,
    expiresAt: null,
  }));
  const version = await loadVersion(ctx, tx, versionId);
  const pinnedVersionId = version.number === 0 ? versionId : null;
  const ids = await storeDigests(ctx, tx, [
    {
      version,
      pinnedVersionId,
      recipientId,
      lane,
      channels: [channel],
      options,
      traceId,
      items,
      since: ctx.clock.now(),
      resendOf: id,
    },
  ]);
  await dispatchSends(ctx, tx, await lockSends(ctx, tx, ids));
  return { id: formatNotificationId(only(ids)), traceId };
}

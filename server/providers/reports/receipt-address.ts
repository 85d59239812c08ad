import { type DeliveryKey, parseDeliveryId } from "#server/channels/messages/ids.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { readSignedToken, signedToken } from "#server/platform/runtime/signed-tokens.ts";
import type { Message } from "#server/channels/adapter/adapter.ts";

const purpose = "push receipt";
/** FCM and APNs take 4,096 bytes and Web Push 3,993. The rest is for the adapters' own fields. */
const roomBytes = 3600;

/** Undefined for a push so long that the address might get it refused: the message matters more than its receipt. */
export function receiptUrlFor(ctx: Ctx, deliveryId: string, content: Message["content"]): string | undefined {
  const url = `${ctx.config.url}/r/${signedToken(ctx, purpose, deliveryId)}`;
  return Buffer.byteLength(JSON.stringify(content) + url) <= roomBytes ? url : undefined;
}

export function readReceiptToken(ctx: Ctx, token: string): DeliveryKey | undefined {
  return parseDeliveryId(readSignedToken(ctx, purpose, token) ?? "");
}

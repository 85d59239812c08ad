import { type DeliveryKey, parseDeliveryId } from "#server/channels/messages/ids.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { readSignedToken, signedToken } from "#server/platform/runtime/signed-tokens.ts";

// A tracked link is a delivery's token and a destination's. They are signed apart, so that an email costs one
// signature however many links it has.

const deliveryPurpose = "tracked delivery";
const destinationPurpose = "tracked destination";

export function deliveryToken(ctx: Ctx, deliveryId: string): string {
  return signedToken(ctx, deliveryPurpose, deliveryId);
}

export function readDeliveryToken(ctx: Ctx, token: string): DeliveryKey | undefined {
  return parseDeliveryId(readSignedToken(ctx, deliveryPurpose, token) ?? "");
}

export function destinationToken(ctx: Ctx, url: string): string {
  return signedToken(ctx, destinationPurpose, Buffer.from(url).toString("base64url"));
}

export function readDestinationToken(ctx: Ctx, token: string): string | undefined {
  const encoded = readSignedToken(ctx, destinationPurpose, token);
  return encoded && Buffer.from(encoded, "base64url").toString();
}

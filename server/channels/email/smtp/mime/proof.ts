import { timingSafeEqual } from "node:crypto";
import type { Secrets } from "#server/platform/base/secrets.ts";

// A report proves which delivery it concerns by repeating a signed id, from the return path or from this header.
export const proofHeader = "X-Belfry-Delivery";

/** 80 bits, in hex since mail servers change the case of addresses. */
const signatureLength = 20;
const proofPattern = /(?<![a-z\d])([a-z]{3,5}_\w{3,40})\.([\da-f]{20})\b/gi;
/** More than any report repeats, and few enough to check quickly. */
const maxCandidates = 200;
const maxLocalPart = 64;

function signatureOf(secrets: Secrets, deliveryId: string): string {
  return secrets.sign("mail report", deliveryId, "hex").slice(0, signatureLength);
}

export function proofOf(secrets: Secrets, deliveryId: string): string {
  return `${deliveryId}.${signatureOf(secrets, deliveryId)}`;
}

/** The address with the proof as its tag. One too long for that stays as it is, and the header is the proof. */
export function taggedAddress(address: string, proof: string): string {
  const at = address.lastIndexOf("@");
  const local = `${address.slice(0, at)}+${proof}`;
  return local.length > maxLocalPart ? address : local + address.slice(at);
}

/** Whether the text holds something of a proof's shape, valid or not. */
export function mayHoldProof(text: string): boolean {
  return text.search(proofPattern) >= 0;
}

/** The id of the first delivery that the text holds a valid proof of. */
export function provenDelivery(secrets: Secrets, text: string): string | undefined {
  let tried = 0;
  for (const [, id = "", signature = ""] of text.matchAll(proofPattern)) {
    if (++tried > maxCandidates) break;
    const deliveryId = id.toLowerCase();
    const expected = Buffer.from(signatureOf(secrets, deliveryId));
    if (timingSafeEqual(Buffer.from(signature.toLowerCase()), expected)) return deliveryId;
  }
  return undefined;
}

import { createECDH } from "node:crypto";
import { unlessThrows } from "#server/platform/base/errors.ts";

/** Raw P-256 keys in base64url, as browsers and other Web Push tools spell them. */
export interface VapidKeys {
  publicKey: string;
  privateKey: string;
}

export function generateKeys(): VapidKeys {
  const ecdh = createECDH("prime256v1");
  const publicKey = ecdh.generateKeys("base64url");
  // Node leaves out leading zeros.
  const privateKey = Buffer.from(ecdh.getPrivateKey("hex").padStart(64, "0"), "hex").toString("base64url");
  return { publicKey, privateKey };
}

/** Undefined if it is no private key. */
export function publicKeyOf(privateKey: string): string | undefined {
  return unlessThrows(() => {
    const ecdh = createECDH("prime256v1");
    ecdh.setPrivateKey(privateKey, "base64url");
    return privateKey.length === 43 ? ecdh.getPublicKey("base64url") : undefined;
  });
}

import { createCipheriv, createDecipheriv, hash, hkdfSync, randomBytes, timingSafeEqual } from "node:crypto";

export interface Secrets {
  /** Encrypts a JSON value for storage. */
  seal(value: unknown): Buffer<ArrayBuffer>;
  open(sealed: Uint8Array): unknown;
  /** A short URL-safe signature, the same every time. It is valid for this `purpose` alone. */
  sign(purpose: string, text: string): string;
  verify(purpose: string, text: string, signature: string): boolean;
}

const nonceBytes = 12;
const tagBytes = 16;
const blockBytes = 64;
const digestBytes = 32;
/** 132 bits. */
const signatureLength = 22;

function deriveKey(secret: string, use: string): Buffer {
  return Buffer.from(hkdfSync("sha256", secret, "belfry", use, 32));
}

/**
 * HMAC-SHA-256 (RFC 2104) in base64url, for a key of at most one block. An email needs three, and making one of Node's
 * `Hmac` objects costs more than the hashing does. A test holds this to Node's.
 */
function hmacWith(key: Buffer): (text: string) => string {
  const padded = (pad: number, room: number): Buffer => {
    const block = Buffer.alloc(blockBytes + room, pad);
    block.set(key.map((byte) => byte ^ pad));
    return block;
  };
  const reused = padded(0x36, 1024);
  const outer = padded(0x5c, digestBytes);
  return (text) => {
    const inner = blockBytes + 3 * text.length <= reused.length ? reused : padded(0x36, 3 * text.length);
    const end = blockBytes + inner.write(text, blockBytes);
    outer.write(hash("sha256", inner.subarray(0, end), "binary"), blockBytes, "binary");
    return hash("sha256", outer, "base64url");
  };
}

export function createSecrets(secret: string): Secrets {
  const sealingKey = deriveKey(secret, "seal");
  const hmac = hmacWith(deriveKey(secret, "sign"));
  const sign = (purpose: string, text: string): string =>
    hmac(`${purpose}\n${text}`).slice(0, signatureLength);

  return {
    seal(value) {
      const nonce = randomBytes(nonceBytes);
      const cipher = createCipheriv("aes-256-gcm", sealingKey, nonce);
      return Buffer.concat([
        nonce,
        cipher.update(JSON.stringify(value)),
        cipher.final(),
        cipher.getAuthTag(),
      ]);
    },
    open(sealed) {
      const decipher = createDecipheriv("aes-256-gcm", sealingKey, sealed.subarray(0, nonceBytes));
      decipher.setAuthTag(sealed.subarray(-tagBytes));
      const text = Buffer.concat([decipher.update(sealed.subarray(nonceBytes, -tagBytes)), decipher.final()]);
      return JSON.parse(text.toString()) as unknown;
    },
    sign,
    verify(purpose, text, signature) {
      const given = Buffer.from(signature);
      return given.length === signatureLength && timingSafeEqual(given, Buffer.from(sign(purpose, text)));
    },
  };
}

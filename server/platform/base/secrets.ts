import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createSecretKey,
  hkdfSync,
  type KeyObject,
  randomBytes,
  timingSafeEqual,
} from "node:crypto";

export interface Secrets {
  /** Encrypts a JSON value for storage. */
  seal(value: unknown): Buffer<ArrayBuffer>;
  open(sealed: Uint8Array): unknown;
  /** A short URL-safe signature, the same every time. It is valid for this `purpose` alone. */
  sign(purpose: string, text: string, encoding?: "base64url" | "hex"): string;
  verify(purpose: string, text: string, signature: string): boolean;
}

const nonceBytes = 12;
const tagBytes = 16;
/** 132 bits in base64url. */
const signatureLength = 22;

function deriveKey(secret: string, use: string): KeyObject {
  return createSecretKey(Buffer.from(hkdfSync("sha256", secret, "belfry", use, 32)));
}

export function createSecrets(secret: string): Secrets {
  const sealingKey = deriveKey(secret, "seal");
  const signingKey = deriveKey(secret, "sign");
  const sign: Secrets["sign"] = (purpose, text, encoding = "base64url") =>
    createHmac("sha256", signingKey).update(`${purpose}\n${text}`).digest(encoding).slice(0, signatureLength);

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

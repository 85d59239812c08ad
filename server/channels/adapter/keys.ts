import { createPrivateKey, createPublicKey, type KeyObject, sign } from "node:crypto";
import { unlessThrows } from "#server/platform/base/errors.ts";

/** A key as people paste it: with or without its PEM lines, and with its line breaks lost or spelled `\n`. */
export function derOf(pasted: string): Buffer {
  return Buffer.from(pasted.replaceAll(/-----[A-Z ]+-----|\\[rn]|[\s"]/g, ""), "base64");
}

export function readP256Key(kind: "public" | "private", pasted: string): KeyObject | undefined {
  const der = derOf(pasted);
  const key = unlessThrows(() =>
    kind === "public"
      ? createPublicKey({ key: der, format: "der", type: "spki" })
      : createPrivateKey({ key: der, format: "der", type: "pkcs8" }),
  );
  return key?.asymmetricKeyDetails?.namedCurve === "prime256v1" ? key : undefined;
}

const encode = (value: unknown): string => Buffer.from(JSON.stringify(value)).toString("base64url");

/** RS256 with an RSA key, and ES256 with a P-256 one. */
export function signJwt(header: object, claims: object, key: KeyObject): string {
  const unsigned = `${encode(header)}.${encode(claims)}`;
  const signature = sign("sha256", Buffer.from(unsigned), { key, dsaEncoding: "ieee-p1363" });
  return `${unsigned}.${signature.toString("base64url")}`;
}

import { type KeyObject, sign } from "node:crypto";

const encode = (value: unknown): string => Buffer.from(JSON.stringify(value)).toString("base64url");

/** RS256 with an RSA key, and ES256 with a P-256 one. */
export function signJwt(header: object, claims: object, key: KeyObject): string {
  const unsigned = `${encode(header)}.${encode(claims)}`;
  const signature = sign("sha256", Buffer.from(unsigned), { key, dsaEncoding: "ieee-p1363" });
  return `${unsigned}.${signature.toString("base64url")}`;
}

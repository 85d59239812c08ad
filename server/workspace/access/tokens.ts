import { hash, randomBytes } from "node:crypto";

export function randomToken(): string {
  return randomBytes(24).toString("hex");
}

/** A token is too long to guess, so a fast hash is enough to make a stolen table useless. */
export function hashToken(token: string): string {
  return hash("sha256", token);
}

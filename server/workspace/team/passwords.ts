import { randomBytes, scrypt, type ScryptOptions, timingSafeEqual } from "node:crypto";
import { promisify } from "node:util";

const deriveKey = promisify<string, Buffer, number, ScryptOptions, Buffer>(scrypt);
const saltBytes = 16;

/** 16 MiB five times over: as hard to guess as one pass over 128 MiB, in an eighth of the memory. */
function derive(password: string, salt: Buffer): Promise<Buffer> {
  return deriveKey(password.normalize("NFKC"), salt, 32, { N: 2 ** 14, r: 8, p: 5 });
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(saltBytes);
  return Buffer.concat([salt, await derive(password, salt)]).toString("base64");
}

/** Takes as long without a hash as with one, so that timing does not show who has an account. */
export async function verifyPassword(password: string, hash: string | undefined): Promise<boolean> {
  const stored = Buffer.from(hash ?? "", "base64");
  const derived = await derive(password, stored.subarray(0, saltBytes));
  return hash !== undefined && timingSafeEqual(derived, stored.subarray(saltBytes));
}

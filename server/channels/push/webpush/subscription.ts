import { ECDH } from "node:crypto";
import { z } from "zod";
import { isLoopback } from "../../adapter/fields.ts";
import { parseJson } from "../../adapter/http.ts";
import { unlessThrows } from "#server/platform/base/errors.ts";

/** A browser's push subscription. Whoever has its endpoint can follow that browser, so it is never shown. */
export interface Subscription {
  endpoint: string;
  /** Both base64url. */
  auth: string;
  p256dh: string;
}

export const subscriptionHint =
  "Use the browser's whole subscription: {endpoint, keys: {p256dh, auth}}, with an https endpoint.";

function isEndpoint(text: string): boolean {
  const url = URL.parse(text);
  if (!url || url.username || url.password) return false;
  return url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url.hostname));
}

const isOnCurve = (point: string): unknown =>
  unlessThrows(() => ECDH.convertKey(point, "prime256v1", "base64url"));

const bytes = (length: number): z.ZodString =>
  z
    .string()
    .refine((text) => Buffer.from(text, "base64").length === length)
    .overwrite((text) => Buffer.from(text, "base64").toString("base64url"));

const subscriptionSchema = z.object({
  endpoint: z.string().trim().refine(isEndpoint),
  keys: z.object({ auth: bytes(16), p256dh: bytes(65).refine(isOnCurve) }),
});

/**
 * The one spelling of a subscription, given as an object or as JSON. It ends in the browser's public key, since
 * a token's last characters are what people see of it.
 */
export function toToken(given: unknown): string | undefined {
  const parsed = subscriptionSchema.safeParse(typeof given === "string" ? parseJson(given) : given).data;
  return parsed && `${new URL(parsed.endpoint).href} ${parsed.keys.auth} ${parsed.keys.p256dh}`;
}

export function fromToken(token: string): Subscription | undefined {
  const [, endpoint, auth, p256dh] = /^(https?:\/\/\S+) ([\w-]{22}) ([\w-]{87})$/.exec(token) ?? [];
  return endpoint && auth && p256dh ? { endpoint, auth, p256dh } : undefined;
}

/** Any address or token, unless it is a subscription. */
export function withoutEndpoint(address: string): string {
  return fromToken(address) ? `…${address.slice(-12)}` : address;
}

import { randomBytes } from "node:crypto";
import type { Config } from "#server/platform/base/config.ts";

/** For the scripts that the console's layouts write into a page. */
export const nonceHeader = "x-belfry-nonce";

export const newNonce = (): string => randomBytes(16).toString("base64");

/** Only scripts with this page's nonce run, and those that they load. */
export function contentSecurityPolicy(nonce: string, dev: boolean): string {
  return [
    "default-src 'self'",
    `script-src 'nonce-${nonce}' 'strict-dynamic'${dev ? " 'unsafe-eval'" : ""}`,
    // An email's preview inherits this policy, and has its own styles, fonts and pictures.
    "style-src 'self' 'unsafe-inline' https:",
    "font-src 'self' data: https:",
    "img-src 'self' data: blob: https: http:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}

export function protectiveHeaders({ url }: Config): Map<string, string> {
  const headers = new Map([
    ["x-content-type-options", "nosniff"],
    // Set-up links, invitations and password resets carry tokens.
    ["referrer-policy", "same-origin"],
  ]);
  return url.startsWith("https:") ? headers.set("strict-transport-security", "max-age=31536000") : headers;
}

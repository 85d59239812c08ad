import { createPrivateKey } from "node:crypto";
import type { Clock } from "#server/platform/time/clock.ts";
import { type AccessTokens, cachedTokens, formHeaders, grantIn } from "../../adapter/access-tokens.ts";
import type { HttpClient } from "../../adapter/http.ts";
import { signJwt } from "../../adapter/keys.ts";
import type { ServiceAccount } from "./adapter.ts";

const scope = "https://www.googleapis.com/auth/firebase.messaging";
const lifeSeconds = 3600;

/** The SDK's own credential always calls Google's address, with retries and no deadline. */
export function accessTokens(
  account: ServiceAccount,
  url: string,
  http: HttpClient,
  clock: Clock,
): AccessTokens {
  return cachedTokens(async () => {
    const iat = Math.floor(clock.now().getTime() / 1000);
    const claims = { iss: account.client_email, aud: url, scope, iat, exp: iat + lifeSeconds };
    const assertion = signJwt({ alg: "RS256", typ: "JWT" }, claims, createPrivateKey(account.private_key));
    const form = new URLSearchParams({
      grant_type: "urn:ietf:params:oauth:grant-type:jwt-bearer",
      assertion,
    });
    return grantIn(await http.post(url, formHeaders, form.toString()), [assertion]);
  }, clock);
}

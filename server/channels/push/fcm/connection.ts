import { createPrivateKey } from "node:crypto";
import type { AndroidConfig, TokenMessage } from "firebase-admin/messaging";
import type { Clock } from "#server/platform/time/clock.ts";
import type { Connection, Message, Outcome } from "../../adapter/adapter.ts";
import { oneAtATime, rejected, withSafeDetail } from "../../adapter/outcomes.ts";
import { createHttpClient, type HttpClient, isAnswer, traceparent } from "../../adapter/http.ts";
import { timeToLive } from "../../adapter/time-to-live.ts";
import type { FcmConfig, ServiceAccount } from "./adapter.ts";
import { outcomeOf } from "./answers.ts";
import type { Notice } from "../../messages/channel.ts";
import { type AccessTokens, cachedTokens, formHeaders, grantIn } from "../../adapter/access-tokens.ts";
import { signJwt } from "../../adapter/keys.ts";

const scope = "https://www.googleapis.com/auth/firebase.messaging";
const lifeSeconds = 3600;

/** The SDK's own credential always calls Google's address, with retries and no deadline. */
function accessTokens(account: ServiceAccount, url: string, http: HttpClient, clock: Clock): AccessTokens {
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

/** The SDK's message as the SDK writes it, which is with the time to live as a duration. */
type WireMessage = Omit<TokenMessage, "android"> & { android: Omit<AndroidConfig, "ttl"> & { ttl: string } };

/** The delivery id is each platform's tag, so a message that is sent again replaces the one on display. */
function toFcm(
  { to, content, deliveryId, traceId, receiptUrl, urgent, expiresAt }: Message<Notice>,
  now: Date,
): WireMessage {
  const { title, body, url } = content;
  const ttl = timeToLive(expiresAt, now);
  const expiration = String(Math.floor(now.getTime() / 1000) + ttl);
  return {
    token: to,
    notification: { title, body },
    data: { deliveryId, traceId, ...(url && { url }), ...(receiptUrl && { receiptUrl }) },
    android: { ttl: `${ttl}s`, notification: { tag: deliveryId }, ...(urgent && { priority: "high" }) },
    apns: {
      headers: { "apns-collapse-id": deliveryId, "apns-expiration": expiration },
      // Only this wakes an iOS app's service extension, from which it reports delivery.
      ...(receiptUrl && { payload: { aps: { "mutable-content": 1 } } }),
    },
    webpush: {
      headers: { TTL: String(ttl), Urgency: urgent ? "high" : "normal" },
      notification: { tag: deliveryId },
      // FCM refuses the whole message for any other kind of link.
      ...(url?.startsWith("https://") && { fcmOptions: { link: url } }),
    },
  };
}

/**
 * The SDK's own transport sends five times after a reset or a 503, hides the status and headers, and never settles
 * if the answer is cut short, with no switch for any of that. A test holds our request to the SDK's.
 */
export function connectFcm(config: FcmConfig, clock: Clock): Connection<Notice> {
  const { serviceAccount, timeoutSeconds } = config;
  const baseUrl = config.baseUrl ?? "https://fcm.googleapis.com";
  const http = createHttpClient(timeoutSeconds);
  const tokenUrl = `${config.baseUrl ?? "https://oauth2.googleapis.com"}/token`;
  const tokens = accessTokens(serviceAccount, tokenUrl, http, clock);
  const sendUrl = `${baseUrl}/v1/projects/${serviceAccount.project_id}/messages:send`;

  async function sendOne(message: Message<Notice>): Promise<Outcome> {
    if (!message.to) return rejected("The device has no token.", "certain");
    const token = await tokens.get(message.impatient);
    if (typeof token !== "string") return token;
    const headers = {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      traceparent: traceparent(message.traceId),
    };
    const body = JSON.stringify({ message: toFcm(message, clock.now()) });
    const exchange = await http.post(sendUrl, headers, body, message.impatient);
    const outcome = isAnswer(exchange) ? outcomeOf(exchange) : exchange;
    if (outcome.kind === "misconfigured" && outcome.scope === "provider") tokens.forget(token);
    return withSafeDetail(outcome, [token]);
  }

  return { send: oneAtATime(sendOne), close: () => http.close() };
}

import { LRUCache } from "lru-cache";
import { encrypt, getVapidHeaders } from "web-push";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { hourMs } from "#server/platform/time/durations.ts";
import { namesPrivateNetwork, privateNetworkRefusal } from "#server/platform/network/private-network.ts";
import type { Connection, Message, Outcome } from "../../adapter/adapter.ts";
import {
  faultIn,
  misconfigured,
  oneAtATime,
  rejected,
  throttled,
  withSafeDetail,
} from "../../adapter/outcomes.ts";
import { createGuardedClient } from "../../adapter/guarded-http.ts";
import { type Answer, isAnswer, outcomeOfStatus, retryAfterMs } from "../../adapter/http.ts";
import { timeToLive } from "../../adapter/time-to-live.ts";
import type { WebPushConfig } from "./adapter.ts";
import { fromToken, subscriptionHint, toToken } from "./subscription.ts";
import type { VapidKeys } from "./vapid.ts";
import type { Notice } from "../../messages/channel.ts";

/** Waiting spends no attempt, so an endpoint that asked for no wait could keep a worker busy. */
const minWaitMs = 5000;
/** What fits in the 4,096 bytes that every push service takes. */
const maxPayloadBytes = 3993;
const encoding = "aes128gcm";
/** A token lasts 12 hours, and Apple's service asks that it be renewed no more than hourly. */
const renewAfterMs = 2 * hourMs;

/** Whoever subscribes chooses the server, so no answer is taken to be about the provider as a whole. */
export function outcomeOf(answer: Answer): Outcome {
  const { status } = answer;
  if (status < 300) return { kind: "accepted" };
  const detail = `${status} ${answer.text}`;
  if (status === 404 || status === 410) return { kind: "dead_address", detail };
  if (status === 401 || status === 403) return misconfigured("recipient", detail);
  // Microsoft's service says 406.
  if (status === 429 || status === 406) {
    const afterMs = retryAfterMs(answer);
    return throttled("recipient", detail, afterMs === undefined ? undefined : Math.max(afterMs, minWaitMs));
  }
  if (status >= 500 || status === 413) return outcomeOfStatus(answer, detail);
  return rejected(detail, faultIn(detail));
}

/** An error page may quote the endpoint in any spelling, so each long run of its characters is hidden too. */
function partsOf(url: URL): string[] {
  return [url.href, ...((url.pathname + url.search).match(/[\w-]{8,}/g) ?? [])];
}

const unsendable = (detail: string): Outcome => rejected(detail, "certain");

export function connectWebPush(config: WebPushConfig & VapidKeys, ctx: Ctx): Connection<Notice> {
  const http = createGuardedClient(ctx, config.timeoutSeconds);
  const authorizations = new LRUCache<string, string>({
    max: 1000,
    ttl: renewAfterMs,
    memoMethod: (origin) =>
      getVapidHeaders(origin, config.subject, config.publicKey, config.privateKey, encoding).Authorization,
  });

  async function sendOne(message: Message<Notice>): Promise<Outcome> {
    const { to, content, deliveryId, traceId, receiptUrl } = message;
    // A test message's is as it was pasted.
    const subscription = fromToken(to) ?? fromToken(toToken(to) ?? "");
    if (!subscription) return unsendable(subscriptionHint);
    if (namesPrivateNetwork(subscription.endpoint, ctx.config.allowedNetworks)) {
      return unsendable(`Not sent: ${privateNetworkRefusal}.`);
    }
    const { title, body, url } = content;
    const payload = Buffer.from(
      JSON.stringify({ title, body, url: url || undefined, deliveryId, traceId, receiptUrl }),
    );
    if (payload.length > maxPayloadBytes) {
      return unsendable(
        `The message takes ${payload.length} bytes, and Web Push carries ${maxPayloadBytes}.`,
      );
    }

    const endpoint = new URL(subscription.endpoint);
    const authorization = authorizations.memo(endpoint.origin);
    const headers = {
      authorization,
      "content-encoding": encoding,
      "content-type": "application/octet-stream",
      ttl: String(timeToLive(message.expiresAt, ctx.clock.now())),
      urgency: message.urgent ? "high" : "normal",
    };
    const { cipherText } = encrypt(subscription.p256dh, subscription.auth, payload, encoding);
    const answer = await http.post(endpoint.href, headers, cipherText, message.impatient);
    if (!isAnswer(answer)) return answer;
    const outcome = outcomeOf(answer);
    if (outcome.kind === "accepted") return outcome;
    const jwt = /t=([^,]+)/.exec(authorization)?.[1] ?? authorization;
    return withSafeDetail(outcome, [jwt, ...partsOf(endpoint)]);
  }

  return { send: oneAtATime(sendOne), close: () => http.close() };
}

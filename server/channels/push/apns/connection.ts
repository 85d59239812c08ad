import type { KeyObject } from "node:crypto";
import type { Clock } from "#server/platform/time/clock.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import type { Connection, Message, Outcome } from "../../adapter/adapter.ts";
import { oneAtATime, withSafeDetail } from "../../adapter/outcomes.ts";
import { isAnswer } from "../../adapter/http.ts";
import { readP256Key, signJwt } from "../../adapter/keys.ts";
import { timeToLive } from "../../adapter/time-to-live.ts";
import type { ApnsConfig } from "./adapter.ts";
import { outcomeOf, reasonOf } from "./answers.ts";
import { createHttp2Client } from "./http2.ts";
import type { Notice } from "../../messages/channel.ts";

const origins = { production: "https://api.push.apple.com", sandbox: "https://api.sandbox.push.apple.com" };

/** Apple refuses a token that is an hour old, and a connection that changes its token within 20 minutes. */
const renewAfterMs = 45 * minuteMs;
const renewNoSoonerMs = 20 * minuteMs;

function payloadOf({ content, deliveryId, traceId, receiptUrl }: Message<Notice>): string {
  const { title, body, url } = content;
  // Only `mutable-content` wakes the app's service extension, from which it reports delivery.
  const aps = { alert: { title, body }, sound: "default", "mutable-content": receiptUrl ? 1 : undefined };
  return JSON.stringify({ aps, deliveryId, traceId, url: url || undefined, receiptUrl });
}

export function connectApns(config: ApnsConfig, clock: Clock): Connection<Notice> {
  const baseUrl = new URL(config.baseUrl ?? origins[config.environment]);
  const devices = `${baseUrl.pathname.replace(/\/$/, "")}/3/device/`;
  const http = createHttp2Client(baseUrl.origin, config.timeoutSeconds);
  const key = readP256Key("private", config.privateKey) as KeyObject;
  let current: { jwt: string; madeAt: number } | undefined;

  function tokenAt(now: number): NonNullable<typeof current> {
    if (current && now - current.madeAt < renewAfterMs) return current;
    const claims = { iss: config.teamId, iat: Math.floor(now / 1000) };
    return (current = { jwt: signJwt({ alg: "ES256", kid: config.keyId }, claims, key), madeAt: now });
  }

  async function sendOne(message: Message<Notice>): Promise<Outcome> {
    const now = clock.now();
    const token = tokenAt(now.getTime());
    const headers = {
      ":method": "POST",
      ":path": devices + encodeURIComponent(message.to),
      authorization: `bearer ${token.jwt}`,
      "apns-topic": config.bundleId,
      "apns-push-type": "alert",
      // A message that is sent again replaces the one on display.
      "apns-collapse-id": message.deliveryId,
      "apns-expiration": Math.floor(now.getTime() / 1000) + timeToLive(message.expiresAt, now),
    };
    const answer = await http.request(headers, payloadOf(message), message.impatient);
    if (!isAnswer(answer)) return answer;
    // If Apple calls a young token expired, our clock is wrong, and a new one would not help.
    const mayRenew = now.getTime() - token.madeAt >= renewNoSoonerMs;
    if (mayRenew && answer.status === 403 && reasonOf(answer) === "ExpiredProviderToken") {
      if (current === token) current = undefined;
      return { kind: "transient", detail: "403 ExpiredProviderToken" };
    }
    return withSafeDetail(outcomeOf(answer), [token.jwt]);
  }

  return { send: oneAtATime(sendOne), close: () => Promise.resolve(http.close()) };
}

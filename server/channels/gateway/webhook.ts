import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { LateRefusal, Meaning, ProviderEvent, Webhook, WebhookRequest } from "../adapter/adapter.ts";
import { parseJson } from "../adapter/http.ts";
import { badSignature } from "../adapter/signatures.ts";
import type { GatewayConfig } from "./config.ts";
import { valueAt } from "./rules.ts";

/** The usual words, SMPP's among them. Only a report that says "bounced" or "stopped" condemns a number. */
const statuses: [ProviderEvent["type"], RegExp][] = [
  ["accepted", /^(?:accepted|acceptd|sent|queued|submitted|buffered|enroute)$/],
  ["delivered", /^(?:delivered|delivrd|read)$/],
  ["failed", /^(?:failed|delivery_failed|undelivered|undeliverable|undeliv|rejected|rejectd|expired)$/],
  ["bounced", /^bounced$/],
  ["stopped", /^stopped$/],
];

/** A gateway's report gives no cause that Belfry can read, so only a run of failures tells of our account. */
const refusal: LateRefusal = {
  scope: "country",
  advice: "Check the account and the sender with the gateway.",
};

/** Lets one callback address report on one delivery, without giving the secret to the gateway's logs. */
export function proofOf(webhookSecret: string, deliveryId: string): string {
  return createHmac("sha256", webhookSecret).update(deliveryId).digest("base64url").slice(0, 27);
}

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
const same = (given: string | null | undefined, expected: string): boolean =>
  timingSafeEqual(digest(given ?? ""), digest(expected));

function meaningOf({ channel, reportStatusPath }: GatewayConfig, report: unknown): Meaning | undefined {
  const status = valueAt(report, reportStatusPath)?.trim().toLowerCase() ?? "";
  const type = statuses.find(([, words]) => words.test(status))?.[0];
  if (!type || type === "accepted" || type === "delivered") return type && { type };
  const detail = `The gateway reports it ${status}`;
  // A device is removed only on the answer to a send, which shows that it has not been registered again since.
  if (channel === "push") return { type: "failed", detail };
  return type === "failed" && status !== "expired" ? { type, detail, refusal } : { type, detail };
}

function replyOf(report: unknown): NonNullable<Webhook["replies"]> {
  const [from, body] = [valueAt(report, "from"), valueAt(report, "body") ?? valueAt(report, "text")];
  return from && body ? [{ from: from.trim().replace(/^(?=[1-9])/, "+"), body }] : [];
}

export function readGatewayWebhook(
  config: GatewayConfig,
  request: WebhookRequest,
  now: Date,
  providerKey: string,
): Webhook {
  const { webhookSecret, reportIdPath, reportStatusPath } = config;
  if (!webhookSecret) throw badSignature();
  // A plus in a secret stays a plus.
  const query = new URLSearchParams(new URL(request.url).search.replaceAll("+", "%2B"));
  const body = request.body.toString();
  const reports = [parseJson(body) ?? Object.fromEntries([...query, ...new URLSearchParams(body)])].flat();

  function eventOf(report: unknown, deliveryId: string | undefined): ProviderEvent[] {
    const meaning = meaningOf(config, report);
    if (!meaning || !deliveryId) return [];
    const { type } = meaning;
    // One delivery may fail at two gateways.
    const key = type === "accepted" || type === "delivered" ? type : `${providerKey}:${type}`;
    return [{ deliveryId, key, at: now, ...meaning }];
  }

  const proven = query.get("delivery");
  if (proven && same(query.get("proof"), proofOf(webhookSecret, proven))) {
    return { events: reports.flatMap((report) => eventOf(report, proven)) };
  }
  const bearer = /^bearer +(.*)/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (!same(bearer, webhookSecret) && !same(query.get("secret"), webhookSecret)) throw badSignature();
  const replies = reports.filter(
    (report) =>
      valueAt(report, reportIdPath) === undefined && valueAt(report, reportStatusPath) === undefined,
  );
  return {
    events: reports.flatMap((report) => eventOf(report, valueAt(report, reportIdPath))),
    replies: config.channel === "sms" ? replies.flatMap(replyOf) : undefined,
  };
}

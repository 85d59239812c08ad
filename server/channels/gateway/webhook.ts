import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { LateRefusal, ProviderEvent, Webhook, WebhookRequest } from "../adapter/adapter.ts";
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

function eventOf(
  config: GatewayConfig,
  report: unknown,
  deliveryId: string | undefined,
  at: Date,
  providerKey: string,
): ProviderEvent[] {
  const status = valueAt(report, config.reportStatusPath)?.trim().toLowerCase() ?? "";
  const said = statuses.find(([, words]) => words.test(status))?.[0];
  if (!said || !deliveryId) return [];
  if (said === "accepted" || said === "delivered") return [{ deliveryId, key: said, type: said, at }];
  // A device is removed only on the answer to a send, which shows that it has not been registered again since.
  const type = config.channel === "push" ? "failed" : said;
  // One delivery may fail at two gateways.
  const event = {
    deliveryId,
    key: `${providerKey}:${type}`,
    type,
    at,
    detail: `The gateway reports it ${status}`,
  };
  return [
    config.channel === "sms" && type === "failed" && status !== "expired" ? { ...event, refusal } : event,
  ];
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

  const proven = query.get("delivery");
  if (proven && same(query.get("proof"), proofOf(webhookSecret, proven))) {
    return { events: reports.flatMap((report) => eventOf(config, report, proven, now, providerKey)) };
  }
  const bearer = /^bearer +(.*)/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (!same(bearer, webhookSecret) && !same(query.get("secret"), webhookSecret)) throw badSignature();
  const replies = reports.filter(
    (report) =>
      valueAt(report, reportIdPath) === undefined && valueAt(report, reportStatusPath) === undefined,
  );
  return {
    events: reports.flatMap((report) =>
      eventOf(config, report, valueAt(report, reportIdPath), now, providerKey),
    ),
    replies: config.channel === "sms" ? replies.flatMap(replyOf) : undefined,
  };
}

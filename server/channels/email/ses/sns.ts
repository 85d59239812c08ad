import { type KeyObject, verify, X509Certificate } from "node:crypto";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { dayMs } from "#server/platform/time/durations.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import type { Webhook, WebhookRequest } from "../../adapter/adapter.ts";
import { isLoopback } from "../../adapter/fields.ts";
import { createHttpClient, isAnswer, parseJson } from "../../adapter/http.ts";
import { badSignature } from "../../adapter/signatures.ts";
import type { SesConfig } from "./config.ts";
import { awsOrigin } from "./conventions.ts";
import { eventsOf } from "./events.ts";

/** SNS itself waits 15 s for our answer. */
const timeoutSeconds = 10;

const envelopeSchema = z.object({
  Type: z.enum(["Notification", "SubscriptionConfirmation", "UnsubscribeConfirmation"]),
  MessageId: z.string(),
  TopicArn: z.string(),
  Message: z.string(),
  Timestamp: z.string(),
  Subject: z.string().nullish(),
  Token: z.string().optional(),
  SubscribeURL: z.string().optional(),
  SignatureVersion: z.enum(["1", "2"]),
  Signature: z.string(),
  SigningCertURL: z.string(),
});
type Envelope = z.output<typeof envelopeSchema>;

function signedText(envelope: Envelope): string {
  const names =
    envelope.Type === "Notification"
      ? (["Message", "MessageId", "Subject", "Timestamp", "TopicArn", "Type"] as const)
      : (["Message", "MessageId", "SubscribeURL", "Timestamp", "Token", "TopicArn", "Type"] as const);
  return names
    .map((name) => (typeof envelope[name] === "string" ? `${name}\n${envelope[name]}\n` : ""))
    .join("");
}

/** The only origin from which a certificate is trusted, and the only one that a message can make us call. */
export function snsOrigin({ region, baseUrl }: Pick<SesConfig, "region" | "baseUrl">): string {
  return baseUrl && isLoopback(new URL(baseUrl).hostname)
    ? new URL(baseUrl).origin
    : awsOrigin("sns", region);
}

export function isCertificateUrl(url: string, origin: string): boolean {
  return url.startsWith(origin) && /^\/[\w-]{1,100}\.pem$/.test(url.slice(origin.length));
}

/** While SNS is out of reach the answer is 503, so that it tries again. */
async function download(url: string): Promise<string> {
  const http = createHttpClient(timeoutSeconds);
  const answer = await http.request("GET", url, {}).finally(() => http.close());
  if (isAnswer(answer) && answer.status === 200) return answer.text;
  if (isAnswer(answer) && answer.status < 500 && answer.status !== 429) throw badSignature();
  throw new BelfryError("unavailable", "Belfry could not reach Amazon SNS to check this message.");
}

const signingKeys = new LRUCache<string, KeyObject>({
  max: 100,
  ttl: dayMs,
  fetchMethod: async (url) => new X509Certificate(await download(url)).publicKey,
});

export async function readSesWebhook(
  config: SesConfig,
  { body }: WebhookRequest,
  now: Date,
): Promise<Webhook> {
  const envelope = envelopeSchema.safeParse(parseJson(body)).data;
  const origin = snsOrigin(config);
  // Amazon signs the messages of everyone's topics, so a good signature alone proves nothing.
  if (!envelope || envelope.TopicArn !== config.topicArn) throw badSignature();
  if (!isCertificateUrl(envelope.SigningCertURL, origin)) throw badSignature();

  const key = await signingKeys.forceFetch(envelope.SigningCertURL);
  const hash = envelope.SignatureVersion === "1" ? "sha1" : "sha256";
  if (!verify(hash, Buffer.from(signedText(envelope)), key, Buffer.from(envelope.Signature, "base64"))) {
    throw badSignature();
  }

  if (envelope.Type === "SubscriptionConfirmation") {
    if (!envelope.SubscribeURL?.startsWith(`${origin}/`)) throw badSignature();
    await download(envelope.SubscribeURL);
  }
  if (envelope.Type !== "Notification") return { events: [] };
  return { events: eventsOf(parseJson(envelope.Message), envelope.MessageId, now) };
}

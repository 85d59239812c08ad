import type { Connection, Host, Message, Outcome } from "../adapter/adapter.ts";
import {
  faultIn,
  misconfigured,
  oneAtATime,
  rejected,
  toDetail,
  withSafeDetail,
} from "../adapter/outcomes.ts";
import { type Answer, createHttpClient, isAnswer, outcomeOfStatus, traceparent } from "../adapter/http.ts";
import { timeToLive } from "../adapter/time-to-live.ts";
import { type GatewayConfig, headersIn } from "./config.ts";
import { holds, readAnswer } from "./rules.ts";
import {
  formTemplate,
  headerTemplate,
  inJsonString,
  inUrl,
  jsonTemplate,
  namesIn,
  urlTemplate,
  type Values,
} from "./template.ts";
import { proofOf } from "./webhook.ts";
import type { Notice } from "../messages/channel.ts";
import type { SmsContent } from "../sms/definition.ts";

type Content = SmsContent | Notice;

/** Hiding a header such as `Version: 2` would only garble the gateway's words. */
const minLength = 6;

/** The whole value, the credential after its scheme, and what Basic authentication holds. */
function credentialsIn(value: string): string[] {
  const words = value.split(/[\s,;"]+|=(?=[^=])/);
  const basic = /^basic\s/i.test(value) ? Buffer.from(words.at(-1) ?? "", "base64").toString() : "";
  return [value, ...words.slice(1), ...basic.split(/:(.*)/s)];
}

/** Every credential, in each spelling in which a gateway may repeat it. Longer ones come first, to be hidden whole. */
function secretsOf({ headers, secret, webhookSecret }: GatewayConfig): string[] {
  const inHeaders = headersIn(headers)
    .filter(([name]) => !/^(?:accept|content-type|user-agent)$/.test(name))
    .flatMap(([, value]) => credentialsIn(value))
    .filter((credential) => credential.length >= minLength);
  const spellings = [secret ?? "", webhookSecret ?? "", ...inHeaders].flatMap((credential) => [
    credential,
    inUrl(credential),
    inJsonString(credential),
    inJsonString(credential).replaceAll("/", String.raw`\/`),
  ]);
  return [...new Set(spellings)].toSorted((a, b) => b.length - a.length);
}

const formats = {
  json: { compile: jsonTemplate, type: "application/json" },
  form: { compile: formTemplate, type: "application/x-www-form-urlencoded" },
};

function refusalOf(answer: Answer, config: GatewayConfig, message: Message<Content>): Outcome | undefined {
  const { status } = answer;
  // An error may quote the message, and with it a code that must not be kept.
  const detail = `${status} ${message.secret ? "" : answer.text}`;
  if (config.deadAddressWhen && holds(answer, config.deadAddressWhen))
    return { kind: "dead_address", detail };
  if (status < 300 && (!config.acceptedWhen || holds(answer, config.acceptedWhen))) return undefined;
  // Gateways say these of one recipient, and of a wrong key or address too. The second shows across recipients.
  if (status < 300 || [403, 404, 410].includes(status)) return misconfigured("recipient", detail);
  // What the error quotes of the message is not the gateway's own words.
  return outcomeOfStatus(answer, detail, faultIn(answer.text.replaceAll(message.content.body, "")));
}

/** No escaping keeps a server from reading these as "this folder" and "the one above". */
const hasDotSegment = (url: string): boolean => /^[^?]*\/(?:\.|%2e){1,2}(?:[/?]|$)/i.test(url);

export function connectGateway(config: GatewayConfig, { ctx, providerKey }: Host): Connection<Content> {
  const { secret, webhookSecret = "", messageIdPath } = config;
  const http = createHttpClient(config.timeoutSeconds);
  const secrets = secretsOf(config);
  const urlOf = urlTemplate(config.url);
  const bodyOf = config.body ? formats[config.format].compile(config.body) : undefined;
  const given = headersIn(config.headers).map(([name, value]) => [name, headerTemplate(value)] as const);
  const callsBack = namesIn(`${config.url} ${config.body}`).includes("callbackUrl");

  function valuesOf(message: Message<Content>, proof: string | undefined): Values {
    const { to, deliveryId, traceId, receiptUrl, urgent } = message;
    const { body, title, url } = message.content as Partial<Notice>;
    const ttl = timeToLive(message.expiresAt, ctx.clock.now());
    const callbackUrl =
      proof && `${ctx.config.url}/hooks/${providerKey}?delivery=${deliveryId}&proof=${proof}`;
    return { to, body, title, url, receiptUrl, deliveryId, traceId, ttl, urgent, callbackUrl, secret };
  }

  async function sendOne(message: Message<Content>): Promise<Outcome> {
    const proof = callsBack ? proofOf(webhookSecret, message.deliveryId) : undefined;
    const values = valuesOf(message, proof);
    const url = urlOf(values);
    if (hasDotSegment(url)) return rejected("A value would change the gateway's path.", "certain");
    const headers: Record<string, string> = { traceparent: traceparent(message.traceId) };
    if (bodyOf) headers["content-type"] = formats[config.format].type;
    for (const [name, valueOf] of given) headers[name] = valueOf(values);

    const answer = await http.request(config.method, url, headers, bodyOf?.(values), message.impatient);
    if (!isAnswer(answer)) return answer;
    const refusal = refusalOf(answer, config, message);
    if (refusal) return withSafeDetail(refusal, [...secrets, proof]);
    const id = messageIdPath && readAnswer(answer, messageIdPath);
    return { kind: "accepted", providerMessageId: id ? toDetail(id, secrets) : undefined };
  }

  return { send: oneAtATime(sendOne), close: () => http.close() };
}

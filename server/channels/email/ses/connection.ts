import aws4 from "aws4";
import pLimit from "p-limit";
import { minuteMs } from "#server/platform/time/durations.ts";
import type { Connection, Host, Message, Outcome } from "../../adapter/adapter.ts";
import { isImpatient } from "../../adapter/deadline.ts";
import { withSafeDetail } from "../../adapter/outcomes.ts";
import { createHttpClient, traceparent } from "../../adapter/http.ts";
import type { SesConfig } from "./config.ts";
import { outcomesOf } from "./answers.ts";
import { awsOrigin } from "./conventions.ts";
import { bulkRequest, singleRequest, withUntrackedSecrets } from "./requests.ts";
import type { EmailContent } from "../definition.ts";

type Email = Message<EmailContent>;

/** How long a key that may not send in bulk is believed to stay so. */
const bulkDeniedForMs = 10 * minuteMs;
const singlesAtOnce = 10;

const isDenied = (outcome: Outcome | undefined): outcome is Outcome & { detail: string } =>
  outcome?.kind !== "accepted" && (outcome?.detail ?? "").startsWith("403 AccessDenied");

/** Amazon's SDK reads the environment and ~/.aws for what it is not told, so only its types are used. */
export function connectSes(config: SesConfig, { ctx, providerKey }: Host): Connection<EmailContent> {
  const { region, accessKeyId, secretAccessKey } = config;
  const baseUrl = config.baseUrl ?? awsOrigin("email", region);
  const http = createHttpClient(config.timeoutSeconds);
  let bulkDeniedUntil = 0;

  async function request(messages: Email[]): Promise<Outcome[]> {
    const first = messages[0] as Email;
    const alone = messages.length === 1;
    const url = new URL(`${baseUrl}/v2/email/${alone ? "outbound-emails" : "outbound-bulk-emails"}`);
    const body = JSON.stringify(alone ? singleRequest(first, config) : bulkRequest(messages, config));
    const date = ctx.clock
      .now()
      .toISOString()
      .replaceAll(/[:-]|\.\d+/g, "");
    const { headers = {} } = aws4.sign(
      {
        service: "ses",
        region,
        method: "POST",
        host: url.host,
        path: url.pathname,
        headers: { "Content-Type": "application/json", "X-Amz-Date": date },
        body,
      },
      { accessKeyId, secretAccessKey },
    );
    const exchange = await http.post(
      url.href,
      { ...headers, traceparent: traceparent(first.traceId) },
      body,
      isImpatient(messages),
    );
    const secrets = [secretAccessKey, String(headers.Authorization).split("Signature=")[1]];
    return outcomesOf(exchange, messages.length).map((one) => withSafeDetail(one, secrets));
  }

  /** A policy may allow single sends alone. Nothing of a request that it denies was sent, so none goes twice. */
  async function sendAll(messages: Email[]): Promise<Outcome[]> {
    if (messages.length === 1) return request(messages);
    const now = ctx.clock.now().getTime();
    if (now >= bulkDeniedUntil) {
      const outcomes = await request(messages);
      if (!isDenied(outcomes[0])) return outcomes;
      bulkDeniedUntil = now + bulkDeniedForMs;
      ctx.log.warn(
        { provider: providerKey, answer: outcomes[0].detail },
        "SES denies this key bulk sends, so each email goes in a request of its own",
      );
    }
    return (await pLimit(singlesAtOnce).map(messages, (message) => request([message]))).flat();
  }

  return {
    send: async (messages) => ({ outcomes: await sendAll(messages.map(withUntrackedSecrets)) }),
    close: () => http.close(),
  };
}

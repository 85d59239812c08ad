import { z } from "zod";
import { hourMs } from "#server/platform/time/durations.ts";
import type { Connection, Message, Outcome } from "../../adapter/adapter.ts";
import { isImpatient } from "../../adapter/deadline.ts";
import {
  faultIn,
  forAll,
  misconfigured,
  quotaSpent,
  throttled,
  withSafeDetail,
} from "../../adapter/outcomes.ts";
import {
  type Answer,
  createHttpClient,
  isAnswer,
  outcomeOfStatus,
  retryAfterMs,
  traceparent,
} from "../../adapter/http.ts";
import type { SendgridConfig } from "./config.ts";
import { mailOf } from "./mail.ts";
import type { EmailContent } from "../definition.ts";

/** The parts of a request that differ from one message to the next. */
const messageField = /^(?:personalizations|attachments|content|subject|headers|reply_to)/;

const errorsSchema = z
  .object({ errors: z.array(z.object({ message: z.string(), field: z.string().catch("") })) })
  .catch({ errors: [] });

/** The reset is a time on SendGrid's clock, so it is measured from the answer's own. */
function untilResetMs({ headers }: Answer): number | undefined {
  const ms = Number(headers["x-ratelimit-reset"]) * 1000 - Date.parse(headers.date ?? "");
  return ms >= 0 ? ms : undefined;
}

export function outcomeOf(answer: Answer): Outcome {
  const { status, headers, json } = answer;
  if (status < 300) return { kind: "accepted", providerMessageId: headers["x-message-id"]?.toString() };
  const { errors } = errorsSchema.parse(json);
  const detail = [status, ...errors.map(({ message }) => message)].join(" ");
  if (status === 429) return throttled("provider", detail, retryAfterMs(answer) ?? untilResetMs(answer));
  // SendGrid's errors have no codes, so only the words tell these two from a refused key.
  if (status === 401 && /credits exceeded/i.test(detail)) return quotaSpent(detail, hourMs);
  // A template or a send may name its own sender.
  if (status === 403 && /sender identity/i.test(detail)) return misconfigured("recipient", detail);
  const ofMessage = errors.length > 0 && errors.every(({ field }) => messageField.test(field));
  return outcomeOfStatus(answer, detail, faultIn(detail) ?? (ofMessage ? "likely" : undefined));
}

export function connectSendgrid(config: SendgridConfig): Connection<EmailContent> {
  const baseUrl = config.baseUrl ?? "https://api.sendgrid.com";
  const http = createHttpClient(config.timeoutSeconds);
  return {
    async send(messages) {
      const headers = {
        authorization: `Bearer ${config.apiKey}`,
        "content-type": "application/json",
        traceparent: traceparent((messages[0] as Message).traceId),
      };
      const body = JSON.stringify(mailOf(messages, config.from));
      const exchange = await http.post(`${baseUrl}/v3/mail/send`, headers, body, isImpatient(messages));
      const outcome = isAnswer(exchange) ? outcomeOf(exchange) : exchange;
      return { outcomes: forAll(messages.length, withSafeDetail(outcome, [config.apiKey])) };
    },
    close: () => http.close(),
  };
}

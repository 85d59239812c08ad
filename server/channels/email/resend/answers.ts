import { z } from "zod";
import { hourMs } from "#server/platform/time/durations.ts";
import { accountRefusal } from "../../adapter/account-refusals.ts";
import type { Outcome } from "../../adapter/adapter.ts";
import { type Answer, type Exchange, isAnswer, outcomeOfStatus, retryAfterMs } from "../../adapter/http.ts";
import { faultIn, forAll, misconfigured, quotaSpent, rejected } from "../../adapter/outcomes.ts";

const quotaPauseMs = hourMs;
const messageFaults = new Set([
  "invalid_attachment",
  "invalid_parameter",
  "missing_required_field",
  "invalid_idempotent_request",
]);

const errorSchema = z.object({ name: z.string(), message: z.string() }).catch({ name: "", message: "" });
const idSchema = z.object({ id: z.string() });
const batchSchema = z.object({
  data: z.array(idSchema),
  errors: z.array(z.object({ index: z.int(), message: z.string() })).nullish(),
});

function outcomeOfRefusal(answer: Answer): Outcome {
  const { name, message } = errorSchema.parse(answer.json);
  const detail = `${answer.status} ${name}: ${message}`.replace(/ : $/, "");
  if (name === "daily_quota_exceeded" || name === "monthly_quota_exceeded")
    return quotaSpent(detail, Math.max(retryAfterMs(answer) ?? 0, quotaPauseMs));
  // The first request under this key is still running, and may yet be accepted.
  if (name === "concurrent_idempotent_requests") return { kind: "in_doubt", detail };
  if (name.endsWith("_api_key") || message.startsWith("API key is invalid"))
    return misconfigured("provider", detail);
  // An unverified sender, which a template may name, or a test account's limit on recipients.
  if (name === "invalid_from_address" || (name === "validation_error" && answer.status === 403)) {
    return misconfigured("recipient", detail);
  }
  const fault = faultIn(message) ?? (messageFaults.has(name) ? "likely" : undefined);
  return outcomeOfStatus(answer, detail, fault);
}

/** Refused members are missing from `data`, so the ids of the others move up. */
function outcomesOfBatch(json: unknown, count: number): Outcome[] | undefined {
  const batch = batchSchema.safeParse(json).data;
  const errors = new Map(batch?.errors?.map(({ index, message }) => [index, message]));
  if (!batch || batch.data.length + errors.size !== count) return undefined;
  let next = 0;
  return Array.from({ length: count }, (_, index): Outcome => {
    const detail = errors.get(index);
    return detail === undefined
      ? { kind: "accepted", providerMessageId: batch.data[next++]?.id }
      : (accountRefusal(detail) ?? rejected(detail, faultIn(detail)));
  });
}

export function outcomesOf(exchange: Exchange, count: number): Outcome[] {
  if (!isAnswer(exchange)) return forAll(count, exchange);
  if (exchange.status >= 300) return forAll(count, outcomeOfRefusal(exchange));
  // Repeating the request brings the same answer again, and sends nothing.
  const unreadable: Outcome = { kind: "in_doubt", detail: `${exchange.status}, with an unreadable answer.` };
  if (count > 1) return outcomesOfBatch(exchange.json, count) ?? forAll(count, unreadable);
  const id = idSchema.safeParse(exchange.json).data?.id;
  return [id ? { kind: "accepted", providerMessageId: id } : unreadable];
}

import { z } from "zod";
import type { Outcome } from "../../adapter/adapter.ts";
import { type Answer, outcomeOfStatus, retryAfterMs } from "../../adapter/http.ts";
import { faultIn, misconfigured, throttled } from "../../adapter/outcomes.ts";

const defaultPauseMs = 60_000;

const nameSchema = z.object({ name: z.string() });
const detailSchema = z.object({
  "@type": z.string(),
  errorCode: z.string().optional(),
  fieldViolations: z.array(z.object({ field: z.string().default("") })).default([]),
});
const errorSchema = z.object({
  error: z.object({
    status: z.string().optional(),
    message: z.string().default(""),
    details: z.array(detailSchema).default([]),
  }),
});

export function outcomeOf(answer: Answer): Outcome {
  if (answer.status < 300)
    return { kind: "accepted", providerMessageId: nameSchema.safeParse(answer.json).data?.name };
  const error = errorSchema.safeParse(answer.json).data?.error;
  const code = error?.details.find((entry) => entry["@type"].endsWith(".FcmError"))?.errorCode;
  const detail = `${answer.status} ${code ?? error?.status ?? ""}${error ? `: ${error.message}` : ""}`;
  // A bare 404 is a wrong project, and INVALID_ARGUMENT may be the payload, unless its words name the token.
  const malformed =
    answer.status === 400 &&
    /not a valid (?:FCM )?registration token|invalid registration token/i.test(detail);
  if (code === "UNREGISTERED" || malformed) return { kind: "dead_address", detail };
  // Another project's token, or a platform whose own key is missing.
  if (code === "SENDER_ID_MISMATCH" || code === "THIRD_PARTY_AUTH_ERROR") {
    return misconfigured("recipient", detail);
  }
  if (answer.status === 429) {
    // The same code covers one device's limit, so only the words can blame the whole project.
    const scope = /\bproject|quota metric/i.test(detail) || code === undefined ? "provider" : "recipient";
    return throttled(scope, detail, retryAfterMs(answer) ?? defaultPauseMs);
  }
  const fields = error?.details.flatMap(({ fieldViolations }) => fieldViolations) ?? [];
  const ofMessage = fields.some(({ field }) => field.startsWith("message."));
  return outcomeOfStatus(answer, detail, faultIn(detail) ?? (ofMessage ? "likely" : undefined));
}

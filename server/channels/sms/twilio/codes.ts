import { z } from "zod";
import type { Outcome } from "../../adapter/adapter.ts";
import { type Exchange, isAnswer, outcomeOfStatus, retryAfterMs } from "../../adapter/http.ts";
import { misconfigured, rejected, throttled } from "../../adapter/outcomes.ts";
import { trialAdvice } from "./failures.ts";

export const repliedStop = 21_610;
/** 30004 (blocked) and 30005 (unknown handset) are often passing, so one of them proves nothing. */
export const deadNumber = new Set([21_211, 21_614, 30_006]);
const queueFull = new Set([21_611, 30_001]);
const accountRefused = new Set([
  10_001, 20_003, 20_005, 20_404, 21_603, 21_609, 21_701, 21_704, 30_002, 30_037,
]);
/** A trial account may send only Twilio's own templates, and so nothing of ours. */
const onTrial = 572_006;
/** A country, a trial account's list, a route, or a sender that cannot reach this one number. */
const refusedForRecipient = new Set([
  21_212, 21_408, 21_606, 21_608, 21_612, 21_659, 21_660, 21_703, 30_032, 30_034,
]);
const tooLong = new Set([21_605, 21_617, 30_019]);
/** No body, no recipient, or a recipient that is the sender. */
const badMessage = new Set([21_266, 21_602, 21_604, 21_619]);

const bodySchema = z.object({ sid: z.string(), code: z.number(), message: z.string() }).partial().catch({});

export function outcomeOf(exchange: Exchange): Outcome {
  if (!isAnswer(exchange)) return exchange;
  const { sid, code = 0, message = "" } = bodySchema.parse(exchange.json);
  if (exchange.status < 300) return { kind: "accepted", providerMessageId: sid };
  const detail = code ? `${exchange.status}, error ${code}: ${message}` : `${exchange.status} ${message}`;
  if (code === repliedStop) return { kind: "dead_address", detail, stopped: true };
  if (deadNumber.has(code)) return { kind: "dead_address", detail };
  if (queueFull.has(code)) return throttled("provider", detail, retryAfterMs(exchange));
  if (code === onTrial) return misconfigured("provider", `${detail} ${trialAdvice}`);
  if (accountRefused.has(code)) return misconfigured("provider", detail);
  if (refusedForRecipient.has(code)) return misconfigured("recipient", detail);
  if (tooLong.has(code)) return rejected(detail, "certain");
  if (badMessage.has(code)) return rejected(detail, "likely");
  return outcomeOfStatus(exchange, detail);
}

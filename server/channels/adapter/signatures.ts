import { dayMs } from "#server/platform/time/durations.ts";
import { BelfryError } from "#server/platform/base/errors.ts";

export function badSignature(): BelfryError {
  return new BelfryError(
    "unauthorized",
    "The signature is missing, wrong or too old. Check the provider's secret and BELFRY_URL.",
  );
}

/** When an event says it happened, if that can be true. */
export function statedTime(stated: string | number | undefined, now: Date): Date {
  const at = new Date(stated ?? now);
  return at.getTime() >= 0 && at.getTime() <= now.getTime() + dayMs ? at : now;
}

import type { Outcome } from "./adapter.ts";

const maxLength = 500;

/** A provider's words as one storable line. Some servers repeat the credentials they were given. */
export function toDetail(text: string, secrets: (string | undefined)[] = []): string {
  let line = text;
  for (const secret of secrets) if (secret) line = line.replaceAll(secret, "[hidden]");
  return line
    .slice(0, maxLength)
    .replaceAll(/[\s\p{Cc}\p{Surrogate}]+/gu, " ")
    .trim();
}

/** An error of Belfry's own, as one storable line. */
export function errorDetail(error: unknown): string {
  return toDetail(error instanceof Error ? error.message : String(error));
}

const plainId = /^[ -~]{1,500}$/;

/** A provider's id for a message as storable text. Its JSON may hold anything there. */
export function toMessageId(id: unknown): string | undefined {
  if (typeof id === "string") return plainId.test(id) ? id : toDetail(id) || undefined;
  return typeof id === "number" ? String(id) : undefined;
}

export function withSafeDetail(outcome: Outcome, secrets: (string | undefined)[]): Outcome {
  if (outcome.kind !== "accepted") return { ...outcome, detail: toDetail(outcome.detail, secrets) };
  for (const copy of outcome.refusedCopies ?? []) copy.detail = toDetail(copy.detail, secrets);
  return outcome;
}

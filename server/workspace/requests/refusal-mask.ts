import type { FieldProblem } from "#server/platform/base/errors.ts";
import { secretMask } from "#server/platform/text/mask.ts";

const longestMessage = 5000;
const mostValues = 10_000;
const shortestSecret = 4;

type Span = [start: number, end: number];

interface Complaint {
  code: string;
  message: string;
  details?: FieldProblem[];
}

/** The values in a send's `data` and a provider's `config`. Undefined if there are too many to mask. */
function secretsIn(body: Record<string, unknown>): Set<string> | undefined {
  const values = [body.data, body.config];
  for (const value of values) {
    if (values.length > mostValues) return undefined;
    if (typeof value === "object" && value !== null)
      values.push(...Object.values(value as Record<string, unknown>).slice(0, mostValues));
  }
  const texts = values.filter((value) => typeof value === "string" || typeof value === "number").map(String);
  return new Set(texts.filter((text) => text.length >= shortestSecret));
}

function spansOf(text: string, part: string): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(part); part && at !== -1; at = text.indexOf(part, at + part.length))
    spans.push([at, at + part.length]);
  return spans;
}

/** An error about the values may hold one anywhere. Any other is in Belfry's own words, outside its quotation marks. */
function mayHoldValues({ code, details = [] }: Complaint, text: string): Span {
  const isAboutValues =
    details.some(({ field }) => /^(?:data|config|content|items)\b/.test(field)) ||
    (details.length === 0 && ["invalid", "bad_request"].includes(code));
  return isAboutValues ? [0, text.length] : [text.indexOf('"'), text.lastIndexOf('"')];
}

/**
 * An error may quote what it was given, and none of a send's `data` or a provider's `config` may stay in it. The
 * template's key and the fields' names explain the refusal, so they stay even where a value looks like a part of one.
 */
export function withoutValues(error: Complaint, body: Record<string, unknown>): string {
  const secrets = secretsIn(body);
  if (!secrets) return "Its message is not kept, since it may quote a value.";
  const text = error.message.slice(0, longestMessage);
  const [first, last] = mayHoldValues(error, text);
  const names = (error.details ?? []).slice(0, 20).map(({ field }) => field);
  if (typeof body.template === "string") names.push(`template "${body.template}"`);
  const kept = names.flatMap((name) => spansOf(text, name));

  const hidden = new Uint8Array(text.length);
  for (const [start, end] of [...secrets].flatMap((secret) => spansOf(text, secret))) {
    const isInName = kept.some(([from, to]) => from <= start && end <= to);
    if (end > first && start < last && !isInName) hidden.fill(1, start, end);
  }
  return text.replaceAll(/./gs, (unit, at: number) => {
    if (!hidden[at]) return unit;
    return hidden[at - 1] ? "" : secretMask;
  });
}

import type { FieldProblem } from "#server/platform/base/errors.ts";
import { inWords } from "#server/platform/text/field-words.ts";

/** The API's names that no page uses. */
const labels: Record<string, string> = { base64: "Image", q: "Search", "schedule.at": "Date and time" };

function labelOf(field: string): string {
  // These are variables, which a template's author knows by their paths.
  if (/^(data|attributes)\./.test(field)) return field;
  const names = field.split(".");
  const words = names.map((name) => (/^\d+$/.test(name) ? String(Number(name) + 1) : inWords(name)));
  return labels[field] ?? words.join(" › ");
}

/** For problems that cannot be shown beside their fields. Each is named in words, not by its path in the API. */
export function problemsInWords(problems: FieldProblem[]): string {
  return problems.map(({ field, message }) => (field ? `${labelOf(field)}: ${message}` : message)).join(" ");
}

/** The server writes a message from the first of its problems, for a program's author. Any other is a sentence. */
export function messageInWords(message: string, problems: FieldProblem[]): string {
  const [first] = problems;
  const isListed = first && message.startsWith(first.field ? `${first.field}: ` : first.message);
  return isListed ? problemsInWords(problems.slice(0, 3)) : message;
}

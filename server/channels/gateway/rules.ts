import type { Answer } from "../adapter/http.ts";

/** Such as `messages.0.id`. */
export const pathPattern = /^[$\w-]+(?:\.[\w-]+)*$/;
/** Such as `error.code = 21, 22`. */
export const conditionPattern = /^[$\w-]+(?:\.[\w-]+)*\s*=\s*[^\s=].*$/;

/** Also takes the spellings `$.messages[0].id` and `status == "ok"`. */
export function tidyRule(text: string): string {
  return text
    .trim()
    .replace(/^\$\./, "")
    .replace(/^[^=]*/, (path) => path.replaceAll(/\[(\d+)\]/g, ".$1").replace(/^\./, ""))
    .replace(/=+/, "=");
}

export function valueAt(json: unknown, path: string): string | undefined {
  let value = json;
  for (const step of path.split(".")) {
    value = value instanceof Object && Object.hasOwn(value, step) ? Reflect.get(value, step) : undefined;
  }
  return typeof value === "string" || typeof value === "number" || typeof value === "boolean"
    ? String(value)
    : undefined;
}

/** `$status` is the HTTP status, and `$text` the whole body. */
export function readAnswer(answer: Answer, path: string): string | undefined {
  if (path === "$status") return String(answer.status);
  return path === "$text" ? answer.text.trim() : valueAt(answer.json, path);
}

/** A value that ends in `*` matches whatever starts with it. Case does not matter. */
export function holds(answer: Answer, condition: string): boolean {
  const at = condition.indexOf("=");
  const found = readAnswer(answer, condition.slice(0, at).trim())?.toLowerCase();
  const values = condition.slice(at + 1).toLowerCase();
  return values
    .split(",")
    .map((value) => value.trim().replaceAll(/^["']|["']$/g, ""))
    .some((value) =>
      value.endsWith("*") ? found?.startsWith(value.slice(0, -1)) : value && found === value,
    );
}

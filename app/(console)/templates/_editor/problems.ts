import { failureOf } from "#app/_ui/api.ts";
import { humanize } from "#app/_ui/format.ts";
import { channelNames } from "#app/_ui/vocabulary.tsx";
import { channels } from "#server/channels/registry.ts";
import type { Problem } from "#server/content/definition/definition.ts";
import { languageName } from "../languages.ts";
import type { Place } from "./context.ts";

const fieldNames: Record<string, string> = {
  afterSeconds: "Wait",
  alt: "Description",
  blocks: "Body",
  defaultLocale: "Default language",
  expiresAfterSeconds: "Expiry",
  from: "Sender",
  html: "HTML",
  markdown: "Text",
  replyTo: "Reply-to",
  secretVariables: "Secret variables",
  showIf: "Condition",
  src: "Image",
  url: "Link",
  windowSeconds: "Window",
};

export function isError({ severity }: Problem): boolean {
  return severity === "error";
}

/** A definition that the server could not even read, as problems. */
export function problemsOf(error: unknown): Problem[] {
  return failureOf(error).details.map(({ field, message }) => ({
    severity: "error",
    field: field.replace(/^definition\./, ""),
    message,
  }));
}

export function describeProblem({ line, column, message }: Problem): string {
  return line === undefined ? message : `Line ${line}, column ${column}: ${message}`;
}

export function offsetOf({ line = 1, column = 1 }: Problem, source: string): number {
  const start = source.split("\n", line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  return Math.min(start + column - 1, source.length);
}

export function placeOf(field: string): Partial<Place> {
  const [root, locale, name, setting] = field.split(".");
  if (root === "digest" || root === "escalation") return { view: "timing" };
  if (root !== "content" || setting === "from" || setting === "replyTo") return { view: "settings" };
  return { view: "content", locale, channel: channels.find((channel) => channel === name) };
}

/** `content.fr.email.blocks.2.url` is "French › Email › Block 3 › Link". */
export function describeField(field: string): string {
  const [root, locale, name, ...rest] = field.split(".");
  // The names of variables are the author's own.
  if (root === "sampleData") return field.replace(root, "Sample data").replace(".", " › ");
  const channel = channels.find((known) => known === name);
  const inContent = root === "content" && locale && channel;
  const parts = (inContent ? rest.join(".") : field)
    .replace(/^blocks\.(\d+)/, (_, at: string) => `block ${Number(at) + 1}`)
    .replace(/^escalation\.(\d+)/, (_, at: string) => `escalation.step ${Number(at) + 1}`)
    .replace(
      /columns\.(\d+)\.(\d+)/,
      (_, column: string, at: string) => `column ${Number(column) + 1}.block ${Number(at) + 1}`,
    )
    .split(".")
    .filter(Boolean)
    .map((part) => (Object.hasOwn(fieldNames, part) ? fieldNames[part] : humanize(part)));
  return [...(inContent ? [languageName(locale), channelNames[channel]] : []), ...parts].join(" › ");
}

export function summarise(problem: Problem): string {
  return `${describeField(problem.field)}: ${describeProblem(problem)}`;
}

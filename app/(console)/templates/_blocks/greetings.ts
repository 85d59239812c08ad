// A greeting is a field inside its own condition: `{% if name %}Hello {{ name }},{% else %}Hello,{% endif %}`.
import type { Definition, LocaleContent } from "#server/content/definition/definition.ts";
import { type Printing, printingOf } from "../_editor/printing.ts";
import { liquidTag } from "./liquid.ts";

/** How a greeting prints its field, if these tags start with the four of one. */
export function greetingIn([opening, value = "", otherwise, end]: string[]): Printing | undefined {
  const printing = printingOf(value);
  const around = [opening, otherwise, end].map((tag) => tag?.slice(2, -2).trim());
  return printing && around.join() === `if ${printing.path},else,endif` ? printing : undefined;
}

function regreetedText(text: string, from: string, to: string): string {
  const tags = [...(text.match(liquidTag) ?? [])];
  for (const at of tags.keys()) {
    if (greetingIn(tags.slice(at, at + 4))?.path === from)
      tags.splice(at, 2, ...tags.slice(at, at + 2).map((tag) => tag.replace(from, () => to)));
  }
  return text.replaceAll(liquidTag, (tag) => tags.shift() ?? tag);
}

function regreeted(content: LocaleContent, from: string, to: string): LocaleContent {
  return JSON.parse(JSON.stringify(content), (_name, value: unknown) =>
    typeof value === "string" ? regreetedText(value, from, to) : value,
  ) as LocaleContent;
}

/** The locales whose greetings would change, as they would then be. */
export function withGreetingsChanged(
  content: Definition["content"],
  change: { from: string; to: string; except: string },
): Definition["content"] {
  return Object.fromEntries(
    Object.entries(content).flatMap(([locale, before]) => {
      const after = regreeted(before, change.from, change.to);
      const isSame = locale === change.except || JSON.stringify(after) === JSON.stringify(before);
      return isSame ? [] : [[locale, after]];
    }),
  );
}

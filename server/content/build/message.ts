import type { Channel, Content } from "#server/channels/registry.ts";
import { secretMask } from "#server/platform/text/mask.ts";
import { isUnsafeLink } from "../links/places.ts";
import type { Format } from "../links/writer.ts";
import type { Run } from "../liquid/context.ts";
import { compileLiquid, parseLiquid, type Renderer } from "../liquid/engine.ts";
import { tagsIn } from "../liquid/placeholders.ts";
import { personPicker } from "../liquid/person.ts";
import { type Use, usesOf } from "../liquid/uses.ts";

/** One channel's content in one locale, ready to render. */
export interface CompiledMessage {
  pickPerson: ReturnType<typeof personPicker>;
  /** Throws when it cannot be rendered. */
  render(run: Run): Content[Channel];
}

const liquidFields = new Set(["subject", "html", "text", "title", "body", "url"]);
const formats: Record<string, Format | undefined> = { html: "html", text: "textPart", url: "url" };

function liquidOf(sources: Content[Channel]): [field: string, source: string][] {
  return Object.entries<string>(sources).filter(([field]) => liquidFields.has(field));
}

export function usesOfMessage(sources: Content[Channel]): Use[] {
  return liquidOf(sources).flatMap(([, source]) => usesOf(parseLiquid(source)));
}

/** A line break in a value must not start a new header. */
function oneLine(text: string): string {
  return text.replaceAll(/[\p{Cc}\u2028\u2029]+/gu, " ").trim();
}

function compileField(field: string, source: string): Renderer {
  const render = compileLiquid(source, formats[field] ?? "text");
  const isLine = field === "subject" || field === "title" || field === "url";
  const mayBeEmpty = field === "text" || field === "url" || source.trim() === "";
  return (run) => {
    const text = isLine ? oneLine(render(run)) : render(run);
    if (field === "url" && isUnsafeLink(text)) throw new Error("The url is not a safe address for a link.");
    if (mayBeEmpty || /\S/.test(text)) return text;
    if (run.scope.forgiving) return secretMask;
    throw new Error(`The ${field} is empty.`);
  };
}

export function compileMessage(sources: Content[Channel]): CompiledMessage {
  const fields = liquidOf(sources);
  const renderers = fields.map(([field, source]) => ({ field, render: compileField(field, source) }));
  return {
    pickPerson: personPicker(fields.flatMap(([, source]) => tagsIn(source)).join("\n")),
    render(run) {
      const content: Record<string, string> = { ...sources };
      for (const { field, render } of renderers) content[field] = render(run);
      if (content.url === "") delete content.url;
      return content as Content[Channel];
    },
  };
}

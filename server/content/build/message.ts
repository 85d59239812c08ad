import { type Channel, channelDefinitions } from "#server/channels/registry.ts";
import { setSpliced, Spliced, textIn } from "#server/channels/messages/spliced.ts";
import { secretMask } from "#server/platform/text/mask.ts";
import { isUnsafeLink } from "../links/places.ts";
import type { Run } from "../liquid/context.ts";
import { compileLiquid, parseLiquid, type Renderer } from "../liquid/engine.ts";
import { tagsIn } from "../liquid/placeholders.ts";
import { personPicker } from "../liquid/person.ts";
import { type Use, usesOf } from "../liquid/uses.ts";
import type { AnyContent, Field } from "#server/channels/messages/channel.ts";
import type { Built } from "../definition/version.ts";

/** One channel's content in one locale, ready to render. */
export interface CompiledMessage {
  pickPerson: ReturnType<typeof personPicker>;
  /** Throws when it cannot be rendered. */
  render(run: Run): AnyContent;
}

function liquidOf(channel: Channel, sources: AnyContent): { name: string; field: Field; source: string }[] {
  const { fields } = channelDefinitions[channel];
  return Object.entries(sources).flatMap(([name, source = ""]) => {
    const field = fields[name];
    return field && field.format !== "literal" ? { name, field, source } : [];
  });
}

/** Of one channel, in every locale. */
export function usesOfChannel(sources: Built["sources"], channel: Channel): Use[] {
  return Object.values(sources)
    .flatMap((content) => liquidOf(channel, content[channel] ?? {}))
    .flatMap(({ source }) => usesOf(parseLiquid(source)));
}

/** A line break in a value must not start a new header. */
function oneLine(text: string): string {
  return text.replaceAll(/[\p{Cc}\u2028\u2029]+/gu, " ").trim();
}

function compileField(name: string, { format, optional }: Field, source: string): Renderer {
  const render = compileLiquid(source, format === "line" || format === "literal" ? "text" : format);
  const isLine = format === "line" || format === "url";
  const mayBeEmpty = optional || format === "textPart" || source.trim() === "";
  return (run) => {
    const output = isLine ? new Spliced(oneLine(render(run).text)) : render(run);
    if (format === "url" && isUnsafeLink(output.text))
      throw new Error(`The ${name} is not a safe address for a link.`);
    if (mayBeEmpty || output.stretches.some((stretch) => /\S/.test(textIn(stretch)))) return output;
    if (run.scope.forgiving) return new Spliced(secretMask);
    throw new Error(`The ${name} is empty.`);
  };
}

export function compileMessage(channel: Channel, sources: AnyContent): CompiledMessage {
  const fields = liquidOf(channel, sources);
  const renderers = fields.map(({ name, field, source }) => ({
    name,
    optional: field.optional,
    isBody: field.format === "html" || field.format === "textPart",
    render: compileField(name, field, source),
  }));
  return {
    pickPerson: personPicker(fields.flatMap(({ source }) => tagsIn(source)).join("\n")),
    render(run) {
      // A copy made by spreading gets a shape of its own when it gains a property, which slows all who read it.
      const content = Object.assign({}, sources);
      for (const { name, optional, isBody, render } of renderers) {
        if (isBody) setSpliced(content, name, render(run));
        else content[name] = render(run).text;
        if (optional && content[name] === "") delete content[name];
      }
      return content;
    },
  };
}

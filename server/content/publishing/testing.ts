import type { z } from "zod";
import type { Channel, Content } from "#server/channels/registry.ts";
import { type CompiledContent, compileContent } from "../rendering/compiled.ts";
import type { RecipientValues } from "../definition/version.ts";
import { brandSchema, definitionSchema } from "../definition/definition.ts";
import { checkAndBuild } from "./release.ts";

type Given = Partial<z.input<typeof definitionSchema>>;

export const workspace = { defaultLocale: "en", timeZone: "UTC" };
export const links = { unsubscribe: "https://belfry.test/u/1", preferences: "https://belfry.test/p/1" };

/** Checks, builds and compiles a definition, as publishing and sending do, with no database. */
export async function compile(
  given: Given,
  brand: z.input<typeof brandSchema> = {},
): Promise<CompiledContent> {
  const definition = definitionSchema.parse({ category: "transactional", ...given });
  const kinds = new Map([
    ["security", "required"],
    ["transactional", "ordinary"],
    ["marketing", "marketing"],
  ] as const);
  return compileContent(
    await checkAndBuild(definition, { brand: brandSchema.parse(brand), kinds, generation: 0 }),
  );
}

export interface Values {
  data?: Record<string, unknown>;
  recipient?: RecipientValues;
  cpuLimitMs?: number;
}

/** Renders as a worker does, and throws if that fails. */
export function render<C extends Channel>(
  content: CompiledContent,
  channel: C,
  values: Values = {},
): Content[C] {
  const { data = {}, recipient: person = {}, cpuLimitMs } = values;
  const locale = content.chooseLocale(channel, person.locale ?? null, workspace) ?? "";
  const stored = JSON.stringify(content.usedValues(channel, locale, person, workspace));
  const recipient = JSON.parse(stored) as RecipientValues;
  const rendering = content.render(channel, locale, {
    recipient,
    data,
    links,
    cpuLimitMs,
    now: new Date("2027-03-01T23:30:00Z"),
  });
  if ("error" in rendering) throw new Error(rendering.error);
  return rendering.content;
}

import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { noInput } from "#server/platform/text/schemas.ts";
import { countByLocale } from "#server/audience/people/locale-counts.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { definitionSchema } from "../definition/definition.ts";
import { chooseAmong } from "../definition/fallback.ts";
import { storedDefinitionSchema } from "./views.ts";

/** Definitions to begin from: save one as a draft, or publish it as it is. */
export const listStarters = operation({
  permission: "read",
  input: noInput,
  output: z.object({
    data: z.array(
      z.object({
        key: z.string(),
        description: z.string(),
        definition: storedDefinitionSchema,
        neededLocales: z
          .array(z.string())
          .describe("Those of its locales that the workspace and its recipients would get."),
      }),
    ),
    nextCursor: z.null(),
    note: z.string(),
  }),
  async run(ctx) {
    const { starters } = await import("#emails/starters/index.ts");
    const { defaultLocale } = await readSettings(ctx.db);
    const spoken = [defaultLocale, ...(await countByLocale(ctx.db)).map(({ locale }) => locale)];
    return {
      data: starters.map((starter) => {
        const definition = definitionSchema.parse(starter.definition);
        const written = Object.keys(definition.content);
        const needed = new Set(spoken.map((locale) => chooseAmong(written, [locale, defaultLocale])));
        return { ...starter, definition, neededLocales: written.filter((locale) => needed.has(locale)) };
      }),
      nextCursor: null,
      note: "The translations are model-made. Have a native speaker read them before you send them.",
    };
  },
});

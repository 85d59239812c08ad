import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import type { Channel } from "#server/channels/registry.ts";
import { countByLocale, countMarketableByLocale } from "#server/audience/people/locale-counts.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { chooseAmong, contentFor, lineageOf } from "../definition/fallback.ts";
import { channelsOf } from "../definition/fields.ts";
import { requireTemplate } from "../templates/store.ts";

const statusSchema = z.object({
  /** `outdated`: the default locale changed after it. `missing`: these people get another language. */
  status: z.enum(["current", "outdated", "missing"]),
  /** The locale whose content they get. */
  gets: z.string(),
});

/** The latest draft's locales, and the recipients' languages that it lacks, each with its number of people. */
export const localeCoverage = operation({
  permission: "read",
  input: z.strictObject({ key: keySchema }),
  output: z.object({
    defaultLocale: z.string(),
    locales: z.array(
      z.object({
        locale: z.string(),
        /** Whether the template has this locale at all. */
        written: z.boolean(),
        /** People with no locale count under the default one. Marketing leaves out those who left it. */
        recipients: z.number(),
        channels: z.partialRecord(channelSchema, statusSchema),
      }),
    ),
  }),
  async run(ctx, { key }) {
    const { latest, localeRevisions } = await requireTemplate(ctx.db, key);
    const workspace = await readSettings(ctx.db);
    const written = Object.keys(latest.content);

    const defaultLocale =
      chooseAmong(written, [latest.defaultLocale, workspace.defaultLocale]) ?? workspace.defaultLocale;

    const category = await ctx.prisma.category.findUnique({ where: { key: latest.category } });
    const countPeople = category?.kind === "marketing" ? countMarketableByLocale : countByLocale;
    const people = new Map(written.map((locale) => [locale, 0]));
    for (const { locale, count } of await countPeople(ctx.db)) {
      const lineage = lineageOf(locale);
      const row = lineage.find((tag) => written.includes(tag)) ?? lineage.at(-1) ?? defaultLocale;
      people.set(row, (people.get(row) ?? 0) + count);
    }

    function statusOf(locale: string, channel: Channel): z.output<typeof statusSchema> {
      const gets = contentFor(latest, channel, locale, workspace.defaultLocale).locale;
      if (lineageOf(gets).at(-1) !== lineageOf(locale).at(-1)) return { status: "missing", gets };
      const changed = (tag: string): number => localeRevisions.latest[tag]?.[channel] ?? 0;
      return { status: changed(gets) < changed(defaultLocale) ? "outdated" : "current", gets };
    }

    const locales = [...people].map(([locale, recipients]) => ({
      locale,
      written: written.includes(locale),
      recipients,
      channels: Object.fromEntries(channelsOf(latest).map((channel) => [channel, statusOf(locale, channel)])),
    }));
    return { defaultLocale, locales };
  },
});

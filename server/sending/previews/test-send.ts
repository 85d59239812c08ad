import { z } from "zod";
import { sampleItems, sampleItemsSchema } from "#server/content/templates/digest-samples.ts";
import { acceptedSchema } from "../notifications/input.ts";
import { acceptOwnSends } from "../notifications/accept.ts";
import { localeSchema } from "#server/platform/text/locale.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { recipientRefSchema } from "#server/audience/recipients/resolve.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import {
  dataSchema,
  type Definition,
  definitionSchema,
  type LocaleContent,
} from "#server/content/definition/definition.ts";
import { contentFor } from "#server/content/definition/fallback.ts";
import { channelsOf } from "#server/content/definition/fields.ts";
import { checkAndBuild } from "#server/content/publishing/release.ts";
import {
  addVersion,
  kindOf,
  readSurroundings,
  requireEditable,
  requireTemplate,
} from "#server/content/templates/store.ts";

/** The definition with only what someone of this locale would get. */
function narrowed(definition: Definition, locale: string, workspaceLocale: string): Definition {
  const content: Record<string, LocaleContent> = {};
  for (const channel of channelsOf(definition)) {
    const shown = contentFor(definition, channel, locale, workspaceLocale);
    content[shown.locale] = { ...content[shown.locale], ...shown.content };
  }
  return { ...definition, content };
}

/** Goes through the real pipeline, consent included. `GET /notifications/{id}` says what became of it. */
export const sendTest = operation({
  permission: "templates:write",
  input: z.strictObject({
    key: keySchema,
    /** Left out, the draft, or else what is published. */
    definition: definitionSchema.optional(),
    to: recipientRefSchema,
    /** Left out, the template's `sampleData`. */
    data: dataSchema.optional(),
    items: sampleItemsSchema,
    /** The content to send, whatever the person's own locale is. */
    locale: localeSchema.optional(),
    channels: z.array(channelSchema).min(1).optional(),
  }),
  output: acceptedSchema,
  audit: { none: "The ledger is the record of sends." },
  async run(ctx, { key, to, locale, channels, ...input }) {
    const template = await requireTemplate(ctx.db, key);
    const surroundings = await readSurroundings(ctx.db);
    const whole = input.definition ?? template.latest;
    requireEditable(ctx, template, kindOf(surroundings, whole));

    const definition = locale ? narrowed(whole, locale, (await readSettings(ctx.db)).defaultLocale) : whole;
    const built = await checkAndBuild(definition, surroundings);
    const templateVersionId = await addVersion(ctx, ctx.db, {
      templateId: template.id,
      definition,
      // A test waits neither for a window to close nor for the steps of an escalation.
      built: { ...built, digest: built.digest && { windowSeconds: 0 }, escalation: undefined },
      cause: "test",
    });
    // In the promotional lane a test would wait behind campaigns, and the sixth of the day would be dropped.
    const lane = built.lane === "promotional" ? "standard" : built.lane;
    // Nobody can have opted in at an address that has only just been typed.
    const optedIn = typeof to !== "string" && to.id === undefined ? true : undefined;
    const sends = sampleItems(whole, input).map((data) => ({ template: key, to, data, channels, lane }));
    return acceptOwnSends(ctx, sends, { source: "test", templateVersionId, optedIn, lanes: ctx.actor.lanes });
  },
});

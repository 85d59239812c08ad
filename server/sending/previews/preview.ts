import { z } from "zod";
import { likelyDeliveryId } from "#server/ledger/deliveries/likely-id.ts";
import { sampleItems, sampleItemsSchema } from "#server/content/templates/digest-samples.ts";
import { BelfryError, invalidField } from "#server/platform/base/errors.ts";
import { localeSchema } from "#server/platform/text/locale.ts";
import { mergePatch } from "#server/platform/base/merge.ts";
import { type ActorCtx, operation } from "#server/workspace/access/operation.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { channelSchema, contentShape } from "#server/channels/schemas.ts";
import { sql } from "#server/platform/db/sql.ts";
import { type Channel, channelDefinitions } from "#server/channels/registry.ts";
import { type Links, linksFor } from "#server/audience/consent/links.ts";
import { findRecipientId } from "#server/audience/people/identity.ts";
import { type RecipientRef, recipientRefSchema } from "#server/audience/recipients/resolve.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { aside, inTurn, renderAside } from "#server/content/rendering/aside.ts";
import { brandPatchSchema, patchBrand } from "#server/content/surroundings/brand.ts";
import { compileContent, type CompiledContent, loadVersion } from "#server/content/rendering/compiled.ts";
import type { RecipientValues, Rendering, WorkspaceDefaults } from "#server/content/definition/version.ts";
import {
  dataSchema,
  type Definition,
  definitionSchema,
  problemSchema,
} from "#server/content/definition/definition.ts";
import { contentFor } from "#server/content/definition/fallback.ts";
import { channelsOf } from "#server/content/definition/fields.ts";
import { checkAndBuild } from "#server/content/publishing/release.ts";
import { readSurroundings, requireTemplate } from "#server/content/templates/store.ts";

/** Real links would let whoever sees a preview change that person's consent. */
export const previewLinkPath = "/preview-link";

const samplePerson: RecipientValues = {
  id: "sample",
  name: "Sample Recipient",
  email: "sample@example.com",
  // As an import keeps them, so that a greeting by first name shows one.
  attributes: { firstName: "Sample", lastName: "Recipient" },
};

const viewerFields = {
  /** Left out, a sample person. Nobody is created or changed. */
  to: recipientRefSchema.optional(),
  /** Left out, the template's `sampleData`. */
  data: dataSchema.optional(),
  items: sampleItemsSchema,
  /** In place of the person's own. */
  locale: localeSchema.optional(),
};

const previewSchema = z.object({
  /** Of the first channel. */
  locale: z.string(),
  locales: z.partialRecord(channelSchema, z.string()),
  ...contentShape,
  smsSize: z
    .object({
      encoding: z.enum(["GSM-7", "UCS-2"]),
      characters: z.number(),
      segments: z.number(),
      /** The characters that force UCS-2, with its shorter segments. */
      nonGsmCharacters: z.array(z.string()),
    })
    .optional(),
});
type Preview = z.output<typeof previewSchema>;

interface Viewer {
  person: RecipientValues;
  /** The stored person's row, if there is one. */
  recipientId: number | undefined;
  /** One for each send. Only a digest has several. */
  items: Record<string, unknown>[];
  workspace: WorkspaceDefaults;
}

async function readPerson(
  ctx: ActorCtx,
  to: RecipientRef | undefined,
): Promise<Pick<Viewer, "person" | "recipientId">> {
  if (to === undefined) return { person: samplePerson, recipientId: undefined };
  const given = typeof to === "string" ? { id: to } : to;
  const id = given.id === undefined ? undefined : await findRecipientId(ctx.db, given.id);
  if (id === undefined && typeof to === "string") throw invalidField("to", `There is no recipient "${to}".`);
  const [stored] = await ctx.db.query(
    sql`select name, email, locale, time_zone, attributes from belfry.recipients where id = ${id ?? null}`,
  );
  return { person: mergePatch(stored, given) as RecipientValues, recipientId: id };
}

async function readViewer(
  ctx: ActorCtx,
  { to, locale, ...given }: z.output<z.ZodObject<typeof viewerFields>>,
  definition: Definition,
): Promise<Viewer> {
  const { person, recipientId } = await readPerson(ctx, to);
  return {
    recipientId,
    person: { ...person, locale: locale ?? person.locale },
    items: sampleItems(definition, given),
    workspace: await readSettings(ctx.db),
  };
}

/** An SMS is charged by its length, so there the stand-ins are as long as the real links. */
async function standInLinks(ctx: ActorCtx, channel: Channel, viewer: Viewer): Promise<Links> {
  const base = ctx.config.url + previewLinkPath;
  const links = { unsubscribe: `${base}/unsubscribe`, preferences: `${base}/preferences` };
  if (!channelDefinitions[channel].billedBySegment) return links;
  const { next } = await ctx.db.one<{ next: number }>(
    sql`select coalesce(max(id), 0) + 1 as next from belfry.recipients`,
  );
  const deliveryId = await likelyDeliveryId(ctx, ctx.db);
  const real = linksFor(ctx, { recipientId: viewer.recipientId ?? next, deliveryId });
  return {
    unsubscribe: `${links.unsubscribe}-`.padEnd(real.unsubscribe.length, "x"),
    preferences: `${links.preferences}-`.padEnd(real.preferences.length, "x"),
  };
}

/** The same steps, on the same code, as a worker takes. */
async function renderFor(
  ctx: ActorCtx,
  content: CompiledContent,
  channel: Channel,
  locale: string,
  viewer: Viewer,
): Promise<Rendering> {
  return renderAside(content, channel, locale, {
    recipient: content.usedValues(channel, locale, viewer.person, viewer.workspace),
    data: viewer.items.at(-1) ?? {},
    digest: { count: viewer.items.length, items: viewer.items },
    links: await standInLinks(ctx, channel, viewer),
    now: ctx.clock.now(),
  });
}

async function measureSms(body: string): Promise<Preview["smsSize"]> {
  const { SegmentedMessage } = await import("sms-segments-calculator");
  // No carrier takes more, and measuring is slow.
  const message = await inTurn(() => new SegmentedMessage(body.slice(0, 20_000)));
  return {
    encoding: message.getEncodingName() === "GSM-7" ? "GSM-7" : "UCS-2",
    characters: message.numberOfCharacters,
    segments: message.segmentsCount,
    nonGsmCharacters: [...new Set(message.getNonGsmCharacters())].slice(0, 20),
  };
}

type Result = { channel: Channel; locale: string } & Rendering;

async function assemble(results: Result[], { workspace }: Viewer): Promise<Preview> {
  const preview: Preview = { locale: results[0]?.locale ?? workspace.defaultLocale, locales: {} };
  for (const result of results) {
    preview.locales[result.channel] = result.locale;
    if ("content" in result) Object.assign(preview, { [result.channel]: result.content });
  }
  return preview.sms ? { ...preview, smsSize: await measureSms(preview.sms.body) } : preview;
}

/** The published version, or the draft if there is none. */
export const previewTemplate = operation({
  permission: "read",
  input: z.strictObject({ key: keySchema, ...viewerFields }),
  output: previewSchema,
  async run(ctx, { key, ...input }) {
    const { publishedVersionId, published, latest } = await requireTemplate(ctx.db, key);
    const content = publishedVersionId
      ? await loadVersion(ctx, ctx.db, publishedVersionId)
      : compileContent(await checkAndBuild(latest, await readSurroundings(ctx.db)));
    const viewer = await readViewer(ctx, input, published ?? latest);
    const [missing] = viewer.items.flatMap((data) => content.missingData(data, content.channels));
    if (missing) throw invalidField(missing, "The template prints this, and has no default for it.");

    const results: Result[] = [];
    for (const channel of content.channels) {
      const locale = content.chooseLocale(channel, viewer.person.locale ?? null, viewer.workspace) ?? "";
      const rendering = await renderFor(ctx, content, channel, locale, viewer);
      if ("error" in rendering) throw invalidField(`content.${locale}.${channel}`, rendering.error);
      results.push({ channel, locale, ...rendering });
    }
    return assemble(results, viewer);
  },
});

/** For an editor: nothing need be saved, and a mistake in one channel leaves the others in view. */
export const previewDefinition = operation({
  permission: "read",
  input: z.strictObject({
    definition: definitionSchema,
    /** Unsaved changes to the brand. */
    brand: brandPatchSchema.optional(),
    ...viewerFields,
  }),
  output: previewSchema.extend({
    /** Why a channel has nothing to show. */
    errors: z.partialRecord(channelSchema, z.string()),
    /** In every locale and channel. */
    problems: z.array(problemSchema),
  }),
  async run(ctx, { definition, brand = {}, ...input }) {
    const stored = await readSurroundings(ctx.db);
    const surroundings = { ...stored, brand: patchBrand(stored.brand, brand) };
    const viewer = await readViewer(ctx, input, definition);

    const results: Result[] = [];
    for (const channel of channelsOf(definition)) {
      const { person, workspace } = viewer;
      const { locale, content: part } = contentFor(
        definition,
        channel,
        person.locale,
        workspace.defaultLocale,
      );
      const shown = { ...definition, content: { [locale]: part } };
      try {
        const content = compileContent(await checkAndBuild(shown, surroundings, "checkSyntax"));
        results.push({ channel, locale, ...(await renderFor(ctx, content, channel, locale, viewer)) });
      } catch (error) {
        if (!(error instanceof BelfryError) || error.code === "rate_limited") throw error;
        const message = error.message.replaceAll(`content.${locale}.${channel}.`, "");
        results.push({ channel, locale, error: message });
      }
    }
    return {
      ...(await assemble(results, viewer)),
      errors: Object.fromEntries(
        results.flatMap((result) => ("error" in result ? [[result.channel, result.error]] : [])),
      ),
      problems: await aside("check", definition),
    };
  },
});

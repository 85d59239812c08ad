// What an author writes. This file is pure, so the console may use it too.
import { z } from "zod";
import { blockSchema, layouts, lookSchema } from "#emails/schema.ts";
import { digestSchema, escalationSchema } from "./timing.ts";
import { localeSchema, normalizeLocale } from "#server/platform/text/locale.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { laneSchema, writtenContentShape } from "#server/channels/schemas.ts";
import { email } from "#server/channels/email/definition.ts";

const maxLocales = 100;
const { subject, html, text, from, replyTo } = email.fields;
const line = z.string().max(subject.maxLength);

/** One address, with or without a name. */
const mailboxSchema = z.string().trim().max(from.maxLength);
/** One or several, with commas between them. */
const mailboxesSchema = z.string().trim().max(replyTo.maxLength);

const emailSchema = z
  .strictObject({
    subject: line,
    preheader: line.optional(),
    html: z.string().max(html.maxLength).optional(),
    markdown: z.string().max(200_000).optional(),
    blocks: z.array(blockSchema).max(200).optional(),
    /** For `markdown` and `blocks`; `card` unless given. */
    layout: z.enum(layouts).optional(),
    /** Left out, it is made from the body. */
    text: z.string().max(text.maxLength).optional(),
    from: mailboxSchema.optional(),
    replyTo: mailboxesSchema.optional(),
  })
  .refine(
    (given) => [given.html, given.markdown, given.blocks].filter((body) => body !== undefined).length === 1,
    "Give exactly one of html, markdown and blocks.",
  );
export type EmailDefinition = z.output<typeof emailSchema>;

/** An email is built from what its author writes. The other channels are written as they are sent. */
const localeContentSchema = z.strictObject({ ...writtenContentShape, email: emailSchema.optional() });
export type LocaleContent = z.output<typeof localeContentSchema>;

const contentSchema = z.record(z.string(), localeContentSchema).transform((given, check) => {
  const content: Record<string, LocaleContent> = {};
  if (Object.keys(given).length > maxLocales) check.addIssue(`Use at most ${maxLocales} locales.`);
  for (const [tag, channels] of Object.entries(given)) {
    const locale = normalizeLocale(tag);
    if (locale && !content[locale]) content[locale] = channels;
    else {
      const message = locale ? `${locale} is given twice.` : "Use a language tag, such as en or fr-CA.";
      check.addIssue({ code: "custom", path: [tag], message });
    }
  }
  return content;
});

export const dataSchema = z.record(z.string(), z.unknown());

/** The shape alone, which an unfinished draft has too. Publishing checks the content. */
export const definitionSchema = z.strictObject({
  name: z.string().trim().max(200).optional(),
  category: keySchema,
  lane: laneSchema.optional(),
  defaultLocale: localeSchema.optional(),
  /** Top-level keys of `data`, with or without `data.` before them. */
  secretVariables: z
    .array(
      z
        .string()
        .transform((name) => name.trim().replace(/^data\./, ""))
        .pipe(z.string().regex(/^[^.[\]{}]{1,100}$/, "Name a top-level key of data, such as code.")),
    )
    .max(100)
    .optional(),
  expiresAfterSeconds: z
    .int()
    .min(1)
    .max(30 * 86_400)
    .optional(),
  digest: digestSchema.optional(),
  escalation: escalationSchema.optional(),
  /** What previews and test sends use when they are given no `data`. */
  sampleData: dataSchema.optional(),
  content: contentSchema,
});
export type Definition = z.output<typeof definitionSchema>;

export const brandSchema = lookSchema.extend({
  from: mailboxSchema.optional(),
  replyTo: mailboxesSchema.optional(),
});
export type Brand = z.output<typeof brandSchema>;

/** A mistake in a definition. An error stops it from being published; a warning does not. */
export const problemSchema = z.object({
  severity: z.enum(["error", "warning"]),
  /** Such as `content.fr.email.blocks.2.text`. */
  field: z.string(),
  message: z.string(),
  line: z.number().optional(),
  column: z.number().optional(),
});
export type Problem = z.output<typeof problemSchema>;

import { z } from "zod";
import { megabyte } from "#server/platform/http/body-limit.ts";
import { instantSchema, keySchema } from "#server/platform/text/schemas.ts";
import { channelSchema, laneSchema } from "#server/channels/schemas.ts";
import { emailSchema, normalizePhone } from "#server/channels/messages/addresses.ts";
import { recipientRefSchema } from "#server/audience/recipients/resolve.ts";
import { normalizing } from "#server/platform/text/locale.ts";
import { refusing } from "#server/channels/adapter/fields.ts";
import {
  formatMailbox,
  listProblem,
  type Mailbox,
  maxListLength,
  parseMailboxes,
  senderProblem,
} from "#server/channels/messages/mailbox.ts";

const maxDataBytes = megabyte / 4;
const maxAttachmentBytes = 10 * megabyte;
/** Room for the attachments as base64. */
export const maxRequestBytes = 16 * megabyte;

/** Belfry writes these itself, from other fields. */
const reservedHeaders =
  /^(from|sender|to|cc|bcc|reply-to|subject|date|message-id|mime-version|return-path|content-.*)$/i;

const headerName = z
  .string()
  .regex(/^[!-9;-~]{1,76}$/, "A header's name is plain ASCII, without spaces or colons.")
  .refine((name) => !reservedHeaders.test(name), "Belfry sets this header itself.");

const oneLine = z.string().regex(/^[^\r\n]*$/, "Must be one line.");

/** Mailboxes in an array, or in one text with commas between them. */
function mailboxList(most: number): z.ZodType<Mailbox[], string | string[]> {
  const listed = (length: number): z.ZodString => oneLine.max(length).check(refusing(listProblem));
  return z
    .union([listed(2000), z.array(listed(500)).max(most)])
    .transform((given) => [given].flat().flatMap((text) => parseMailboxes(text) ?? []))
    .refine((mailboxes) => mailboxes.length <= most, `Use at most ${most} addresses.`);
}

const copyList = mailboxList(20).transform((mailboxes) =>
  mailboxes.map(({ address }) => address.toLowerCase()),
);

const replyList = mailboxList(maxListLength).transform(
  (mailboxes) => mailboxes.map(formatMailbox).join(", ") || undefined,
);

const attachment = z.strictObject({
  filename: oneLine.min(1).max(255),
  content: z.base64("Give the file's bytes as base64."),
  contentType: z
    .string()
    .regex(/^[\w.+-]+\/[\w.+-]+(; ?[\w-]+=[\w.-]+)*$/, "Use a media type, such as application/pdf.")
    .optional(),
});

const envelope = z.strictObject({
  from: oneLine.max(500).check(refusing(senderProblem)).optional(),
  replyTo: replyList.optional().describe("One address or several, in an array or with commas between them."),
  cc: copyList.optional(),
  bcc: copyList.optional(),
  headers: z
    .record(headerName, oneLine.max(900))
    .refine((headers) => Object.keys(headers).length <= 50, "Use at most 50 headers.")
    .optional(),
  attachments: z
    .array(attachment)
    .max(20)
    .refine(
      (files) =>
        files.reduce((sum, file) => sum + Buffer.byteLength(file.content, "base64"), 0) <= maxAttachmentBytes,
      `Attachments may hold ${maxAttachmentBytes / megabyte} MB in all.`,
    )
    .optional(),
});

export const notificationInput = z.strictObject({
  template: keySchema.describe("The key of a published template."),
  to: recipientRefSchema.describe(
    "A recipient's id; a recipient with an `id`, who is created or updated; or the addresses of someone with no account.",
  ),
  data: z
    .record(z.string(), z.unknown())
    .refine(
      (data) => JSON.stringify(data).length <= maxDataBytes,
      `Use at most ${maxDataBytes / 1024} KB of data.`,
    )
    .default({})
    .describe("The template's variables, up to 256 KB. One that it prints with no default is required."),
  lane: laneSchema.optional().describe("The template's, unless given."),
  channels: z
    .array(channelSchema)
    .min(1)
    .optional()
    .describe("Unless given, all of the template's, or with `address` only those that it redirects."),
  sendAt: instantSchema.optional().describe("It is not sent before this."),
  expiresAt: instantSchema.optional().describe("It is not sent after this."),
  cancelKey: z
    .string()
    .min(1)
    .max(255)
    .optional()
    .describe("`POST /notifications/cancel` stops every send with this key."),
  address: z
    .strictObject({
      email: emailSchema.optional(),
      phone: normalizing(
        normalizePhone,
        "Use a phone number with its country code, such as +14155550123.",
      ).optional(),
    })
    .optional()
    .describe("Redirects this one send, as to verify a new address, and changes nobody."),
  email: envelope.optional().describe("Adds to the email. Attachments may hold 10 MB in all."),
});

export type NotificationInput = z.output<typeof notificationInput>;

export const acceptedSchema = z.object({
  id: z.string(),
  traceId: z.string().describe("Stays on its deliveries, log lines and provider calls."),
});
export type Accepted = z.output<typeof acceptedSchema>;

import type {
  Attachment,
  MessageHeader,
  MessageTag,
  SendBulkEmailRequest,
  SendEmailRequest,
} from "@aws-sdk/client-sesv2";
import { encodeWord } from "nodemailer/lib/mime-funcs";
import type { Message } from "../../adapter/adapter.ts";
import { copiesOf, oneLine, sendersOf } from "../envelope.ts";
import type { Mailbox } from "../../messages/mailbox.ts";
import { sharedBodyOf } from "../shared-body.ts";
import type { SesConfig } from "./config.ts";
import { deliveryHeader, deliveryTag, substitution } from "./conventions.ts";
import type { EmailContent } from "../definition.ts";

type Email = Message<EmailContent>;

const isPlain = (text: string): boolean => /^[ -~]*$/.test(text) && !text.includes("=?");

/** SES takes only printable ASCII in a header or a name. */
const encoded = (text: string): string => (isPlain(text) ? text : encodeWord(text, "B", 52));

function formatted({ name, address }: Mailbox): string {
  return name ? `${isPlain(name) ? JSON.stringify(name) : encoded(name)} <${address}>` : address;
}

function commonTo(message: Email, config: SesConfig): Partial<SendEmailRequest & SendBulkEmailRequest> {
  const { from, replies } = sendersOf(message, config.from);
  return {
    FromEmailAddress: formatted(from),
    ReplyToAddresses: replies?.map(formatted),
    ConfigurationSetName: config.configurationSet,
  };
}

function headersOf({ envelope, deliveryId }: Email): MessageHeader[] {
  return Object.entries({ ...envelope?.headers, [deliveryHeader]: deliveryId })
    .filter(([, value]) => value)
    .map(([Name, value]) => ({ Name, Value: encoded(oneLine(value)) }));
}

function tagsOf({ deliveryId, traceId }: Email): MessageTag[] {
  return [
    { Name: deliveryTag, Value: deliveryId },
    { Name: "trace_id", Value: traceId },
  ];
}

function attachmentsOf({ envelope }: Email): Attachment[] | undefined {
  if (!envelope?.attachments?.length) return undefined;
  return envelope.attachments.map(({ filename, content, contentType }) => ({
    FileName: filename,
    // The SDK's type is of the bytes, which go on the wire as the base64 that we have.
    RawContent: content as never,
    ContentType: contentType,
    ContentDisposition: "ATTACHMENT",
    // The default is seven bits, which corrupts anything but plain text.
    ContentTransferEncoding: "BASE64",
  }));
}

/**
 * SES rewrites links when a configuration set or the account tracks clicks. It leaves a link with this attribute alone
 * and removes the attribute, which unlike the request's tracking override needs no further permission.
 */
export function withUntrackedSecrets(message: Email): Email {
  if (!message.secret && !message.urgent) return message;
  const html = message.content.html.replaceAll(/<a(?=\s)(?![^<>]*\sses:no-track)/gi, "$& ses:no-track");
  return { ...message, content: { ...message.content, html } };
}

const utf8 = (Data: string): { Data: string; Charset: string } => ({ Data, Charset: "UTF-8" });

export function singleRequest(message: Email, config: SesConfig): SendEmailRequest {
  const { subject, html, text } = message.content;
  const { cc, bcc } = copiesOf(message);
  return {
    ...commonTo(message, config),
    Destination: { ToAddresses: [message.to], CcAddresses: cc, BccAddresses: bcc },
    Content: {
      Simple: {
        Subject: utf8(oneLine(subject)),
        Body: { Html: utf8(html), Text: text ? utf8(text) : undefined },
        Headers: headersOf(message),
        Attachments: attachmentsOf(message),
      },
    },
    EmailTags: tagsOf(message),
  };
}

/** For one group from `split`. */
export function bulkRequest(messages: Email[], config: SesConfig): SendBulkEmailRequest {
  const { html, text, values } = sharedBodyOf(messages, substitution);
  return {
    ...commonTo(messages[0] as Email, config),
    DefaultContent: {
      Template: {
        TemplateContent: { Subject: "{{subject}}", Html: html, Text: text || undefined },
        TemplateData: "{}",
      },
    },
    BulkEmailEntries: messages.map((message, index) => {
      const data = { ...values[index], subject: oneLine(message.content.subject) };
      return {
        Destination: { ToAddresses: [message.to] },
        ReplacementEmailContent: { ReplacementTemplate: { ReplacementTemplateData: JSON.stringify(data) } },
        ReplacementHeaders: headersOf(message),
        ReplacementTags: tagsOf(message),
      };
    }),
  };
}

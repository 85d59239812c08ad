import type { Message } from "../../adapter/adapter.ts";
import { copiesOf, oneLine, sendersOf } from "../envelope.ts";
import type { Mailbox } from "../../messages/mailbox.ts";
import { sharedBodyOf, type Substitution } from "../shared-body.ts";
import type { EmailContent } from "../definition.ts";

/** SendGrid's pages have given several limits. These are the lowest. */
export const substitution: Substitution = {
  open: "[%",
  close: "%]",
  maxTags: 100,
  maxValueBytes: 10_000,
  maxBytes: 10_000_000,
};

/** Whatever the account's defaults, SendGrid must not rewrite links, secret ones among them, or add a footer. */
const untouched = {
  tracking_settings: {
    click_tracking: { enable: false, enable_text: false },
    open_tracking: { enable: false },
    subscription_tracking: { enable: false },
    ganalytics: { enable: false },
  },
  mail_settings: { footer: { enable: false } },
};

const named = ({ name, address }: Mailbox): object => ({ email: address, name: name || undefined });
const unnamed = (email: string): object => ({ email });

function mapEntries(
  record: Record<string, string>,
  change: (name: string, value: string) => [string, string],
): Record<string, string> | undefined {
  const entries = Object.entries(record);
  return entries.length > 0 ? Object.fromEntries(entries.map((entry) => change(...entry))) : undefined;
}

function personalizationOf(message: Message<EmailContent>, values: Record<string, string> = {}): object {
  const { cc, bcc } = copiesOf(message);
  const { open, close } = substitution;
  return {
    to: [unnamed(message.to)],
    cc: cc?.map(unnamed),
    bcc: bcc?.map(unnamed),
    subject: oneLine(message.content.subject),
    headers: mapEntries(message.envelope?.headers ?? {}, (name, value) => [name, oneLine(value)]),
    substitutions: mapEntries(values, (name, value) => [open + name + close, value]),
    // They come back in every event.
    custom_args: { delivery_id: message.deliveryId, trace_id: message.traceId },
  };
}

/** The body of `POST /v3/mail/send`, for one group from `split`. */
export function mailOf(messages: Message<EmailContent>[], defaultFrom: string): object {
  const first = messages[0] as Message<EmailContent>;
  const { from, replies } = sendersOf(first, defaultFrom);
  const { html, text, values } = sharedBodyOf(messages, substitution);
  const attachments = first.envelope?.attachments?.map(({ filename, content, contentType }) => ({
    filename,
    content,
    // SendGrid refuses a type with parameters.
    type: contentType?.split(";")[0],
  }));
  return {
    personalizations: messages.map((message, index) => personalizationOf(message, values[index])),
    from: named(from),
    // SendGrid refuses a request that has both.
    ...(replies?.[1] ? { reply_to_list: replies.map(named) } : { reply_to: replies?.map(named)[0] }),
    content: [
      { type: "text/plain", value: text },
      { type: "text/html", value: html },
    ].filter(({ value }) => value),
    attachments: attachments?.length ? attachments : undefined,
    ...untouched,
  };
}

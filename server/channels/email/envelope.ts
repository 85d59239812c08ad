import type { Message } from "../adapter/adapter.ts";
import { type Mailbox, parseMailbox, parseMailboxes } from "../messages/mailbox.ts";
import type { EmailContent } from "./definition.ts";

export const oneLine = (text: string): string => text.replaceAll(/[\r\n]+/g, " ");

/** What is not a mailbox is left for the provider to refuse. */
const mailboxOf = (text: string): Mailbox => parseMailbox(text) ?? { name: "", address: oneLine(text) };

export function sendersOf(
  { content, envelope }: Message<EmailContent>,
  defaultFrom: string,
): { from: Mailbox; replies?: Mailbox[] } {
  const replyTo = envelope?.replyTo ?? content.replyTo;
  return {
    from: mailboxOf(envelope?.from ?? content.from ?? defaultFrom),
    replies: replyTo ? (parseMailboxes(replyTo) ?? [mailboxOf(replyTo)]) : undefined,
  };
}

/** Each address once, in the most visible place where it was given. An empty list is left out. */
export function copiesOf({ to, envelope }: Message<EmailContent>): { cc?: string[]; bcc?: string[] } {
  const seen = new Set([to]);
  const unseen = (addresses: string[] = []): string[] | undefined => {
    const fresh = addresses.filter((address) => !seen.has(address) && seen.add(address));
    return fresh.length > 0 ? fresh : undefined;
  };
  return { cc: unseen(envelope?.cc), bcc: unseen(envelope?.bcc) };
}

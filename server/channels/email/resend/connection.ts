import { type CreateBatchOptions, Resend, type Response } from "resend";
import { sum } from "#server/platform/base/collections.ts";
import type { Connection, Message, SendResult } from "../../adapter/adapter.ts";
import { isImpatient } from "../../adapter/deadline.ts";
import { withSafeDetail } from "../../adapter/outcomes.ts";
import {
  createHttpClient,
  type Exchange,
  type HttpClient,
  isAnswer,
  traceparent,
} from "../../adapter/http.ts";
import { formatMailbox, parseMailbox, parseMailboxes } from "../../messages/mailbox.ts";
import { oncePerConstant, type Spliced, splicedOf } from "../../messages/spliced.ts";
import { oneLine } from "../envelope.ts";
import type { ResendConfig } from "./adapter.ts";
import { outcomesOf } from "./answers.ts";
import type { EmailContent } from "../definition.ts";

const escaped = oncePerConstant((text) =>
  /[^ !#-[\]-~]/.test(text) ? JSON.stringify(text).slice(1, -1) : text,
);
/** What the SDK is given in place of a body. Nothing else in a request is a number. */
const standIn = 0 as never;

/**
 * Puts the bodies into a request. Escaping each one whole would cost more than all the rest of its send, and one text
 * of a whole batch is too large to be collected cheaply.
 */
function withBodies(json: string, bodies: Spliced[]): Buffer {
  const pieces = json.split(/(?<="(?:html|text)":)0/).map((before, index) => {
    const body = bodies[index];
    if (!body) return before;
    let piece = `${before}"`;
    for (const stretch of body.stretches) piece += escaped(stretch);
    return `${piece}"`;
  });
  const whole = Buffer.allocUnsafe(sum(pieces.map((piece) => Buffer.byteLength(piece))));
  let end = 0;
  for (const piece of pieces) end += whole.write(piece, end);
  return whole;
}

/** The SDK builds each request and we carry it: its own `fetch` reports every network failure alike. */
class Client extends Resend {
  private readonly http: HttpClient;

  constructor(apiKey: string, baseUrl: string, http: HttpClient) {
    super(apiKey, { baseUrl });
    this.http = http;
  }

  override async fetchRequest<Data>(
    path: string,
    options: { headers?: Headers; body?: string; bodies?: Spliced[]; impatient?: boolean } = {},
  ): Promise<Response<Data>> {
    const headers = Object.fromEntries(options.headers ?? []);
    const exchange = await this.http.post(
      this.baseUrl + path,
      headers,
      withBodies(options.body ?? "", options.bodies ?? []),
      options.impatient,
    );
    return { data: exchange as Data, error: null, headers: null };
  }
}

/** A name with a comma or the like must be quoted. What is not a mailbox is left for Resend to refuse. */
function quoted(text: string): string {
  const mailbox = /^[\w ]*<[^<>]*>$|^[\w.+@-]*$/.test(text) ? undefined : parseMailbox(text);
  return mailbox ? formatMailbox(mailbox) : text;
}

function repliesOf(text: string): string | string[] {
  const mailboxes = parseMailboxes(text) ?? [];
  return mailboxes.length > 1 ? mailboxes.map(formatMailbox) : quoted(text);
}

const listOf = (mailboxes: string[] = []): string[] | undefined =>
  mailboxes.length > 0 ? mailboxes.map(quoted) : undefined;

function toEmail(message: Message<EmailContent>, defaultFrom: string): CreateBatchOptions[number] {
  const { content, envelope = {} } = message;
  const replyTo = envelope.replyTo ?? content.replyTo;
  const headers = Object.entries(envelope.headers ?? {}).map(
    ([name, value]) => [name, oneLine(value)] as const,
  );
  return {
    from: quoted(envelope.from ?? content.from ?? defaultFrom),
    to: [message.to],
    cc: listOf(envelope.cc),
    bcc: listOf(envelope.bcc),
    replyTo: replyTo ? repliesOf(replyTo) : undefined,
    subject: oneLine(content.subject),
    html: standIn,
    text: standIn,
    headers: headers.length > 0 ? Object.fromEntries(headers) : undefined,
    // They come back in every event.
    tags: [
      { name: "delivery_id", value: message.deliveryId },
      { name: "trace_id", value: message.traceId },
    ],
  };
}

export function connectResend(config: ResendConfig): Connection<EmailContent> {
  const baseUrl = config.baseUrl ?? "https://api.resend.com";
  const http = createHttpClient(config.timeoutSeconds);
  const client = new Client(config.apiKey, baseUrl, http);

  async function request(messages: Message<EmailContent>[], idempotencyKey?: string): Promise<unknown> {
    const first = messages[0] as Message<EmailContent>;
    const headers = { traceparent: traceparent(first.traceId) };
    const bodies = messages.flatMap(({ content }) => [
      splicedOf(content, "html"),
      splicedOf(content, "text"),
    ]);
    // The SDK hands the options that it does not know on to `fetchRequest`.
    const options = { idempotencyKey, headers, bodies, impatient: isImpatient(messages) };
    if (messages.length === 1) {
      const attachments = first.envelope?.attachments?.length ? first.envelope.attachments : undefined;
      return (await client.emails.send({ ...toEmail(first, config.from), attachments }, options)).data;
    }
    // Strict validation would refuse a hundred people for one bad address.
    const emails = messages.map((message) => toEmail(message, config.from));
    return (await client.batch.send(emails, { ...options, batchValidation: "permissive" })).data;
  }

  return {
    async send(messages, requestKey): Promise<SendResult> {
      const exchange = (await request(messages, requestKey)) as Exchange;
      const announced = isAnswer(exchange) ? Number(exchange.headers["ratelimit-limit"]) : 0;
      return {
        outcomes: outcomesOf(exchange, messages.length).map((one) => withSafeDetail(one, [config.apiKey])),
        announcedRate: announced > 0 ? announced : undefined,
      };
    },
    close: () => http.close(),
  };
}

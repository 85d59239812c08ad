import type { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { AnyContent } from "../messages/channel.ts";

export interface Attachment {
  filename: string;
  /** Base64. */
  content: string;
  contentType?: string;
}

/** What an email carries besides its content. Without `from`, the provider's sender applies. */
export interface Envelope {
  from?: string;
  replyTo?: string;
  cc?: string[];
  bcc?: string[];
  headers?: Record<string, string>;
  attachments?: Attachment[];
}

/** One delivery, rendered and ready for a provider. */
export interface Message<Content = AnyContent> {
  /** The same on every attempt: the Message-ID, tag or collapse id is made from it. Letters, digits, `_` and `-`. */
  deliveryId: string;
  recipientId: number;
  traceId: string;
  /** An email address, an E.164 number, a device token, or for in-app the recipient's public id. */
  to: string;
  content: Content;
  /** Email only. */
  envelope?: Envelope;
  /** Push only: the address at which the app reports it delivered or opened. It goes in the payload's data. */
  receiptUrl?: string;
  /** Critical lane: worth a high priority. */
  urgent: boolean;
  /** Another provider could take it, so this one gets seconds to answer where it would get half a minute. */
  impatient?: true;
  /** Its content holds secret variables, so a copy that Belfry keeps is encrypted and short-lived. */
  secret?: boolean;
  /** The provider should not deliver it later than this. */
  expiresAt: Date;
}

/** A cc or bcc address that a message went without. */
export interface LostCopy {
  address: string;
  detail: string;
  dead?: boolean;
}

/** `detail` is the provider's answer in a line, free of credentials. */
export type Outcome =
  | { kind: "accepted"; providerMessageId?: string; refusedCopies?: LostCopy[] }
  /** Certainly not accepted, and may work later. */
  | { kind: "transient"; detail: string }
  /** `scope: "recipient"` when the answer can depend on who it was for, such as one device's 429 or greylisting. */
  | { kind: "throttled"; detail: string; scope: "provider" | "recipient"; afterMs?: number; quota?: true }
  /** The address or token is dead, or (`stopped`) replied STOP. A token registered after `since` lives again. */
  | { kind: "dead_address"; detail: string; stopped?: true; since?: number }
  /**
   * A permanent refusal. The address stays good. Without `fault` we do not recognise the words, which may as well be
   * an outage's. It is "likely" when they blame this message or mailbox, and "certain" when they name its size or
   * Belfry itself could not make the request.
   */
  | { kind: "rejected"; detail: string; fault?: "certain" | "likely" }
  /**
   * Our key, sender or account was refused. `scope: "recipient"` when that can depend on who it was for, and
   * `doubtsToken` when the device token is junk unless our settings are wrong.
   */
  | { kind: "misconfigured"; detail: string; scope: "provider" | "recipient"; doubtsToken?: true }
  /** A time-out or reset after the request left, or a 502 or 504. */
  | { kind: "in_doubt"; detail: string };

export interface SendResult {
  /** One for each message, in order. */
  outcomes: Outcome[];
  /** The rate that the provider itself announced, in the unit of its `defaultRate`. */
  announcedRate?: number;
}

/** A provider's client and sockets. Each lane opens its own. */
export interface Connection<Content = AnyContent> {
  /** Told how many calls at once would keep the provider busy. Returns how many to make, if that is another number. */
  resize?(wanted: number): number;
  /** The provider's quickest answer so far, where a call may also wait for a socket. */
  fastestMs?(): number;
  /**
   * Makes exactly one request, within a deadline, and never throws. `requestKey` is given to an adapter
   * that `deduplicates`: the same messages under the same key must give the same request, byte for byte.
   */
  send(messages: Message<Content>[], requestKey?: string): Promise<SendResult>;
  /** Called twice a minute for the critical lane, to have a socket ready. It sends no message. */
  keepOpen?(): Promise<void>;
  close(): Promise<void>;
}

/** A provider accepted a message, and has since refused it for what is or may be the fault of our sender or account. */
export interface LateRefusal {
  /** Whom else it would refuse: everyone, or the phone numbers of the same country. */
  scope: "provider" | "country";
  /** Without this it could as well be the message's fault, until several recipients in a row have had it. */
  certain?: true;
  /** What to do about it, as a sentence. */
  advice: string;
}

/** Something that a provider's webhook says about one delivery. */
export interface ProviderEvent {
  deliveryId: string;
  /** The same for a repeat of this event, and different for any other. */
  key: string;
  /** `bounced`: the address is dead. `failed`: refused later, but the address may be good. */
  type:
    | "accepted"
    | "delayed"
    | "delivered"
    | "bounced"
    | "stopped"
    | "failed"
    | "complained"
    | "opened"
    | "clicked";
  at: Date;
  /** Email: whose mailbox it concerns, which may be a cc or bcc. */
  recipient?: string;
  /** Of "failed": the mailbox could not take it. Repeats over days make it a dead address. */
  soft?: true;
  /** Of "failed": the message certainly did not arrive, and another provider might deliver it. */
  refusal?: LateRefusal;
  providerMessageId?: string;
  detail?: string;
}

/** What an event says, apart from which delivery it concerns and when. */
export type Meaning = Pick<ProviderEvent, "type" | "detail" | "soft" | "refusal" | "recipient">;

/** An event that has lost our id. Its delivery is found by its address and time. */
export interface UnlinkedEvent extends Omit<ProviderEvent, "deliveryId"> {
  deliveryId?: undefined;
  recipient: string;
  /** The provider's id for the message, which holds the one that it answered our request with. */
  messageId?: string;
  /** Something else that may hold that id. */
  mention?: string;
}

export interface WebhookRequest {
  /** Our public address for this request, with its query. */
  url: string;
  headers: Headers;
  body: Buffer;
}

export interface Webhook {
  events: (ProviderEvent | UnlinkedEvent)[];
  /** Text messages that people sent to us. */
  replies?: { from: string; body: string }[];
  /** The answer's body, for a provider that reads it. */
  acknowledgement?: { contentType: string; body: string };
}

export interface SentMessage {
  deliveryId: string;
  providerMessageId: string;
}

/** A TXT record. */
export interface DnsRecord {
  name: string;
  value: string;
}

/** A line of `belfry doctor`. */
export type Finding = [verdict: "ok" | "note" | "warning" | "problem", sentence: string];

export interface Host {
  ctx: Ctx;
  providerKey: string;
}

export interface Rate {
  perSecond: number;
  /** On the SMS channel, a "message" is a segment. */
  unit: "messages" | "requests";
}

export interface Adapter<Config = unknown, Content = AnyContent> {
  name: string;
  /** One line for the console's list of types. */
  summary: string;
  /** An object whose fields are declared with `field`. The console's form is made from it. */
  configSchema: z.ZodType<Config> & { shape: Record<string, z.ZodType> };
  /** The provider's documented limit, if it has one. */
  defaultRate?: Rate;
  /** Push: the one kind of device token that it can send to. */
  platform?: string;
  /** The most messages in one request. One with attachments always goes alone. */
  batchSize: number;
  /** Sorts a batch into the groups that can share a request, if not every two messages can. */
  split?(messages: Message<Content>[]): Message<Content>[][];
  /** How long the provider remembers a `requestKey`, if it does. */
  deduplicates?: { forMs: number };
  /** Imports the SDK on first use, so that a process pays only for the providers it calls. */
  connect(config: Config, host: Host): Connection<Content> | Promise<Connection<Content>>;
  /** What the provider will tell us, as it is configured. Analytics says "not reported" of the rest. */
  reports?(config: Config): ProviderEvent["type"][];
  /** Its reports can hold a `refusal`. */
  refusesLate?: true;
  /** Where in the provider's own console our webhook address goes. */
  webhookHelp?: string;
  /** Throws an `unauthorized` error unless the request is rightly signed. */
  readWebhook?(config: Config, request: WebhookRequest, now: Date, host: Host): Webhook | Promise<Webhook>;
  /** Asks what became of a message whose webhook has not come. Undefined if there is no answer. It never throws. */
  poll?(config: Config, sent: SentMessage, now: Date): Promise<ProviderEvent | undefined>;
  /** Asks the provider about settings of its own that would harm mail from these domains. It never throws. */
  examine?(config: Config, senderDomains: string[]): Promise<Finding[]>;
  /** What to publish, where Belfry signs the mail itself. */
  dkimRecord?(config: Config): DnsRecord | undefined;
}

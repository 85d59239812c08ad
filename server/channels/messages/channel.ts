import type { CategoryKind } from "./category.ts";

/** One text of a message. */
export interface Field {
  /** How Liquid prints values in it. A `line` has no line breaks, and a `literal` holds no Liquid. */
  format: "line" | "text" | "html" | "textPart" | "url" | "literal";
  /** In characters, as an author writes it. */
  maxLength: number;
  /** It may be left out. */
  optional?: true;
  /** It must be there, but an author may leave it empty. */
  mayBeBlank?: true;
}

/** A message with these fields. */
export type ContentOf<Fields> = {
  -readonly [Name in keyof Fields as Fields[Name] extends { optional: true } ? never : Name]: string;
} & { -readonly [Name in keyof Fields as Fields[Name] extends { optional: true } ? Name : never]?: string };

/** A message of any channel. */
export type AnyContent = Record<string, string | undefined>;

/** The recipient's fields that hold an address. */
export type ContactField = "email" | "phone";

/** All that the rest of Belfry knows of a channel. The console loads it on every page, so it is plain data. */
export interface ChannelDefinition {
  /** As it stands in a sentence. */
  word: string;
  /** As it stands alone in the console. */
  name: string;
  /** On the recipient's pages, in each of their languages. */
  labels: Record<string, string>;

  /** What a message holds. Its type, its schemas and its rendering are all made from these. */
  fields: Record<string, Field>;
  /** The field that says what a message is about, if one does. */
  titleField?: string;

  /**
   * Where a message goes. An address in a contact field can be suppressed, corrected and replaced for one send.
   * With `device`, each of the person's devices gets a delivery. With `recipient`, the address is their own id.
   */
  address: ContactField | "device" | "recipient";
  /** Where no contact field shows it, a person can be reached if this table has a row with their `recipient_id`. */
  addressTable?: string;
  /** Belfry delivers it itself. So nobody sets up a provider or a sandbox, and BELFRY_ALLOW_TO does not hold it. */
  builtIn?: true;
  /** A message carries an address at which the app reports it delivered or opened. */
  appReceipts?: true;
  /** Rate limits and the daily budget count its segments, so dates and numbers keep to the cheapest characters. */
  billedBySegment?: true;

  /** Marketing goes only to those who have chosen it on this channel. */
  marketingNeedsOptIn?: true;
  /** The kinds of category that wait for the end of a person's quiet hours. */
  quietFor: readonly CategoryKind[];

  /** In the order that the console offers them. Each is a folder beside the definition, with an `adapter.ts`. */
  providerTypes: readonly string[];

  /** The parts of the sentences that explain a delivery. */
  phrases: {
    /** "They had no … on record." */
    address: string;
    /** "It would be sent to …", where the address itself would say nothing. */
    destination?: string;
    /** "Delivered: …" */
    arrival: string;
    /** "… refused it." */
    refuser: string;
    /** What to do when it has arrived and they cannot find it. */
    whereToLook: string;
  };
}

/** A title, a few lines and a link, as a phone or an inbox shows them. */
export const noticeFields = {
  title: { format: "line", maxLength: 2000 },
  body: { format: "text", maxLength: 10_000, mayBeBlank: true },
  url: { format: "url", maxLength: 2000, optional: true },
} as const;
export type Notice = ContentOf<typeof noticeFields>;

// The importer's fixed words and limits. This file imports nothing, so the console may use it too.

export const limits = {
  fileMegabytes: 500,
  /** A workbook's cells point into one table of text, which has to be held in memory. */
  workbookTextMegabytes: 100,
  sheetMegabytes: 4000,
  columns: 500,
  rowCharacters: 131_072,
  /** The same as Excel's. */
  cellCharacters: 32_767,
} as const;

export const importStates = ["draft", "running", "done", "failed", "cancelled"] as const;
export type ImportState = (typeof importStates)[number];

/** What a column can be. */
export const targets = [
  "email",
  "phone",
  "id",
  "name",
  "firstName",
  "lastName",
  "locale",
  "timeZone",
  /** A JSON object. */
  "attributes",
  /** Words such as `subscribed`, `unsubscribed` and `bounced`. */
  "status",
  /** No means unsubscribed. */
  "subscribed",
  /** Yes, or a date, means so. */
  "unsubscribed",
  "bounced",
  "attribute",
  "ignore",
] as const;
export type Target = (typeof targets)[number];

/** The columns that say who takes marketing. */
export const consentTargets: readonly Target[] = ["status", "subscribed", "unsubscribed"];

/** How an attribute's cells are written. */
export const formats = ["text", "dayFirst", "monthFirst", "decimalComma", "decimalPoint", "tags"] as const;
export type Format = (typeof formats)[number];

/** What a file can say of someone. Where it says two things, the later in this list holds. */
export const statuses = [
  "subscribed",
  "pending",
  "left_list",
  "unsubscribed",
  "sms_stop",
  "complained",
  "suppressed",
  "bounced",
] as const;
export type Status = (typeof statuses)[number];

/** What a whole file can be declared to hold. */
export const fileStatuses = ["subscribed", "unsubscribed", "bounced", "suppressed"] as const;

/** The options that answer a question by a choice of words. */
export const answerWords = {
  dates: ["dayFirst", "monthFirst"],
  years: ["past", "future"],
  numbers: ["decimalComma", "decimalPoint"],
  ids: ["samePeople", "ignore"],
  quotes: ["text", "cell"],
  emptyConsent: ["no", "yes"],
} as const;

/** Reads `Customer no=id`. What is not a target is an attribute's name. */
export function readColumnOption(
  text: string,
): { column: string; target: Target; attribute?: string } | undefined {
  const [, column, meaning] = /^(.+)=([^=]+)$/.exec(text) ?? [];
  if (!column || !meaning) return undefined;
  const target = targets.find((known) => known === meaning);
  return target ? { column, target } : { column, target: "attribute", attribute: meaning };
}

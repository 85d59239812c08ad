import { z } from "zod";
import type { BelfryError } from "#server/platform/base/errors.ts";
import { normalizeLocale, normalizeTimeZone } from "#server/platform/text/locale.ts";
import { parseInput } from "#server/platform/base/validation.ts";
import { normalizeEmail, normalizePhone } from "#server/channels/messages/addresses.ts";
import { maxNameLength } from "../../people/fields.ts";
import { maxIdLength, rowOfOwnId } from "../../people/identity.ts";
import type { Change } from "../../people/matching.ts";
import { mayHoldStatus, simplify } from "../files/headers.ts";
import type { Layout } from "./layout.ts";
import { addressesIn } from "./mentions.ts";
import type { Column, Options } from "../files/options.ts";
import { type RawRow, rowTooLong, unreadable } from "../files/sheet.ts";
import { graver, readFlag, readPlainStatus, readStatus } from "./status.ts";
import { cleanCell, readValue } from "./values.ts";
import { limits, type Status, type Target } from "../files/vocabulary.ts";

export interface Entry extends RawRow {
  change: Change;
  status: Status;
  /** Apart from the status, which may be a graver one: lifting a bounce must not bring back someone who left. */
  leftMarketing: boolean;
}

export interface Rejection extends RawRow {
  fault: string;
  /** The id and addresses that could be read from it. */
  about: string[];
}

function reject(
  { row, cells }: RawRow,
  fault: string,
  { id, email, phone }: Change = {},
  country?: Options["defaultCountry"],
): Rejection {
  // A number beside an email address may be a whole office's.
  const own = [id, email ?? phone].filter((known) => typeof known === "string");
  return { row, cells, fault, about: [...new Set([...own, ...addressesIn(cells, country)])] };
}

/** For a row that could be read, but not saved. */
export function rejectUnsaved(entry: Entry, { code, message }: BelfryError): Rejection {
  const advice = " If it is the same person, import the row again and say so (the option ids).";
  return reject(entry, code === "confirmation_required" ? message + advice : message, entry.change);
}

/** A row while its cells are being read. */
interface Reading {
  change: Change;
  attributes?: Record<string, unknown>;
  status: Status;
  leftMarketing?: true;
  firstName?: string;
  lastName?: string;
}

const leavesMarketing = (status: Status): boolean => status === "unsubscribed" || status === "complained";

function noteStatus(reading: Reading, status: Status): void {
  reading.status = graver(reading.status, status);
  if (leavesMarketing(status)) reading.leftMarketing = true;
}

/** Takes a filled cell into the reading, or returns what is wrong with it. */
type CellReader = (text: string, reading: Reading, column: Column, options: Options) => string | undefined;

/** Cut between characters, for half of one cannot be stored. */
const quoted = (text: string): string => `"${text.replace(/^(.{60}).+/su, "$1…")}"`;
const scientific = /^\d[.,]?\d*E\+\d+$/i;
const lostDigits = "lost its last digits in a spreadsheet. Format the column as text, and fill it in again.";
/** What databases and people write for nothing. */
const placeholder = /^(null|n\/a|#n\/a|none|-+|\\N)$/i;

const footer = /^((sub|grand )?totals?|sum|summe|gesamt|count)?[^\p{L}\p{N}]*$/iu;

let languagesByName: Map<string, string> | undefined;

/** `German` and `Deutsch` are `de`. */
function languageNamed(name: string): string | undefined {
  if (!languagesByName) {
    const letters = "abcdefghijklmnopqrstuvwxyz".split("");
    const codes = Intl.DisplayNames.supportedLocalesOf(letters.flatMap((a) => letters.map((b) => a + b)));
    const nameIn = (language: string, code: string): string =>
      simplify(new Intl.DisplayNames(language, { type: "language" }).of(code) ?? code);
    const names = codes.flatMap((code) =>
      ["en", code].map((language) => [nameIn(language, code), code] as const),
    );
    languagesByName = new Map(names);
  }
  return languagesByName.get(simplify(name));
}

/** Whether it is a national phone number, and nothing says of which country. */
export function lacksCountry(text: string, { defaultCountry }: Options): boolean {
  return !defaultCountry && /^\(?\d[\d ()./-]{5,}$/.test(text) && !normalizePhone(text);
}

const readPhone: CellReader = (text, { change }, _column, options) => {
  change.phone = normalizePhone(text, options.defaultCountry);
  if (change.phone) return undefined;
  if (scientific.test(text)) return `The phone number ${text} ${lostDigits}`;
  return lacksCountry(text, options)
    ? `The phone number ${quoted(text)} does not start with + and a country code. Add them, or choose the country of phone numbers: in Settings, or for this import (defaultCountry in the API, --default-country on the command line).`
    : `${quoted(text)} is not a phone number.`;
};

function nameReader(part: "firstName" | "lastName" | "name"): CellReader {
  return (text, reading) => {
    if (text.length > maxNameLength) return `The name is longer than ${maxNameLength} characters.`;
    const name = /\s\s|[^\S ]/.test(text) ? text.replaceAll(/\s+/g, " ") : text;
    if (part === "name") reading.change.name = name;
    else (reading.attributes ??= {})[part] = reading[part] = name;
    return undefined;
  };
}

const readAttribute: CellReader = (text, reading, column) => {
  const { attribute } = column;
  const value = readValue(text, column);
  if (value === undefined) return `${quoted(text)} is not written like the rest of ${quoted(attribute)}.`;
  if (attribute !== "__proto__") (reading.attributes ??= {})[attribute] = value;
  return undefined;
};

function flagReader(ifYes: "subscribed" | "unsubscribed" | "bounced"): CellReader {
  return (text, reading, column, options) => {
    const status = readFlag(text, ifYes) ?? (column.otherIsYes && ifYes);
    if (!status) return `${quoted(text)} under ${quoted(column.header)} is neither yes nor no.`;
    noteStatus(reading, status);
    return column.alsoAttribute ? readAttribute(text, reading, column, options) : undefined;
  };
}

/** Google Contacts puts all of a person's addresses in one cell. The first is theirs here, and the rest are kept. */
function firstOfSeveral(read: CellReader): CellReader {
  return (text, reading, column, options) => {
    if (!text.includes(":::")) return read(text, reading, column, options);
    const [first = text, ...others] = text.split(":::").flatMap((part) => part.trim() || []);
    const attribute = column.target === "email" ? "otherEmails" : "otherPhones";
    if (others.length > 0) (reading.attributes ??= {})[attribute] = others;
    return read(first, reading, column, options);
  };
}

const readEmail: CellReader = (text, reading, column, options) => {
  reading.change.email = normalizeEmail(text);
  if (reading.change.email) return undefined;
  // A list of suppressions has both kinds of address in one column.
  if (options.status === "suppressed" && !text.includes("@"))
    return readPhone(text, reading, column, options);
  return /@.*[\s,;].*@/s.test(text.slice(0, 200))
    ? `${quoted(text)} is more than one email address. Give each a row.`
    : `${quoted(text)} is not an email address.`;
};

const jsonObject = z.record(z.string().max(200), z.unknown());

/** An import blanks nothing, so a null or an empty text in it says nothing. */
const withoutBlanks = (_key: string, value: unknown): unknown =>
  value === null || value === "" ? undefined : value;

const readers: Record<Target, CellReader> = {
  id(text, { change }, _column, { ids, status }) {
    if (text.length > maxIdLength) return `The id is longer than ${maxIdLength} characters.`;
    if (scientific.test(text)) return `The id ${text} ${lostDigits}`;
    // Belfry's own ids may come from another installation, where they name other people.
    if (rowOfOwnId(text) === undefined) change.id = text;
    // A file of suppressions only blocks addresses.
    if (ids !== "samePeople" && status !== "suppressed") change.doubtId = true;
    return undefined;
  },
  email: firstOfSeveral(readEmail),
  phone: firstOfSeveral(readPhone),
  name: nameReader("name"),
  firstName: nameReader("firstName"),
  lastName: nameReader("lastName"),
  locale(text, { change }) {
    change.locale = normalizeLocale(text) ?? languageNamed(text);
    return change.locale ? undefined : `${quoted(text)} is not a language. Use a tag such as en or fr-CA.`;
  },
  timeZone(text, { change }) {
    change.timeZone = normalizeTimeZone(text);
    return change.timeZone
      ? undefined
      : `${quoted(text)} is not a time zone. Use a name such as Europe/Paris.`;
  },
  attributes(text, reading, { header }) {
    try {
      const given: unknown = JSON.parse(text, /null|""/.test(text) ? withoutBlanks : undefined);
      reading.attributes = { ...parseInput(jsonObject, given), ...reading.attributes };
      return undefined;
    } catch {
      return `The cell under ${quoted(header)} is not a JSON object that can be stored, such as {"plan": "pro"}.`;
    }
  },
  status(text, reading) {
    const status = readStatus(text);
    if (!status)
      return `The status ${quoted(text)} is unknown. Use subscribed, pending, unsubscribed or bounced.`;
    noteStatus(reading, status);
    return undefined;
  },
  subscribed: flagReader("subscribed"),
  unsubscribed: flagReader("unsubscribed"),
  bounced: flagReader("bounced"),
  attribute: readAttribute,
  ignore: () => undefined,
};

/** Where a placeholder cannot be a real value. A person can be called Null. */
const strictTargets: readonly Target[] = ["id", "email", "phone", "locale", "timeZone", "attributes"];

function shapeFault(cells: string[], width: number): string | undefined {
  let length = 0;
  for (const [index, cell] of cells.entries()) {
    length += cell.length;
    if (cell.length > limits.cellCharacters) {
      return `Cell ${index + 1} is longer than ${limits.cellCharacters.toLocaleString("en")} characters.`;
    }
    if (index >= width && cell.trim() !== "") {
      return `The row has ${cells.length} cells, but the header has ${width}. Put quotes around a cell that holds the separator.`;
    }
  }
  return length > limits.rowCharacters ? rowTooLong : undefined;
}

/** Returns what reads one row. That gives nothing for a row with no data: an empty one, or the header again. */
export function entryReader(
  layout: Layout,
  options: Options,
): (raw: RawRow) => Entry | Rejection | undefined {
  const { columns, headerRow } = layout;
  // The first rows may all have said "active", and the ten-thousandth says "unsubscribed".
  const watched = columns.map(({ target, header }) => target === "attribute" && mayHoldStatus(header));
  const idColumn = columns.findIndex(({ target }) => target === "id");
  const isHeader = (cells: string[]): boolean =>
    headerRow > 0 && columns.every(({ header }, index) => (cells[index] ?? "").trim() === header);

  return (raw) => {
    const { row, cells } = raw;
    if (row <= headerRow) return undefined;
    const broken = raw.fault ?? shapeFault(cells, columns.length);
    if (broken) {
      const id = cleanCell(cells[idColumn] ?? "");
      return reject(raw, broken, id && id.length <= maxIdLength ? { id } : {}, options.defaultCountry);
    }
    if (cells.every((cell) => cell.trim() === "") || isHeader(cells)) return undefined;

    const reading: Reading = { change: {}, status: "subscribed" };
    let fault: string | undefined;
    for (const [index, column] of columns.entries()) {
      const text = cleanCell(cells[index] ?? "");
      if (text === "" && column.emptyIsNo) noteStatus(reading, "unsubscribed");
      if (text === "" || column.target === "ignore") continue;
      if (strictTargets.includes(column.target) && placeholder.test(text)) continue;
      if (watched[index]) noteStatus(reading, readPlainStatus(text) ?? "subscribed");
      const garbled = !options.encoding && text.includes(unreadable);
      const problem = garbled
        ? "The row has damaged characters, which are not UTF-8 text. Mend them, or keep them by giving the encoding as utf-8."
        : readers[column.target](text, reading, column, options);
      fault ??= problem;
    }

    const { change, firstName, lastName } = reading;
    const stated = options.status ?? "subscribed";
    const hasLeft = reading.status !== "subscribed" && reading.status !== "pending";
    // In a list of suppressions, a row's own reason stands, even a milder one.
    const status = stated === "suppressed" && hasLeft ? reading.status : graver(reading.status, stated);
    const known = change.id ?? change.email ?? change.phone;
    // Someone who has left must arrive as such, even with a mistake elsewhere in their row.
    const wanted = status === "subscribed" || status === "pending";
    if (fault && (wanted || !(change.email ?? change.id)))
      return reject(raw, fault, change, options.defaultCountry);
    if (!known) return reject(raw, "The row has no email address, phone number or id.");
    if (!change.email && !change.phone && footer.test(known)) {
      return reject(raw, `${quoted(known)} looks like the foot of the table, not a person.`);
    }

    change.attributes = reading.attributes;
    if (!change.name && (firstName ?? lastName)) {
      // Some people type their whole name under "Name".
      const isWhole = firstName && lastName?.startsWith(`${firstName} `);
      const name = [isWhole ? "" : firstName, lastName].filter(Boolean).join(" ");
      // Half a name does not replace a whole one.
      if (firstName && lastName) change.name = name;
      else change.defaults = { name };
    }
    return { row, cells, change, status, leftMarketing: reading.leftMarketing ?? leavesMarketing(stated) };
  };
}

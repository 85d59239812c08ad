import { defaultOptions, toValue } from "liquidjs";
import { LRUCache } from "lru-cache";
import { DateTime, IANAZone } from "luxon";
import { withoutNoise } from "./arithmetic.ts";
import type { FilterThis, Handler, MessageContext } from "./context.ts";
import { cached, forSms } from "./formats.ts";
import { type LocalTime, strftime } from "./strftime.ts";
import { channelDefinitions } from "#server/channels/registry.ts";

function localeOf({ context }: FilterThis): string {
  const { message, contentLocale } = context as MessageContext;
  return message.recipient.locale ?? contentLocale;
}

function forChannel({ context }: FilterThis, formatted: string): string {
  const { channel } = context as MessageContext;
  return channel && channelDefinitions[channel].billedBySegment ? forSms(formatted) : formatted;
}

function zoneOf({ context }: FilterThis): string {
  return (context as MessageContext).message.recipient.timeZone ?? "UTC";
}

const isoWithoutZone = /^\d{4}-\d\d-\d\d([T ][\d:.]+)?$/;
const endsWithZone = /(\dZ|\b(UTC?|GMT|[ECMP][SD]T)|(:\d\d(\.\d+)?|GMT|UTC) ?[+-]\d\d(:?\d\d)?)( \(.*\))?$/i;
/** 04/03/2027 is in March for most of the world, and in April for `Date`. */
const dayOrMonthFirst = /^\d\d?[./-] ?\d\d?[./-]/;
/** As seconds this is the year 5138, so anything larger is in milliseconds. */
const maxEpochSeconds = 1e11;
/** 20270304 is a day, though as seconds it would be in August 1970. */
const compactDay = /^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)$/;

/** `Date` makes 31 February into 3 March. */
function isNoSuchDay(text: string): boolean {
  const day = /^\d{4}-\d\d-(29|30|31)/.exec(text);
  return day !== null && new Date(day[0]).getUTCDate() !== Number(day[1]);
}

/** A date or time with no zone is not an instant. It is held as if in UTC, and shown as it is written. */
function readDate({ context }: FilterThis, value: unknown): { date: Date; isInstant: boolean } {
  if (value === "now" || value === "today")
    return { date: (context as MessageContext).message.now, isInstant: true };
  const text = String(value).trim().replace(compactDay, "$1-$2-$3");
  if (/^\d+$/.test(text) || (typeof value === "number" && text === String(value))) {
    const epoch = Number(value);
    return { date: new Date(Math.abs(epoch) < maxEpochSeconds ? epoch * 1000 : epoch), isInstant: true };
  }
  if (text.length > 100 || !/\d{4}/.test(text) || dayOrMonthFirst.test(text) || isNoSuchDay(text))
    return { date: new Date(Number.NaN), isInstant: false };
  if (endsWithZone.test(text)) return { date: new Date(text), isInstant: true };
  const asUtc = isoWithoutZone.test(text) ? text.replace(/[T ](.*)/, "T$1Z") : `${text} UTC`;
  return { date: new Date(asUtc), isInstant: false };
}

function offsetIn(zone: string, date: Date): number {
  const named = cached(
    `offset ${zone}`,
    () => new Intl.DateTimeFormat("en-US", { timeZone: zone, timeZoneName: "longOffset" }),
  );
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(named.format(date)) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

/** `zone` is a name or, as Liquid has it, the minutes behind UTC. Undefined if the value is no date. */
function localTimeOf(
  filter: FilterThis,
  value: unknown,
  zone: unknown = zoneOf(filter),
): LocalTime | undefined {
  const { date, isInstant } = readDate(filter, value);
  if (Number.isNaN(date.getTime())) return undefined;
  const locale = localeOf(filter);
  const zoneName = typeof zone === "string" ? zone : "";
  if (isInstant) {
    const offsetMinutes = zoneName ? offsetIn(zoneName, date) : -Number(zone) || 0;
    const epochMs = date.getTime();
    return {
      wall: new Date(epochMs + offsetMinutes * 60_000),
      epochMs: () => epochMs,
      offsetMinutes,
      zoneName,
      locale,
    };
  }
  const zoneOfDay = IANAZone.create(zoneName || "UTC");
  if (!zoneOfDay.isValid) throw new Error(`There is no time zone "${zoneName}".`);
  // Days are added to a date through its seconds, which must read back as the same day for this person.
  const epochMs = (): number =>
    DateTime.fromJSDate(date, { zone: "utc" }).setZone(zoneOfDay, { keepLocalTime: true }).toMillis();
  return { wall: date, epochMs, offsetMinutes: 0, zoneName: "UTC", locale };
}

const formatDate: Handler = function (value, given, zone) {
  const time = localTimeOf(this, value, toValue(zone) ?? undefined);
  if (!time) return value;
  const format: unknown = toValue(given) ?? defaultOptions.dateFormat;
  const text = strftime(time, String(format));
  this.context.memoryLimit.use(text.length);
  return forChannel(this, text);
};

function dateInWords(month: string): Handler {
  return function (value, type, style) {
    if (type !== "ordinal") return formatDate.call(this, value, `%d ${month} %Y`);
    return formatDate.call(this, value, style === "US" ? `${month} %-d%q, %Y` : `%-d%q ${month} %Y`);
  };
}

/** A format that programs read, whatever the person's language. */
function dateForPrograms(format: string): Handler {
  return function (value) {
    const time = localTimeOf(this, value);
    return time ? strftime({ ...time, locale: "en-US" }, format) : value;
  };
}

const dateStyles = ["short", "medium", "long", "full"] as const;
type DateStyle = (typeof dateStyles)[number];

function dateFilter(usual: DateStyle, optionsFor: (style: DateStyle) => Intl.DateTimeFormatOptions): Handler {
  return function (value, given = usual) {
    const style = dateStyles.find((name) => name === given);
    if (!style) throw new Error(`A date's style is one of ${dateStyles.join(", ")}.`);
    const { date, isInstant } = readDate(this, value);
    if (Number.isNaN(date.getTime()))
      throw new Error("The value is not a date, such as 2027-03-04 or 2027-03-04T09:00:00Z.");
    const locale = localeOf(this);
    const timeZone = isInstant ? zoneOf(this) : "UTC";
    const options = optionsFor(style);
    // The longer styles name a zone, which this time does not have.
    if (!isInstant && (options.timeStyle === "long" || options.timeStyle === "full"))
      options.timeStyle = "medium";
    const format = cached(
      `date ${locale} ${timeZone} ${options.dateStyle} ${options.timeStyle}`,
      () => new Intl.DateTimeFormat(locale, { ...options, timeZone }),
    );
    return forChannel(this, format.format(date));
  };
}

function readNumber(value: unknown): number {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  if (typeof number !== "number" || !Number.isFinite(number)) throw new Error("The value is not a number.");
  return withoutNoise(number);
}

/** What rounds to nothing has no minus sign. A campaign's prices are the same for everyone, so results are kept. */
function numberFormat(locale: string, options: Intl.NumberFormatOptions): (number: number) => string {
  const format = new Intl.NumberFormat(locale, { signDisplay: "negative", ...options });
  const results = new LRUCache<number, string>({ max: 100 });
  return (number) => {
    let text = results.get(number);
    if (text === undefined) results.set(number, (text = format.format(number)));
    return text;
  };
}

function formatNumber(this: FilterThis, value: unknown, decimals?: unknown): string {
  const locale = localeOf(this);
  const digits = decimals === undefined ? undefined : readNumber(decimals);
  const format = cached(`number ${locale} ${digits}`, () =>
    numberFormat(locale, { minimumFractionDigits: digits, maximumFractionDigits: digits }),
  );
  return forChannel(this, format(readNumber(value)));
}

function money(this: FilterThis, value: unknown, currency?: unknown): string {
  if (typeof currency !== "string" || !/^[a-z]{3}$/i.test(currency)) {
    throw new Error('Give money a currency, as in money: "EUR".');
  }
  const locale = localeOf(this);
  const format = cached(`money ${locale} ${currency}`, () =>
    numberFormat(locale, { style: "currency", currency }),
  );
  return forChannel(this, format(readNumber(value)));
}

/** The forms are words of the content's language, so that language's rules choose between them. */
function plural(this: FilterThis, value: unknown, ...named: unknown[]): string {
  const count = readNumber(value);
  const forms = new Map(named.filter((pair): pair is [string, unknown] => Array.isArray(pair)));
  const { contentLocale } = this.context as MessageContext;
  const rules = cached(`plural ${contentLocale}`, () => new Intl.PluralRules(contentLocale));
  const form: unknown = toValue(
    (count === 0 ? forms.get("zero") : undefined) ?? forms.get(rules.select(count)) ?? forms.get("other"),
  );
  if (typeof form !== "string")
    throw new Error('Give plural its forms, as in one: "# day", other: "# days".');
  return form.replaceAll("#", formatNumber.call(this, count));
}

/** These read the recipient's locale and time zone. */
export const dateFilters: Record<string, Handler> = {
  date: formatDate,
  date_to_string: dateInWords("%b"),
  date_to_long_string: dateInWords("%B"),
  date_to_xmlschema: dateForPrograms("%FT%T%:z"),
  date_to_rfc822: dateForPrograms("%a, %d %b %Y %T %z"),
  format_date: dateFilter("long", (dateStyle) => ({ dateStyle })),
  format_time: dateFilter("short", (timeStyle) => ({ timeStyle })),
  format_datetime: dateFilter("long", (dateStyle) => ({ dateStyle, timeStyle: "short" })),
};

/** These read the recipient's locale. */
export const numberFilters: Record<string, Handler> = { format_number: formatNumber, money, plural };

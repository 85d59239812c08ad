import { DateTime } from "luxon";
import { cached } from "./formats.ts";

/** A moment as one person's calendar and clock show it. */
export interface LocalTime {
  /** Its UTC fields are the local ones, so the server's own zone plays no part. */
  wall: Date;
  epochMs: () => number;
  offsetMinutes: number;
  zoneName: string;
  locale: string;
}

/** The numbers in a format are Gregorian and Western, so the names beside them must be too. */
function formatter(locale: string, options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat {
  return new Intl.DateTimeFormat(locale, {
    calendar: "gregory",
    numberingSystem: "latn",
    timeZone: "UTC",
    ...options,
  });
}

function partOf(format: Intl.DateTimeFormat, date: number, type: Intl.DateTimeFormatPartTypes): string {
  return format.formatToParts(date).find((part) => part.type === type)?.value ?? "";
}

/** Many languages decline a month that follows a day: "kwiecień", but "25 kwietnia". */
function monthNames(locale: string, month: "long" | "short", withDay: boolean): string[] {
  return cached(`months ${locale} ${month} ${withDay}`, () => {
    const inDate = formatter(locale, { weekday: "long", day: "numeric", month, year: "numeric" });
    const inYear = formatter(locale, { month, year: "numeric" });
    const alone = formatter(locale, { month });
    return Array.from({ length: 12 }, (_, index) => {
      const date = Date.UTC(2027, index, 15);
      const declined = partOf(inDate, date, "month");
      // Greek declines the month even when it is asked for alone.
      const bare =
        alone.format(date) === declined && month === "long"
          ? partOf(inYear, date, "month")
          : alone.format(date);
      const candidates = withDay ? [declined, alone.format(date)] : [bare, alone.format(date), declined];
      return candidates.find((name) => /\p{L}/u.test(name)) ?? declined;
    });
  });
}

function weekdayName({ wall, locale }: LocalTime, weekday: "long" | "short"): string | undefined {
  return cached(`weekdays ${locale} ${weekday}`, () => {
    const format = formatter(locale, { weekday });
    // 3 January 2027 is a Sunday.
    return Array.from({ length: 7 }, (_, day) => format.format(Date.UTC(2027, 0, 3 + day)));
  })[wall.getUTCDay()];
}

function halfOfDay({ wall, locale }: LocalTime): string {
  const names = cached(`halves ${locale}`, () => {
    const format = formatter(/^en\b/i.test(locale) ? "en-US" : locale, { hour: "numeric", hour12: true });
    return [9, 21].map((hour) => partOf(format, Date.UTC(2027, 0, 1, hour), "dayPeriod"));
  });
  return names[wall.getUTCHours() < 12 ? 0 : 1] ?? "";
}

function usual({ wall, locale }: LocalTime, options: Intl.DateTimeFormatOptions): string {
  return cached(`usual ${locale} ${Object.keys(options).join()}`, () => formatter(locale, options)).format(
    wall,
  );
}

const usualDate = { year: "numeric", month: "numeric", day: "numeric" } as const;
const usualTime = { hour: "numeric", minute: "numeric", second: "numeric" } as const;

const calendarOf = ({ wall }: LocalTime): DateTime => DateTime.fromJSDate(wall, { zone: "utc" });
const hourOfTwelve = ({ wall }: LocalTime): number => wall.getUTCHours() % 12 || 12;

function weekOfYear(time: LocalTime, firstDay: number): number {
  return Math.floor((calendarOf(time).ordinal + 6 - ((time.wall.getUTCDay() - firstDay + 7) % 7)) / 7);
}

function offsetOf({ offsetMinutes }: LocalTime, separator: string): string {
  const two = (number: number): string => String(Math.floor(number)).padStart(2, "0");
  const minutes = Math.abs(offsetMinutes);
  return `${offsetMinutes < 0 ? "-" : "+"}${two(minutes / 60)}${separator}${two(minutes % 60)}`;
}

interface Directive {
  flags: string;
  width: number;
  withDay: boolean;
}

type Conversion = [read: (time: LocalTime, directive: Directive) => unknown, width?: number];

function monthName(length: "long" | "short"): Conversion {
  return [({ wall, locale }, { withDay }) => monthNames(locale, length, withDay)[wall.getUTCMonth()]];
}

const combination = (format: string): Conversion => [(time) => strftime(time, format)];

const conversions: Record<string, Conversion | undefined> = {
  a: [(time) => weekdayName(time, "short")],
  A: [(time) => weekdayName(time, "long")],
  b: monthName("short"),
  B: monthName("long"),
  c: [(time) => usual(time, { ...usualDate, ...usualTime })],
  C: [({ wall }) => Math.floor(wall.getUTCFullYear() / 100), 2],
  d: [({ wall }) => wall.getUTCDate(), 2],
  D: combination("%m/%d/%y"),
  e: [({ wall }) => wall.getUTCDate(), 2],
  F: combination("%Y-%m-%d"),
  g: [(time) => calendarOf(time).weekYear % 100, 2],
  G: [(time) => calendarOf(time).weekYear, 4],
  h: monthName("short"),
  H: [({ wall }) => wall.getUTCHours(), 2],
  I: [hourOfTwelve, 2],
  j: [(time) => calendarOf(time).ordinal, 3],
  k: [({ wall }) => wall.getUTCHours(), 2],
  l: [hourOfTwelve, 2],
  L: [({ wall }) => wall.getUTCMilliseconds(), 3],
  m: [({ wall }) => wall.getUTCMonth() + 1, 2],
  M: [({ wall }) => wall.getUTCMinutes(), 2],
  n: [() => "\n"],
  N: [
    (time, { width }) =>
      strftime(time, "%L")
        .padEnd(width || 9, "0")
        .slice(0, width || 9),
  ],
  p: [halfOfDay],
  P: [(time) => halfOfDay(time).toLowerCase()],
  q: [
    ({ wall }) =>
      (Math.floor(wall.getUTCDate() / 10) !== 1 && ["", "st", "nd", "rd"][wall.getUTCDate() % 10]) || "th",
  ],
  r: combination("%I:%M:%S %p"),
  R: combination("%H:%M"),
  s: [({ epochMs }) => Math.floor(epochMs() / 1000)],
  S: [({ wall }) => wall.getUTCSeconds(), 2],
  t: [() => "\t"],
  T: combination("%H:%M:%S"),
  u: [({ wall }) => wall.getUTCDay() || 7],
  U: [(time) => weekOfYear(time, 0), 2],
  V: [(time) => calendarOf(time).weekNumber, 2],
  w: [({ wall }) => wall.getUTCDay()],
  W: [(time) => weekOfYear(time, 1), 2],
  x: [(time) => usual(time, usualDate)],
  X: [(time) => usual(time, usualTime)],
  y: [({ wall }) => wall.getUTCFullYear() % 100, 2],
  Y: [({ wall }) => wall.getUTCFullYear(), 4],
  z: [(time, { flags }) => offsetOf(time, flags.includes(":") ? ":" : "")],
  Z: [(time) => time.zoneName || offsetOf(time, "")],
  "%": [() => "%"],
};

const paddedWithSpaces = "aAbBceklpPDFrRT";
/** With the "de" before a directive and the full stop after it, which a month's name may bring itself. */
const directives = /(\bde |\bd['’])?%([-_0^#:]*)(\d{0,3})([EO]?)(.)(\.?)/g;
/** Its six groups, and where it stands. */
type DirectiveMatch = [string | undefined, string, string, string, string, string, number];

function styled(text: string, code: string, { flags, width }: Directive, locale: string): string {
  const raises = flags.includes("^") || (flags.includes("#") && text !== text.toUpperCase());
  const cased = raises ? text.toLocaleUpperCase(locale) : flags.includes("#") ? text.toLowerCase() : text;
  const withSpaces = flags.includes("_") || (paddedWithSpaces.includes(code) && !flags.includes("0"));
  return flags.includes("-")
    ? cased
    : cased.padStart(width || (conversions[code]?.[1] ?? 0), withSpaces ? " " : "0");
}

/** Whether the nearest directive on either side, apart from a weekday or an ordinal's ending, is the day of the month. */
function standsBesideDay(format: string, at: number): boolean {
  const codesIn = (text: string): string[] =>
    [...text.matchAll(/%[-_0^#:]*\d{0,3}[EO]?(.)/g)].flatMap(([, code = ""]) =>
      "aAq".includes(code) ? [] : code,
    );
  const [before, after] = [
    codesIn(format.slice(Math.max(0, at - 50), at)),
    codesIn(format.slice(at, at + 50)),
  ];
  return [before.at(-1), after[1]].some((code) => code === "d" || code === "e");
}

/** Ruby's `strftime`, with names in the person's language. `%OB` is a month's name as it stands alone. */
export function strftime(time: LocalTime, format: string): string {
  return format.replaceAll(directives, (written, ...match: DirectiveMatch) => {
    const [lead, flags, width, modifier, code, stop, at] = match;
    const read = conversions[code]?.[0];
    if (!read) return written;
    const withDay = "bBh".includes(code) && modifier !== "O" && standsBesideDay(format, at);
    const directive = { flags, width: Number(width), withDay };
    const text = String(read(time, directive));
    // In Catalan, "%-d de %B" is "25 d’abril" and "25 de març".
    const before = lead === undefined || /^(de |d’)/.test(text) ? "" : lead;
    return before + styled(text, code, directive, time.locale) + (text.endsWith(".") ? "" : stop);
  });
}

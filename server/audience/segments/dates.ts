import { DateTime } from "luxon";
import { join, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { attributeText, vote } from "./values.ts";
import type { Condition } from "./filter.ts";

/** From one instant up to, but not including, another. */
export interface Period {
  from: DateTime;
  to: DateTime;
}

const earliest = DateTime.utc(999, 1, 15);
/** Far enough from the year 10,000 that days around it still sort as text. */
const latest = DateTime.utc(9999, 12, 15);

/** The period that a date condition accepts. Days are whole days in the zone of `now`. */
export function periodOf({ op, value }: Condition, now: DateTime): Period {
  const today = now.startOf("day");
  const dayAfter = (day: DateTime, days: number): DateTime => day.plus({ days }).startOf("day");
  if (op === "withinDays") return { from: dayAfter(today, -Number(value)), to: dayAfter(today, 1) };
  if (op === "withinNextDays") return { from: today, to: dayAfter(today, Number(value) + 1) };

  const start = DateTime.fromISO(String(value), { zone: now.zone });
  const end = String(value).includes("T") ? start.plus(1) : dayAfter(start, 1);
  if (op === "lt") return { from: earliest, to: start };
  if (op === "lte") return { from: earliest, to: end };
  if (op === "gt") return { from: end, to: latest };
  if (op === "gte") return { from: start, to: latest };
  return { from: start, to: end };
}

export function within(time: Sql, { from, to }: Period): Sql {
  return sql`${time} <@ tstzrange(${from.toUTC().toISO()}, ${to.toUTC().toISO()})`;
}

/** How one attribute writes its dates. */
export interface DateStyle {
  /** 04/03/2027 is in March. */
  dayFirst: boolean;
  /** What stands between the day and the time, if it has times. */
  separator?: "T" | " ";
  /** Every day in the range that it seems to cover: as it writes that day, and in ISO 8601. */
  calendar: { written: string; day: string }[];
  /** What the author of a filter should know about the values. */
  notes: string[];
}

/** For `to_char`. `belfry.read_time` reads each back as the same day. */
const spellings = {
  either: ["YYYY-MM-DD", "YYYY/MM/DD", "YYYY/FMMM/FMDD", "DD.MM.YYYY", "FMDD.FMMM.YYYY", "DD-Mon-YYYY"],
  worded: ["FMDD FMMonth YYYY", "FMDD Mon YYYY", "DD Mon YYYY", "FMMonth FMDD, YYYY", "Mon FMDD, YYYY"],
  dayFirst: ["DD/MM/YYYY", "FMDD/FMMM/YYYY", "DD-MM-YYYY"],
  monthFirst: ["MM/DD/YYYY", "FMMM/FMDD/YYYY", "MM-DD-YYYY"],
};
const maxCalendarDays = 40_000;
/** A time's own offset and the workspace's can together move it by more than a day. */
const offsetDays = 2;

function localeIsDayFirst(locale: string): boolean {
  const order = new Intl.DateTimeFormat(locale).formatToParts(0).map((part) => part.type);
  return order.indexOf("day") < order.indexOf("month");
}

export async function readDateStyle(
  db: Queryable,
  name: string,
  values: string[],
  locale: string,
): Promise<DateStyle> {
  const voted = vote(values, /^(1[3-9]|[23]\d)[-/]\d\d?[-/]\d\d/, /^\d\d?[-/](1[3-9]|[23]\d)[-/]\d\d/);
  const dayFirst = voted ?? localeIsDayFirst(locale);
  const separator = (["T", " "] as const).find((mark) =>
    values.some((value) => new RegExp(String.raw`^[\d./-]+${mark}\d\d?:`).test(value)),
  );
  const candidates = [
    ...spellings.either,
    ...spellings.worded,
    ...spellings[dayFirst ? "dayFirst" : "monthFirst"],
  ];
  const rows = await db.query<{ written: string; day: string | null }>(sql`
    with seen as materialized (
      select value, written, belfry.read_time(written, 'UTC', ${dayFirst}) at time zone 'UTC' as day
      from unnest(${values}::text[]) value, split_part(value, ${separator ?? ""}, 1) written
    ), best as (
      select spelling from unnest(${candidates}::text[]) spelling,
        (select * from seen where day is not null order by md5(written) limit 50) few
      where to_char(day, spelling) = written group by spelling order by count(*) desc, spelling limit 1
    ), span as (
      -- Percentiles, because 1900-01-01 and 9999-12-31 often stand for "none".
      select percentile_disc(array[0.005, 0.995]) within group (order by day) as ends from seen
    )
    (select to_char(day, spelling) as written, to_char(day, 'YYYY-MM-DD') as day
    from best, span, least(ends[2], timestamp '2200-01-01') last,
      generate_series(greatest(ends[1], last - make_interval(days => ${maxCalendarDays}), timestamp '1100-01-01') - interval '60 days',
        last + interval '60 days', interval '1 day') day)
    union all
    (select value, null from seen where day is null and belfry.read_time(value, 'UTC', true) is null limit 1)`);

  const unreadable = rows.find((row) => row.day === null);
  const guessed = voted === undefined && values.find((value) => /^\d\d?[-/]\d\d?[-/]\d\d/.test(value));
  const order = dayFirst ? "day, month, year" : "month, day, year";
  const notes = [
    guessed && `In ${name}, “${guessed}” is read as ${order}, by the workspace's language.`,
    unreadable &&
      `Some values of ${name}, such as “${unreadable.written}”, are not dates, and count as empty.`,
  ];
  return {
    dayFirst,
    separator,
    calendar: rows.filter((row): row is DateStyle["calendar"][number] => row.day !== null),
    notes: notes.filter((note) => typeof note === "string"),
  };
}

/** The first day whose midnight is not before `time`, moved by `days`. */
function firstDayFrom(time: DateTime, days: number): string {
  const justBefore = time.minus(1);
  return String(justBefore.plus({ days: days + 1 }).toISODate());
}

/**
 * Whether an attribute is a time in `period`, or null. Reading a date costs fifty times as much as looking
 * it up, so only those that the calendar cannot settle are read.
 */
export function attributeWithin(name: string, period: Period, zone: string, style: DateStyle): Sql {
  const { calendar, separator, dayFirst } = style;
  const daysBetween = (margin: number): ((day: string) => boolean) => {
    const [first, end] = [firstDayFrom(period.from, margin), firstDayFrom(period.to, -margin)];
    return (day) => day >= first && day < end;
  };
  const margin = separator ? offsetDays + 1 : 0;
  const [surelyInside, perhapsInside] = [daysBetween(margin), daysBetween(-margin)];
  const inside = calendar.filter(({ day }) => surelyInside(day)).map(({ written }) => written);
  const outside = calendar.filter(({ day }) => !perhapsInside(day)).map(({ written }) => written);

  const text = attributeText(name);
  const day = separator ? sql`split_part(${text}, ${separator}, 1)` : text;
  const lookUps = [
    sql`when ${day} = any(${inside}::text[]) then true`,
    sql`when ${day} = any(${outside}::text[]) then false`,
  ];
  if (outside.length > inside.length) lookUps.reverse();
  const read = within(sql`belfry.read_time(${text}, ${zone}, ${dayFirst})`, period);
  return sql`case ${join(lookUps, " ")} else ${read} end`;
}

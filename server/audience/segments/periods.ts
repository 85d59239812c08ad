import { DateTime } from "luxon";
import { type Sql, sql } from "#server/platform/db/sql.ts";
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

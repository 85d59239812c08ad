import { DateTime } from "luxon";
import { z } from "zod";
import { groupBy, sum } from "#server/platform/base/collections.ts";
import type { Stretch } from "../plan/forecast.ts";
import type { Schedule } from "../plan/plan.ts";
import type { Baseline } from "./baseline.ts";

export const laterDaysSchema = z.object({
  people: z.number(),
  plannedDay: z.iso.date(),
  lastDay: z.iso.date(),
});

function countFrom(moment: number, { from, to, count }: Stretch): number {
  if (from >= moment) return count;
  return to > moment ? Math.round((count * (to - moment)) / (to - from)) : 0;
}

const dayOf = (at: number, zone: string): string => DateTime.fromMillis(at, { zone }).toFormat("yyyy-MM-dd");

/** Those whose turn comes after the campaign's day. A local-time campaign counts days in each person's zone. */
export function laterDaysOf(
  schedule: Schedule,
  { cohorts, startsAt }: Baseline,
  stretches: Stretch[],
  workspaceZone: string,
): z.output<typeof laterDaysSchema> | null {
  const ownZone = "timeZone" in schedule ? schedule.timeZone : workspaceZone;
  const plannedDay = schedule.type === "local" ? schedule.at.slice(0, 10) : dayOf(startsAt, ownZone);
  const byCohort = groupBy(stretches, (stretch) => stretch.stream);
  const late = cohorts.flatMap((cohort) => {
    const zone = schedule.type === "local" ? cohort.zone : ownZone;
    const midnight = DateTime.fromISO(plannedDay, { zone }).endOf("day").toMillis() + 1;
    const own = byCohort.get(cohort.key) ?? [];
    const people = sum(own.map((stretch) => countFrom(midnight, stretch)));
    return people > 0 ? { people, lastDay: dayOf(own.at(-1)?.to ?? midnight, zone) } : [];
  });
  const lastDays = late.map((each) => each.lastDay);
  const lastDay = lastDays.toSorted().at(-1);
  return lastDay ? { people: sum(late.map((each) => each.people)), plannedDay, lastDay } : null;
}

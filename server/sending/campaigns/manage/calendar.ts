import { z } from "zod";
import { dayMs } from "#server/platform/time/durations.ts";
import { invalidField } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { instantSchema, timestampSchema } from "#server/platform/text/schemas.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { Schedule } from "../plan/plan.ts";
import { frequencies, instantOf, nextOccurrence } from "#server/platform/time/schedule.ts";
import { type Campaign, findCampaigns } from "../plan/store.ts";
import { campaignStates } from "../plan/vocabulary.ts";

const longestDays = 62;
const mostCampaigns = 2000;

/** A draft's time zones are not known yet, so its local time is read as UTC. */
function plannedStart(schedule: Schedule): Date | undefined {
  if (schedule.type === "local") return new Date(`${schedule.at}Z`);
  return schedule.type === "at" ? new Date(schedule.at) : undefined;
}

/** A zone that has missed the time waits a day. Once a start could be the first of those, it is shown when it really is. */
function localTimeOf(schedule: Schedule, start: Date): string | null {
  if (schedule.type !== "local") return null;
  const firstOnNextDay = instantOf(schedule.at, "UTC+14").toMillis() + dayMs;
  return start.getTime() < firstOnNextDay ? schedule.at : null;
}

/** The times at which a campaign started or will start, before `to`. One that recurs within a day shows daily. */
export function startsBetween(campaign: Campaign, from: Date, to: Date): Date[] {
  const { schedule } = campaign.plan;
  const planned = campaign.state === "draft" ? plannedStart(schedule) : undefined;
  const first = campaign.startedAt ?? campaign.startsAt ?? planned;
  if (!first) return [];
  if (schedule.type !== "recurring" || campaign.startedAt) return first >= from && first < to ? [first] : [];

  const skipMs = schedule.every === "quarter_hour" || schedule.every === "hour" ? dayMs - 1 : 0;
  const starts: Date[] = [];
  let at = first >= from ? first : nextOccurrence(schedule, new Date(from.getTime() - 1));
  while (at && at < to) {
    starts.push(at);
    at = nextOccurrence(schedule, new Date(at.getTime() + skipMs));
  }
  return starts;
}

const entrySchema = z.object({
  id: z.number(),
  name: z.string(),
  state: z.enum(campaignStates),
  at: timestampSchema,
  localTime: z
    .string()
    .nullable()
    .describe(
      "The date and time in each person's own zone, if it goes by that. `at` is then the earliest zone's.",
    ),
  /** How often it recurs, if it does. */
  every: z.enum(frequencies).nullable(),
});

export const getCalendar = operation({
  permission: "read",
  input: z.strictObject({ from: instantSchema, to: instantSchema }),
  output: z.object({ data: z.array(entrySchema) }),
  async run(ctx, { from, to }) {
    if (to <= from || to.getTime() - from.getTime() > longestDays * dayMs) {
      throw invalidField("to", `Must be after "from", by at most ${longestDays} days.`);
    }
    const campaigns = await findCampaigns(
      ctx.db,
      sql`case when started_at is null then ended_at is null else started_at >= ${from} and started_at < ${to} end
        and (series_id is null or plan -> 'schedule' ->> 'every' not in ('quarter_hour', 'hour'))`,
      sql`order by id desc limit ${mostCampaigns}`,
    );
    const entries = campaigns.flatMap((campaign) =>
      startsBetween(campaign, from, to).map((at) => ({
        id: campaign.id,
        name: campaign.name,
        state: campaign.state,
        at: at.toISOString(),
        localTime: localTimeOf(campaign.plan.schedule, at),
        every: campaign.plan.schedule.type === "recurring" ? campaign.plan.schedule.every : null,
      })),
    );
    return { data: entries.toSorted((a, b) => a.at.localeCompare(b.at)) };
  },
});

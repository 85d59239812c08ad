"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight, Repeat } from "lucide-react";
import Link from "next/link";
import { useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { type Outputs, trpc } from "#app/_ui/api.ts";
import { Button, IconButton } from "#app/_ui/button.tsx";
import { cn } from "#app/_ui/cn.ts";
import { localDay } from "#app/_ui/format.ts";
import { ErrorState, Loaded } from "#app/_ui/states.tsx";
import { TabbedPage } from "#app/_ui/tabs.tsx";
import { toneTint } from "#app/_ui/tones.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import { weekdayNames, zoneName } from "#server/sending/campaigns/plan/wording.ts";
import { NewCampaignButton } from "../actions.tsx";
import { campaignTabs, campaignTones } from "../campaign.tsx";

type Entry = Outputs["campaigns"]["calendar"]["data"][number];

const isoDay = (ms: number): string => new Date(ms).toISOString().slice(0, 10);

/** The start of the month that is `offset` months after `month`, which is written `2027-03`. */
function monthStart(month: string, offset = 0): number {
  return Date.UTC(Number(month.slice(0, 4)), Number(month.slice(5)) - 1 + offset);
}

/** The days of the whole weeks that cover a month, from a Monday. */
function weeksOf(month: string): string[] {
  const first = monthStart(month) - ((new Date(monthStart(month)).getUTCDay() + 6) % 7) * dayMs;
  const length = Math.ceil((monthStart(month, 1) - first) / (7 * dayMs)) * 7;
  return Array.from({ length }, (_, index) => isoDay(first + index * dayMs));
}

function formatDay(day: string | number, parts: Intl.DateTimeFormatOptions): string {
  return new Date(day).toLocaleDateString("en-GB", { ...parts, timeZone: "UTC" });
}

/** These have one entry a day, which stands for all that day's runs. */
const allDay: Record<string, string> = { quarter_hour: "Every 15 min", hour: "Hourly" };

function EntryLink({ entry, timeZone }: { entry: Entry; timeZone: string }): ReactNode {
  const time = entry.localTime
    ? `${entry.localTime.slice(11, 16)} local time`
    : new Date(entry.at).toLocaleTimeString("en-GB", { timeStyle: "short", timeZone });
  const often = allDay[entry.every ?? ""];
  return (
    <Link
      href={`/campaigns/${entry.id}`}
      prefetch={false}
      title={entry.name}
      className={cn(
        "block rounded-md px-1.5 py-1 text-xs hover:brightness-95",
        toneTint[campaignTones[entry.state]],
      )}
    >
      <span className="block tabular-nums">
        {often && entry.state === "scheduled" ? often : `${often ?? time} · ${entry.state}`}
      </span>
      <span className="flex items-center justify-between gap-1">
        <span className="line-clamp-2 font-medium wrap-anywhere text-ink">{entry.name}</span>
        {entry.every && <Repeat aria-label="Recurring" className="size-3" />}
      </span>
    </Link>
  );
}

function Month({ timeZone }: { timeZone: string }): ReactNode {
  const [today] = useState(() => localDay(Date.now(), timeZone));
  const [given, setMonth] = useQueryState("month", { history: "push" });
  const month = given && /^2\d{3}-(0[1-9]|1[0-2])$/.test(given) ? given : today.slice(0, 7);
  const days = weeksOf(month);
  // A day more at each end covers every zone's offset.
  const range = {
    from: new Date(Date.parse(days[0] ?? "") - dayMs).toISOString(),
    to: new Date(Date.parse(days.at(-1) ?? "") + 2 * dayMs).toISOString(),
  };
  const query = useQuery(trpc.campaigns.calendar.queryOptions(range, { placeholderData: keepPreviousData }));
  const entries = (query.data?.data ?? []).map((entry) => ({
    ...entry,
    day: entry.localTime?.slice(0, 10) ?? localDay(entry.at, timeZone),
  }));
  const move = (offset: number): void => void setMonth(isoDay(monthStart(month, offset)).slice(0, 7));
  if (query.error) return <ErrorState error={query.error} retry={query.refetch} />;

  return (
    <>
      <div className="flex flex-wrap items-center gap-2">
        <IconButton icon={ChevronLeft} label="Previous month" onClick={() => move(-1)} />
        <h2 aria-live="polite" className="min-w-32 text-center font-semibold">
          {formatDay(monthStart(month), { month: "long", year: "numeric" })}
        </h2>
        <IconButton icon={ChevronRight} label="Next month" onClick={() => move(1)} />
        <Button onClick={() => void setMonth(null)}>Today</Button>
        <p className="text-muted sm:ml-auto">
          Times are in {zoneName(timeZone)}
          {entries.some((entry) => entry.localTime) && ". Local time is each person’s own"}
        </p>
      </div>
      <div className="overflow-hidden rounded-xl border shadow-card">
        <div aria-hidden className="grid grid-cols-7 bg-subtle text-xs font-medium text-muted max-sm:hidden">
          {weekdayNames.map((name) => (
            <span key={name} className="px-2.5 py-2">
              {name}
            </span>
          ))}
        </div>
        <ol className="-mr-px grid max-sm:-mt-px sm:grid-cols-7">
          {days.map((day) => {
            const onDay = entries.filter((entry) => entry.day === day);
            return (
              <li
                key={day}
                className={cn(
                  "flex min-w-0 flex-col gap-1 border-t border-r p-1.5 sm:min-h-28",
                  !day.startsWith(month) && "bg-subtle text-muted max-sm:hidden",
                  onDay.length === 0 && day !== today && "max-sm:hidden",
                )}
              >
                <time
                  dateTime={day}
                  className={cn(
                    "w-fit rounded-md px-1.5 py-0.5 text-xs font-medium",
                    day === today && "bg-accent text-on-accent",
                  )}
                >
                  <span className="sm:sr-only">{formatDay(day, { weekday: "long" })} </span>
                  {Number(day.slice(8))}
                </time>
                {onDay.map((entry) => (
                  <EntryLink key={`${entry.id} ${entry.at}`} entry={entry} timeZone={timeZone} />
                ))}
              </li>
            );
          })}
        </ol>
        {query.data && !entries.some((entry) => entry.day.startsWith(month)) && (
          <p className="border-t px-4 py-3 text-center text-muted">No campaign starts in this month.</p>
        )}
      </div>
    </>
  );
}

export default function CalendarPage(): ReactNode {
  const settings = useQuery(trpc.settings.get.queryOptions());
  return (
    <TabbedPage title="Campaigns" tabs={campaignTabs} actions={<NewCampaignButton />}>
      <Loaded query={settings}>{({ timeZone }) => <Month timeZone={timeZone} />}</Loaded>
    </TabbedPage>
  );
}

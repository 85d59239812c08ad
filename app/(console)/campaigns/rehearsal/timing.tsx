import type { ReactNode } from "react";
import { formatDuration, plural } from "#app/_ui/format.ts";
import { Notice } from "#app/_ui/notice.tsx";
import { dayMs } from "#server/platform/time/durations.ts";
import { dayOf, describePace, describeWindow } from "#server/sending/campaigns/plan/wording.ts";
import type { Campaign } from "../campaign.tsx";
import type { Rehearsal } from "./use-rehearsal.ts";

/** Anything quicker needs no explaining. */
const longSeconds = 600;

function reasonsFor(campaign: Campaign, { timeZones, laterDays }: Rehearsal): string[] {
  const { schedule, abTest, window, ratePerSecond, spreadHours, warmUp } = campaign;
  const localTime = schedule.type === "local" ? schedule.at.slice(11, 16) : undefined;
  const reasons: string[] = [];
  if (timeZones > 1)
    reasons.push(`These people live in ${timeZones} time zones, which reach ${localTime} one after another.`);
  if (abTest && abTest.testPercent < 100) {
    const wait =
      abTest.winnerBy === "hand"
        ? "until you choose the winner"
        : `for the winner, which is chosen ${plural(abTest.decideAfterHours, "hour")} after the test’s last message`;
    const then = localTime ? `, and then for the next ${localTime} in their own time zone` : "";
    reasons.push(
      `The A/B test goes first, to a random draw of about ${abTest.testPercent}%. The others wait ${wait}${then}.`,
    );
  }
  if (window) reasons.push(`It is sent only from ${describeWindow(window)}.`);
  if (ratePerSecond || spreadHours || warmUp) reasons.push(`${describePace(campaign)}.`);
  if (reasons.length > 0) return reasons;
  return localTime && laterDays
    ? [`Where ${localTime} has already passed, it waits for the next one.`]
    : ["It goes as fast as your providers’ rate limits and daily quotas allow."];
}

function describeLater({ people, plannedDay, lastDay }: NonNullable<Rehearsal["laterDays"]>): string {
  const who = `About ${plural(people, "person", "people")} will get it`;
  return Date.parse(lastDay) - Date.parse(plannedDay) > dayMs
    ? `${who} after ${dayOf(plannedDay, "UTC")}, the last on ${dayOf(lastDay, "UTC")}`
    : `${who} the next day, ${dayOf(lastDay, "UTC")}`;
}

/** Why a campaign takes as long as it does. */
export function Timing({ campaign, rehearsal }: { campaign: Campaign; rehearsal: Rehearsal }): ReactNode {
  const { estimatedSeconds, laterDays } = rehearsal;
  if (estimatedSeconds < longSeconds && !laterDays) return null;
  return (
    <Notice
      tone={laterDays ? "warn" : "info"}
      title={laterDays ? describeLater(laterDays) : `Why it takes ${formatDuration(estimatedSeconds * 1000)}`}
    >
      <ul className="mt-1 list-disc pl-4">
        {reasonsFor(campaign, rehearsal).map((reason) => (
          <li key={reason}>{reason}</li>
        ))}
      </ul>
    </Notice>
  );
}

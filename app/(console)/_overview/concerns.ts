import { formatDuration, formatNumber, formatShare, queryOf } from "#app/_ui/format.ts";
import { shareOf } from "#server/insight/analytics/vocabulary.ts";
import { fewestThatCount } from "#server/sending/campaigns/plan/vocabulary.ts";
import { channelWords } from "#server/channels/registry.ts";
import { fractionOf, isOver, thresholdOf } from "../analytics/rates.tsx";
import type { Report } from "../analytics/report.ts";
import { isLate } from "../analytics/speed.tsx";

export interface Concern {
  text: string;
  href: string;
}

const happened = { bounce: "bounced", complaint: "was reported as spam" } as const;

/** What is past its limit in a report of the last day. Each lane is judged alone, so that a campaign hides nothing. */
export function concernsIn({ streams, thresholds, targetsMs }: Report): Concern[] {
  return streams.flatMap((stream) => {
    const { channel, lane, counts, rates, latencyMs } = stream;
    const attempted = counts.sent + counts.delivered + counts.bounced + counts.failed + counts.unknown;
    if (!channel || !lane || attempted < thresholds.minimumAttempts) return [];
    const name = `${lane} ${channelWords[channel]}`;
    const href = (more?: Record<string, string>): string =>
      `/analytics?${queryOf({ range: "24h", channel, lane, split: "provider", ...more })}`;
    const concerns: Concern[] = [];

    for (const rate of ["bounce", "complaint"] as const) {
      const { count, of } = rates[rate];
      if (count < fewestThatCount || of < thresholds.minimumAttempts || !isOver(rate, stream, thresholds))
        continue;
      const [share, limit] = [shareOf(rates[rate]), thresholdOf(rate, thresholds)].map((one) =>
        formatShare(one ?? 0),
      );
      concerns.push({
        text: `${share} of ${name} ${happened[rate]} (${fractionOf(rate, rates[rate])}). The limit is ${limit}.`,
        href: href({ rate }),
      });
    }
    if (counts.failed * 100 > thresholds.failurePercent * attempted) {
      concerns.push({
        text: `${formatShare(counts.failed / attempted)} of ${name} failed (${formatNumber(counts.failed)} of ${formatNumber(attempted)} attempted).`,
        href: href(),
      });
    }
    if (isLate(stream, targetsMs)) {
      concerns.push({
        text: `The slowest 1% of ${name} waited over ${formatDuration(latencyMs.p99 ?? 0)}. The target is ${formatDuration(targetsMs[lane])}.`,
        href: href({ show: "speed" }),
      });
    }
    return concerns;
  });
}

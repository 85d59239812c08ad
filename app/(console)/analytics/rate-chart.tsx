"use client";

import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { Card } from "#app/_ui/card.tsx";
import { TimeSeriesChart } from "#app/_ui/chart.tsx";
import { formatShare, humanize } from "#app/_ui/format.ts";
import { Select } from "#app/_ui/inputs.tsx";
import { optionsOf } from "#app/_ui/vocabulary.tsx";
import { type RateName, rateNames, shareOf } from "#server/insight/analytics/vocabulary.ts";
import { isUnreported, rateWords, thresholdOf } from "./rates.tsx";
import { axisSteps, type Report } from "./report.ts";

const options = optionsOf(rateNames, (name) => `${humanize(name)} rate`);

export function RateChart({ report }: { report: Report }): ReactNode {
  const [name, setName] = useQueryState("rate", parseAsStringLiteral(rateNames).withDefault("bounce"));
  const words = rateWords[name];
  const rate = report.total.rates[name];
  const threshold = thresholdOf(name, report.thresholds);
  const points = report.points.map(({ at, rates }, index) => {
    const before = report.previous.points[index];
    return { at, now: shareOf(rates[name]), before: before && shareOf(before.rates[name]) };
  });
  return (
    <Card
      title="Rates over time"
      description={`Of those ${words.among}. Dashed: the period before.`}
      actions={
        <Select
          aria-label="Rate"
          options={options}
          value={name}
          onChange={(event) => void setName(event.target.value as RateName)}
        />
      }
    >
      {rate.of === 0 ? (
        <p className="flex h-60 items-center justify-center text-muted">
          {isUnreported(rate) ? `${words.unreported}. ${words.why}` : "Nothing was sent in this period."}
        </p>
      ) : (
        <TimeSeriesChart
          shares
          className="xl:h-80"
          kind="lines"
          label={`${humanize(name)} rate, by ${report.step}`}
          step={axisSteps[report.step]}
          timeZone={report.timeZone}
          points={points}
          threshold={threshold ? { value: threshold, label: `Limit ${formatShare(threshold)}` } : undefined}
          series={[
            { key: "before", label: "Period before", tone: "neutral", dashed: true },
            { key: "now", label: words.label, tone: "accent" },
          ]}
        />
      )}
    </Card>
  );
}

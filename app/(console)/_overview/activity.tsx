"use client";

import { ChartColumn } from "lucide-react";
import type { ReactNode } from "react";
import { Card, Stat, Stats } from "#app/_ui/card.tsx";
import { formatNumber } from "#app/_ui/format.ts";
import { EmptyState, Loaded } from "#app/_ui/states.tsx";
import { deliveriesIn, type Range } from "#server/insight/analytics/vocabulary.ts";
import { RateStat } from "../analytics/rates.tsx";
import { type Report, rowsWithin, useReport } from "../analytics/report.ts";
import { Speed } from "../analytics/speed.tsx";
import { Volume } from "../analytics/volume.tsx";

function Totals({ report }: { report: Report }): ReactNode {
  const { total, previous } = report;
  if (deliveriesIn(total) === 0) {
    return (
      <Card>
        <EmptyState icon={ChartColumn} title="No deliveries in this period">
          Totals and a chart appear here as soon as something is sent.
        </EmptyState>
      </Card>
    );
  }
  const rowsOf = rowsWithin({}, report.period);
  return (
    <>
      <Stats>
        <Stat
          label="Deliveries"
          value={deliveriesIn(total)}
          href={rowsOf()}
          hint={
            <>
              <p>{formatNumber(total.counts.queued + total.counts.sending)} still on the way</p>
              <p>Period before: {formatNumber(deliveriesIn(previous.total))}</p>
            </>
          }
        />
        {(["delivery", "bounce", "complaint", "open"] as const).map((name) => (
          <RateStat key={name} name={name} report={report} rowsOf={rowsOf} />
        ))}
      </Stats>
      <Volume report={report} rowsOf={rowsOf} />
      <Speed report={report} rowsOf={rowsOf} />
    </>
  );
}

export function Activity({ range }: { range: Range }): ReactNode {
  return <Loaded query={useReport({ range })}>{(report) => <Totals report={report} />}</Loaded>;
}

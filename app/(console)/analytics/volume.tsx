import Link from "next/link";
import type { ReactNode } from "react";
import { Card } from "#app/_ui/card.tsx";
import { TimeSeriesChart } from "#app/_ui/chart.tsx";
import { cn } from "#app/_ui/cn.ts";
import { formatNumber, formatPercent, humanize, plural } from "#app/_ui/format.ts";
import { type Fill, toneFill } from "#app/_ui/tones.ts";
import { reasonNames, stateFills } from "#app/_ui/vocabulary.tsx";
import { deliveriesIn } from "#server/insight/analytics/vocabulary.ts";
import type { DeliveryReason, DeliveryState } from "#server/ledger/deliveries/states.ts";
import { axisSteps, type Report, type RowsOf } from "./report.ts";

/** From the foot of a bar upwards. */
const stacking: DeliveryState[] = [
  "delivered",
  "sent",
  "bounced",
  "failed",
  "unknown",
  "suppressed",
  "cancelled",
  "sending",
  "queued",
];

interface Part {
  label: string;
  count: number;
  before: number;
  href: string;
  tone?: Fill;
}

interface BreakdownProps {
  whole: Part;
  parts: Part[];
  /** Not for states: a share of all would contradict the rate of the same name, which is of those attempted. */
  shares?: boolean;
}

/** A total and its parts, each of which opens its rows. */
function Breakdown({ whole, parts, shares }: BreakdownProps): ReactNode {
  return (
    <div className="-mx-2">
      <p aria-hidden className="flex justify-end gap-2 px-2 pb-1 text-right text-xs text-muted">
        {shares && <span className="w-11">Share</span>}
        <span className="w-22">Period before</span>
      </p>
      <ul>
        {[whole, ...parts].map((part) => (
          <li key={part.label} className={cn(part === whole && "mb-1 border-b pb-1 font-medium")}>
            <Link
              href={part.href}
              prefetch={false}
              className="flex h-7 items-center gap-2 rounded-md px-2 tabular-nums hover:bg-hover"
            >
              {part.tone && (
                <span className="size-2 shrink-0 rounded-xs" style={{ background: toneFill(part.tone) }} />
              )}
              <span className="truncate">{part.label}</span>
              <span className="ml-auto font-medium">{formatNumber(part.count)}</span>
              {shares && (
                <span className="w-11 shrink-0 text-right text-xs font-normal text-muted">
                  {part !== whole && formatPercent(part.count, whole.count)}
                </span>
              )}
              <span className="w-22 shrink-0 text-right text-xs font-normal text-muted">
                {formatNumber(part.before)}
                <span className="sr-only"> before</span>
              </span>
            </Link>
          </li>
        ))}
      </ul>
    </div>
  );
}

interface Props {
  report: Report;
  rowsOf: RowsOf;
}

export function Volume({ report: { total, previous, points, step, timeZone }, rowsOf }: Props): ReactNode {
  const present = stacking.filter((state) => total.counts[state] > 0);
  return (
    <Card title="Deliveries by state" description={`By the ${step} they were created, in ${timeZone}.`}>
      <div className="grid gap-x-8 gap-y-4 lg:grid-cols-[minmax(0,1fr)_20rem]">
        <TimeSeriesChart
          label={`${plural(deliveriesIn(total), "delivery", "deliveries")}, by ${step}`}
          step={axisSteps[step]}
          timeZone={timeZone}
          points={points.map(({ at, counts }) => ({ at, ...counts }))}
          series={present.map((state) => ({ key: state, label: humanize(state), tone: stateFills[state] }))}
        />
        <Breakdown
          whole={{
            label: "All",
            count: deliveriesIn(total),
            before: deliveriesIn(previous.total),
            href: rowsOf(),
          }}
          parts={present.map((state) => ({
            label: humanize(state),
            count: total.counts[state],
            before: previous.total.counts[state],
            href: rowsOf({ state }),
            tone: stateFills[state],
          }))}
        />
      </div>
    </Card>
  );
}

export function SuppressionReasons({ report: { total, previous }, rowsOf }: Props): ReactNode {
  const state = "suppressed";
  const reasons = Object.entries(total.suppressed).toSorted(([, a], [, b]) => b - a);
  return (
    <Card title="Why messages were suppressed" description="These were not sent, on purpose.">
      {reasons.length === 0 ? (
        <p className="text-muted">Nothing was suppressed in this period.</p>
      ) : (
        <Breakdown
          shares
          whole={{
            label: "All suppressed",
            count: total.counts[state],
            before: previous.total.counts[state],
            href: rowsOf({ state }),
          }}
          parts={reasons.map(([reason, count]) => ({
            label: reasonNames[reason as DeliveryReason],
            count,
            before: previous.total.suppressed[reason] ?? 0,
            href: rowsOf({ state, reason }),
          }))}
        />
      )}
    </Card>
  );
}

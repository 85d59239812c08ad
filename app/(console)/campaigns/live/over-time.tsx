import type { ReactNode } from "react";
import type { Outputs } from "#app/_ui/api.ts";
import { Card } from "#app/_ui/card.tsx";
import type { PlotProps, Series } from "#app/_ui/chart-plot.tsx";
import { TimeSeriesChart } from "#app/_ui/chart.tsx";
import { toneFill } from "#app/_ui/tones.ts";
import { hourMs, minuteMs } from "#server/platform/time/durations.ts";
import type { Campaign } from "../campaign.tsx";

type Sample = Outputs["campaigns"]["report"]["series"][number];

const lines: (Series & { key: Exclude<keyof Sample, "at"> })[] = [
  { key: "sent", label: "Sent", tone: "info" },
  { key: "delivered", label: "Delivered", tone: "good" },
  { key: "opened", label: "Opened", tone: "accent" },
  { key: "clicked", label: "Clicked", tone: "warn" },
  { key: "troubled", label: "Bounced, failed or unknown", tone: "bad" },
];
const mostPoints = 120;

/** Samples are taken only when something changes, and the chart needs even steps. */
function evenly(samples: Sample[], from: number, to: number): { at: string }[] {
  const steps = Math.min(mostPoints, Math.max(1, Math.round((to - from) / 1000)));
  const times = samples.map((sample) => Date.parse(sample.at));
  const nothing = Object.fromEntries(lines.map(({ key }) => [key, 0]));
  return Array.from({ length: steps + 1 }, (_, step) => {
    const at = from + ((to - from) * step) / steps;
    return {
      ...nothing,
      ...samples[times.findLastIndex((time) => time <= at)],
      at: new Date(at).toISOString(),
    };
  });
}

function stepFor(spanMs: number): PlotProps["step"] {
  if (spanMs > 12 * hourMs) return "hour";
  return spanMs > 20 * minuteMs ? "time" : "second";
}

export function OverTime({ campaign, samples }: { campaign: Campaign; samples: Sample[] }): ReactNode {
  const last = samples.at(-1);
  if (!campaign.startedAt || !last) return null;
  const [from, to] = [Date.parse(campaign.startedAt), Date.parse(last.at)];
  const series = lines.filter(({ key }) => key === "sent" || last[key] > 0);
  const legend = (
    <ul className="flex flex-wrap gap-x-4 gap-y-1 text-xs text-muted">
      {series.map(({ key, label, tone }) => (
        <li key={key} className="flex items-center gap-1.5">
          <span className="size-2 rounded-xs" style={{ background: toneFill(tone) }} />
          {label}
        </li>
      ))}
    </ul>
  );
  return (
    <Card title="Over time" actions={legend}>
      <TimeSeriesChart
        kind="lines"
        label="Running totals over time"
        points={evenly(samples, from, to)}
        series={series}
        step={stepFor(to - from)}
      />
    </Card>
  );
}

import type { ReactNode } from "react";
import { Badge } from "#app/_ui/badge.tsx";
import { Section } from "#app/_ui/card.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { formatDuration, formatNumber, humanize } from "#app/_ui/format.ts";
import { ChannelLabel } from "#app/_ui/vocabulary.tsx";
import { deliveriesIn } from "#server/insight/analytics/vocabulary.ts";
import { isUnreported } from "./rates.tsx";
import type { Figures, Report, RowsOf } from "./report.ts";

type Stream = Report["streams"][number];

export function isLate({ lane, latencyMs }: Stream, targetsMs: Report["targetsMs"]): boolean {
  return lane !== null && (latencyMs.p99 ?? 0) > targetsMs[lane];
}

function Percentiles({ p50, p99 }: Figures["latencyMs"]): ReactNode {
  if (p50 === null || p99 === null) return <span className="text-muted">–</span>;
  return (
    <span className="whitespace-nowrap">
      {formatDuration(p50)} <span className="text-muted">/</span> {formatDuration(p99)}
    </span>
  );
}

export function UntilSent({ latencyMs }: Figures): ReactNode {
  return <Percentiles {...latencyMs} />;
}

export function UntilDelivered({ rates, deliveredLatencyMs }: Figures): ReactNode {
  if (isUnreported(rates.delivery)) return <span className="whitespace-nowrap text-muted">Not reported</span>;
  return <Percentiles {...deliveredLatencyMs} />;
}

function columnsFor({ targetsMs, previous }: Report): Column<Stream>[] {
  return [
    { header: "Channel", cell: ({ channel }) => channel && <ChannelLabel channel={channel} /> },
    { header: "Lane", cell: ({ lane }) => lane && humanize(lane) },
    { header: "Deliveries", align: "right", cell: (stream) => formatNumber(deliveriesIn(stream)) },
    { header: "Until sent, median / 99%", align: "right", cell: (stream) => <UntilSent {...stream} /> },
    {
      header: "99%, period before",
      align: "right",
      className: "text-muted",
      cell({ channel, lane }) {
        const before = previous.streams.find((one) => one.channel === channel && one.lane === lane)?.latencyMs
          .p99;
        return typeof before === "number" ? formatDuration(before) : "–";
      },
    },
    {
      header: "Target for 99%",
      cell(stream) {
        if (!stream.lane || stream.latencyMs.p99 === null) return <span className="text-muted">–</span>;
        const late = isLate(stream, targetsMs);
        return (
          <Badge dot tone={late ? "warn" : "good"}>
            {late ? "Over" : "Within"} {formatDuration(targetsMs[stream.lane])}
          </Badge>
        );
      },
    },
    {
      header: "Until delivered, median / 99%",
      align: "right",
      cell: (stream) => <UntilDelivered {...stream} />,
    },
  ];
}

export function Speed({ report, rowsOf }: { report: Report; rowsOf: RowsOf }): ReactNode {
  return (
    <Section
      title="Speed by channel and lane"
      description="Half of the messages took less than the median, and 99% less than the figure after it. Deliberate waits, such as a schedule or quiet hours, are left out."
    >
      <DataTable
        label="Speed by channel and lane"
        rows={report.streams}
        columns={columnsFor(report)}
        rowKey={({ channel, lane }) => `${channel} ${lane}`}
        href={({ channel, lane }) => rowsOf({ channel, lane })}
      />
    </Section>
  );
}

import { Plug } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Badge } from "#app/_ui/badge.tsx";
import { Button } from "#app/_ui/button.tsx";
import { Section } from "#app/_ui/card.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { formatNumber } from "#app/_ui/format.ts";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { EmptyState } from "#app/_ui/states.tsx";
import { ChannelLabel } from "#app/_ui/vocabulary.tsx";
import { PausedBadge, PausedBy, SendingSwitch, type Status } from "./pause.tsx";
import { channelDefinitions } from "#server/channels/registry.ts";

type Provider = Status["providers"][number];

function Lines({ main, note }: { main: ReactNode; note: ReactNode }): ReactNode {
  return (
    <div>
      {main}
      {note && <div className="text-xs text-muted">{note}</div>}
    </div>
  );
}

function statusOf({ paused, condition, openSince }: Provider): ReactNode {
  if (paused) return <Lines main={<PausedBadge />} note={<PausedBy pause={paused} />} />;
  if (condition === "quota_spent")
    return (
      <Badge dot tone="warn">
        Quota used up
      </Badge>
    );
  if (condition === "ready")
    return (
      <Badge dot tone="good">
        Ready
      </Badge>
    );
  return (
    <Lines
      main={
        <Badge dot tone="bad">
          Failing
        </Badge>
      }
      note={openSince && <RelativeTime at={openSince} />}
    />
  );
}

function rateOf({ rate, channel, slowedToPerSecond, dailyQuota, usedToday }: Provider): ReactNode {
  const unit =
    rate?.unit === "messages" && channelDefinitions[channel].billedBySegment ? "segments" : rate?.unit;
  const notes = [
    slowedToPerSecond !== null && `Throttled to ${formatNumber(slowedToPerSecond)}/s`,
    dailyQuota !== null && `${formatNumber(usedToday)} of ${formatNumber(dailyQuota)} today`,
  ];
  return (
    <Lines
      main={
        rate
          ? `${formatNumber(rate.perSecond)} ${rate.perSecond === 1 ? unit?.slice(0, -1) : unit}/s`
          : "None"
      }
      note={notes.filter(Boolean).join(" · ")}
    />
  );
}

const columns: Column<Provider>[] = [
  { header: "Provider", cell: ({ key }) => key },
  { header: "Channel", cell: ({ channel }) => <ChannelLabel channel={channel} /> },
  { header: "Status", cell: statusOf },
  { header: "Rate limit", cell: rateOf },
  {
    header: "Last 30 s",
    cell: ({ recent }) => (
      <Lines
        main={`${formatNumber(recent.accepted)} accepted`}
        note={recent.failed > 0 && `${formatNumber(recent.failed)} failed`}
      />
    ),
  },
  {
    header: "Last error",
    className: "max-w-72 wrap-anywhere",
    cell: ({ lastError }) =>
      lastError ? (
        <Lines main={lastError.detail} note={<RelativeTime at={lastError.at} />} />
      ) : (
        <span className="text-muted">None</span>
      ),
  },
  {
    header: "On",
    align: "right",
    className: "w-0",
    cell: ({ key, paused }) => (
      <SendingSwitch target={{ provider: key }} name={key} paused={paused !== null} />
    ),
  },
];

export function Providers({ providers }: { providers: Provider[] }): ReactNode {
  return (
    <Section
      title="Providers"
      description="While one is failing, its messages go to another or wait, and spend no attempts."
    >
      <DataTable
        label="Providers"
        rows={providers}
        columns={columns}
        rowKey={({ key }) => key}
        empty={
          <EmptyState
            icon={Plug}
            title="No providers"
            action={
              <Button asChild>
                <Link href="/providers/new">Add a provider</Link>
              </Button>
            }
          >
            Email, SMS and push wait until their channel has one.
          </EmptyState>
        }
      />
    </Section>
  );
}

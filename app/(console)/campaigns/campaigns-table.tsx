import { Fragment, type ReactNode } from "react";
import { type Inputs, trpc } from "#app/_ui/api.ts";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { formatDuration, formatNumber, formatPercent } from "#app/_ui/format.ts";
import { ProgressBar } from "#app/_ui/progress.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { type Sorting, type SortOf, useSorting } from "#app/_ui/sorting.tsx";
import { type Paged, usePaged } from "#app/_ui/use-paged.ts";
import { stateSegments } from "#app/_ui/vocabulary.tsx";
import { describeRate, describeSchedule } from "#server/sending/campaigns/plan/wording.ts";
import { CampaignMenu, PauseButton } from "./actions.tsx";
import { type Campaign, CampaignBadge, deliveryTotal, pollInterval, sentCount } from "./campaign.tsx";

type Sort = SortOf<typeof trpc.campaigns.list>;

function Progress({ campaign }: { campaign: Campaign }): ReactNode {
  const { counts, progress, state, pause } = campaign;
  const total = deliveryTotal(campaign);
  const trouble = pause && pause.reason !== "by_hand" && (
    <p className="mt-1 text-xs text-bad">{pause.message}</p>
  );
  if (total === 0) {
    const awaited = state === "scheduled" || state === "paused";
    return (
      trouble || (awaited && <p className="text-xs text-muted">{describeSchedule(campaign.schedule)}</p>)
    );
  }
  const failed = counts.failed + counts.bounced;
  const notes = [
    `${formatNumber(sentCount(campaign))} of ${formatNumber(total)} sent`,
    failed > 0 && `${formatNumber(failed)} failed or bounced`,
    progress?.currentRate && describeRate(progress.currentRate),
    progress?.secondsLeft && `${formatDuration(progress.secondsLeft * 1000)} left`,
  ].filter(Boolean);
  return (
    <div className="w-full">
      <ProgressBar label={`Progress of ${campaign.name}`} segments={stateSegments(counts)} total={total} />
      <p className="mt-1 text-xs text-muted tabular-nums">
        {notes.map((note, index) => (
          <Fragment key={index}>
            <span className="whitespace-nowrap">
              {note}
              {index < notes.length - 1 && " ·"}
            </span>{" "}
          </Fragment>
        ))}
      </p>
      {trouble}
    </div>
  );
}

function rateColumn(
  header: string,
  kind: "opened" | "clicked",
  tracked: "opens" | "clicks",
): Column<Campaign, Sort> {
  return {
    header,
    sort: kind === "opened" ? "-openRate" : "-clickRate",
    align: "right",
    hideOnPhone: true,
    cell: (campaign) =>
      campaign.content?.tracked[tracked] || campaign.engagement[kind] > 0 ? (
        <>
          {formatPercent(campaign.engagement[kind], campaign.emailsSent)}
          <span className="block text-xs whitespace-nowrap text-muted">
            of {formatNumber(campaign.emailsSent)}
          </span>
        </>
      ) : null,
  };
}

const columns: Column<Campaign, Sort>[] = [
  {
    header: "Campaign",
    sort: "name",
    className: "max-w-80 wrap-anywhere",
    cell: (campaign) => campaign.name,
  },
  { header: "State", sort: "state", cell: (campaign) => <CampaignBadge campaign={campaign} /> },
  {
    header: "Progress",
    sort: "-sent",
    bareOnPhone: true,
    className: "w-1/3 min-w-48",
    cell: (campaign) => <Progress campaign={campaign} />,
  },
  rateColumn("Opened", "opened", "opens"),
  rateColumn("Clicked", "clicked", "clicks"),
  {
    header: "Start",
    sort: "-startAt",
    className: "text-muted",
    cell({ startedAt, startsAt }) {
      const at = startedAt ?? startsAt;
      return at && <RelativeTime at={at} />;
    },
  },
  {
    header: "Actions",
    align: "actions",
    cornerOnPhone: true,
    cell: (campaign) => (
      <div className="flex sm:justify-end">
        <PauseButton compact campaign={campaign} />
        <CampaignMenu compact campaign={campaign} />
      </div>
    ),
  },
];

interface Campaigns extends Paged<typeof trpc.campaigns.list> {
  sorting: Sorting<Sort>;
}

/** With `idlePollMs`, it looks that often for new rows, even when none of those shown is running. */
export function useCampaigns(filter: Inputs["campaigns"]["list"], idlePollMs?: number | false): Campaigns {
  const sorting = useSorting(columns, "-createdAt");
  const query = usePaged(trpc.campaigns.list, { ...filter, sort: sorting.sort }, (rows) => {
    const soonest = Math.min(...[idlePollMs, ...rows.map(pollInterval)].map((ms) => ms || Infinity));
    return Number.isFinite(soonest) && soonest;
  });
  return { ...query, sorting };
}

interface CampaignsTableProps {
  label: string;
  campaigns: Campaigns;
  filters?: { active: boolean; clear: () => void };
  empty: ReactNode;
}

export function CampaignsTable({ campaigns, ...table }: CampaignsTableProps): ReactNode {
  return (
    <DataTable
      {...table}
      columns={columns}
      sorting={campaigns.sorting}
      rows={campaigns.rows}
      query={campaigns}
      rowKey={(campaign) => campaign.id}
      // Whoever opens a draft that awaits approval, or has it, has come to approve it or to send it.
      href={({ id, state, approval }) =>
        `/campaigns/${id}${approval && state === "draft" ? "?step=review" : ""}`
      }
    />
  );
}

import { useQuery } from "@tanstack/react-query";
import { Repeat } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useEffect } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Card, Section } from "#app/_ui/card.tsx";
import { formatTime } from "#app/_ui/format.ts";
import { Notice } from "#app/_ui/notice.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { EmptyState, Loaded } from "#app/_ui/states.tsx";
import { CampaignMenu, PauseButton } from "../actions.tsx";
import { ApprovalNotice } from "../approval.tsx";
import {
  backToCampaigns,
  type Campaign,
  CampaignBadge,
  deliveriesHref,
  deliveryTotal,
  isChangedSinceReview,
  isSeries,
} from "../campaign.tsx";
import { CampaignsTable, useCampaigns } from "../campaigns-table.tsx";
import { ChangedSinceReview } from "../changed-since-review.tsx";
import { RehearsalReport } from "../rehearsal/report.tsx";
import { useRehearsal } from "../rehearsal/use-rehearsal.ts";
import { Summary } from "../summary.tsx";
import { AbResults } from "./ab-results.tsx";
import { Funnel, TopLinks } from "./engagement.tsx";
import { Outcomes } from "./outcomes.tsx";
import { OverTime } from "./over-time.tsx";
import { PaceDialog } from "./pace-dialog.tsx";
import { Progress } from "./progress.tsx";

interface LiveProps {
  campaign: Campaign;
  pollMs: number | false;
}

const troubleStates: Record<string, string> = { bounces: "bounced", failures: "failed" };

function Status({ campaign }: { campaign: Campaign }): ReactNode {
  const { id, pause, startsAt, progress } = campaign;
  if (pause?.reason === "by_hand")
    return <Notice tone="warn">{pause.message} Nothing is sent until it is resumed.</Notice>;
  if (pause) {
    const state = troubleStates[pause.reason];
    const action = state && (
      <Button asChild size="sm">
        <Link href={deliveriesHref(id, { state })}>See those deliveries</Link>
      </Button>
    );
    return (
      <Notice role="status" tone="bad" title="This campaign paused itself" action={action}>
        {pause.message}
      </Notice>
    );
  }
  if (startsAt)
    return (
      <Notice>
        {isSeries(campaign) ? "The next run starts" : "It starts"} on {formatTime(startsAt)}
        {campaign.schedule.type === "local" && ", with the earliest time zone"}.
      </Notice>
    );
  return progress?.continuesAt && <Notice>Sending goes on at {formatTime(progress.continuesAt)}.</Notice>;
}

function Report({ campaign, pollMs }: LiveProps): ReactNode {
  const query = useQuery(
    trpc.campaigns.report.queryOptions({ id: campaign.id }, { refetchInterval: pollMs }),
  );
  const { refetch } = query;
  useEffect(() => void refetch(), [campaign.state, refetch]);
  return (
    <Loaded query={query}>
      {({ series, abTest, outcomes, links }) => (
        <>
          {abTest && <AbResults campaign={campaign} test={abTest} />}
          <OverTime campaign={campaign} samples={series} />
          <div className="grid items-start gap-5 lg:grid-cols-2">
            <div className="flex min-w-0 flex-col gap-5">
              <Funnel campaign={campaign} />
              <TopLinks campaign={campaign} links={links} />
            </div>
            <div className="flex min-w-0 flex-col gap-5">
              <Outcomes campaign={campaign} outcomes={outcomes} />
              <Plan campaign={campaign} />
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}

function Plan({ campaign }: { campaign: Campaign }): ReactNode {
  return (
    <Card title="Plan">
      <Summary campaign={campaign} />
    </Card>
  );
}

function LatestRehearsal({ campaign }: { campaign: Campaign }): ReactNode {
  return <RehearsalReport campaign={campaign} {...useRehearsal(campaign.id, { afresh: false })} />;
}

function Runs({ series, pollMs }: { series: Campaign["id"]; pollMs: number | false }): ReactNode {
  const runs = useCampaigns({ series }, pollMs);
  return (
    <Section title="Runs">
      <CampaignsTable
        label="Runs"
        campaigns={runs}
        empty={
          <EmptyState icon={Repeat} title="No runs yet">
            A time at which the audience has nobody to send to makes no run.
          </EmptyState>
        }
      />
    </Section>
  );
}

/** Any campaign but a draft: what will happen, what is happening, or what happened. */
export function Live({ campaign, pollMs }: LiveProps): ReactNode {
  const { id, seriesId, startedAt, endedAt } = campaign;
  const hasReport = startedAt !== null || deliveryTotal(campaign) > 0;
  return (
    <Page
      title={campaign.name}
      back={seriesId ? { href: `/campaigns/${seriesId}`, label: "All runs" } : backToCampaigns}
      badge={<CampaignBadge campaign={campaign} />}
      actions={
        <>
          <PaceDialog campaign={campaign} />
          <PauseButton campaign={campaign} />
          <CampaignMenu campaign={campaign} />
        </>
      }
    >
      {isChangedSinceReview(campaign) ? (
        <ChangedSinceReview campaign={campaign} />
      ) : (
        <>
          <Status campaign={campaign} />
          <ApprovalNotice campaign={campaign} />
        </>
      )}
      {hasReport && <Progress campaign={campaign} />}
      {hasReport ? <Report campaign={campaign} pollMs={pollMs} /> : <Plan campaign={campaign} />}
      {!hasReport && !endedAt && <LatestRehearsal campaign={campaign} />}
      {isSeries(campaign) && <Runs series={id} pollMs={pollMs} />}
    </Page>
  );
}

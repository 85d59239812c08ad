import { useMutation } from "@tanstack/react-query";
import { CalendarCheck, Send } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { failureOf, trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Card } from "#app/_ui/card.tsx";
import { cn } from "#app/_ui/cn.ts";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { plural } from "#app/_ui/format.ts";
import { Notice } from "#app/_ui/notice.tsx";
import { overtakenBy } from "#app/_ui/use-save.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import {
  dayAndTime,
  describePace,
  describeSchedule,
  describeWindow,
} from "#server/sending/campaigns/plan/wording.ts";
import { ApprovalNotice, useAwaitsApproval } from "../approval.tsx";
import type { Campaign } from "../campaign.tsx";
import { RehearsalReport } from "../rehearsal/report.tsx";
import { type Rehearsal, useRehearsal } from "../rehearsal/use-rehearsal.ts";
import { exceedsSmsBudget } from "../rehearsal/warnings.tsx";
import { Summary } from "../summary.tsx";
import { Preview } from "./preview.tsx";
import { StepActions, StepLayout } from "./step-layout.tsx";
import { valuesOf } from "./values.ts";

interface StartProps {
  campaign: Campaign;
  rehearsal?: Rehearsal;
  /** The start was refused, because the campaign is not what the rehearsal showed. */
  onChanged: (message: string) => void;
}

function StartButton({ campaign, rehearsal, onChanged }: StartProps): ReactNode {
  const confirm = useConfirm();
  const isOwner = useCan("team:write");
  const start = useMutation(
    trpc.campaigns.start.mutationOptions({
      onError: (error) => (overtakenBy(error) ? onChanged : toast.error)(failureOf(error).message),
    }),
  );
  const awaitsApproval = useAwaitsApproval(campaign);
  const unscheduled = campaign.schedule.type === "now";
  const needsOwner = rehearsal?.marketing === false;
  // One that starts later may have an audience by then.
  const reachesNobody = unscheduled && rehearsal?.willSend === 0;

  async function ask(rehearsed: Rehearsal): Promise<void> {
    const { willSend, audienceSize, endsAt, reviewId } = rehearsed;
    // A time that has only just passed starts it at once.
    const now = unscheduled || (campaign.sendAt !== null && Date.parse(campaign.sendAt) <= Date.now());
    const confirmed = await confirm({
      title: now ? `Send ${plural(willSend, "message")} now?` : `Schedule "${campaign.name}"?`,
      description: (
        <div className="flex flex-col gap-2">
          <p>
            The audience {now ? "is" : "is today"} {plural(audienceSize, "person", "people")}
            {!now && `, which makes ${plural(willSend, "message")}`}.
          </p>
          <p>
            {describeSchedule(now ? { type: "now" } : campaign.schedule)}
            {campaign.window && `, only from ${describeWindow(campaign.window)}`}. {describePace(campaign)}.
            You can pause or cancel it at any moment.
          </p>
          {campaign.abTest && campaign.abTest.testPercent < 100 && (
            <p>
              The A/B test goes first, to {campaign.abTest.testPercent}% of them. The rest wait for its
              winner.
            </p>
          )}
          {exceedsSmsBudget(rehearsed) && endsAt && (
            <p className="font-medium text-ink">
              It needs more SMS budget than is left today. The last message goes {dayAndTime(endsAt)}, your
              time.
            </p>
          )}
          {needsOwner && (
            <p className="font-medium text-ink">
              As an owner, you confirm that this is not marketing, and may reach people who left marketing.
            </p>
          )}
        </div>
      ),
      action: now ? "Send now" : "Schedule",
    });
    if (confirmed)
      start.mutate({ id: campaign.id, confirmNotMarketing: needsOwner, reviewId: reviewId ?? undefined });
  }

  if (needsOwner && !isOwner)
    return <p className="text-muted">An owner must start this campaign, as it is not marketing.</p>;
  return (
    <Button
      variant="primary"
      icon={unscheduled ? Send : CalendarCheck}
      disabled={!rehearsal || awaitsApproval || reachesNobody}
      loading={start.isPending}
      onClick={() => rehearsal && void ask(rehearsal)}
    >
      {unscheduled ? "Send campaign" : "Schedule campaign"}
    </Button>
  );
}

export function ReviewStep({ campaign, back }: { campaign: Campaign; back: ReactNode }): ReactNode {
  const canChange = useCan("campaigns:write");
  const rehearsing = useRehearsal(campaign.id, { afresh: canChange });
  const { rehearsal } = rehearsing;
  const ready = rehearsal?.state === "done" && !rehearsal.stale ? rehearsal : undefined;
  const [changed, setChanged] = useState<string>();

  function reviewAgain(message: string): void {
    setChanged(message);
    rehearsing.rehearse();
    scrollTo({ top: 0 });
  }

  return (
    <>
      {changed && (
        <Notice tone="warn" role="alert" title="Nothing was sent">
          {changed} This page shows it as it is.
        </Notice>
      )}
      <ApprovalNotice campaign={campaign} />
      <RehearsalReport campaign={campaign} {...rehearsing} />
      {/* The report's height is not known until the rehearsal ends, and it would push these down. */}
      <div className={cn(rehearsal?.state !== "done" && !rehearsing.problem && "invisible")}>
        <StepLayout aside={<Preview values={valuesOf(campaign)} />}>
          <Card title="Plan">
            <Summary campaign={campaign} />
          </Card>
        </StepLayout>
      </div>
      <StepActions>
        {back}
        {canChange && <StartButton campaign={campaign} rehearsal={ready} onChanged={reviewAgain} />}
      </StepActions>
    </>
  );
}

import Link from "next/link";
import type { ReactNode } from "react";
import { Card, Stat, Stats } from "#app/_ui/card.tsx";
import { formatDuration, formatNumber, formatPercent } from "#app/_ui/format.ts";
import { ProgressBar } from "#app/_ui/progress.tsx";
import { stateSegments } from "#app/_ui/vocabulary.tsx";
import { describeRate } from "#server/sending/campaigns/plan/wording.ts";
import { type Campaign, deliveriesHref, deliveryTotal, sentCount } from "../campaign.tsx";

function Timing({
  campaign: { state, progress, startedAt, endedAt, counts },
}: {
  campaign: Campaign;
}): ReactNode {
  if (startedAt && endedAt)
    return <Stat label="Took" value={formatDuration(Date.parse(endedAt) - Date.parse(startedAt))} />;
  if (state !== "sending" || !progress) return null;
  const { currentRate, dripRate, secondsLeft, notYetReached } = progress;
  const unknownBecause =
    notYetReached > 0 ? "until a winner is chosen" : counts.queued > 0 && "the last ones wait for their turn";
  return (
    <>
      <Stat
        label="Rate"
        value={formatNumber(Math.round((currentRate ?? 0) * 60))}
        hint={
          dripRate
            ? `a minute; its pace allows ${dripRate >= 1 ? formatNumber(Math.round(dripRate * 60)) : describeRate(dripRate)}`
            : "a minute"
        }
      />
      <Stat
        label="Time left"
        value={secondsLeft === null ? "–" : formatDuration(secondsLeft * 1000)}
        hint={secondsLeft === null ? unknownBecause : "estimated"}
      />
    </>
  );
}

export function Progress({ campaign }: { campaign: Campaign }): ReactNode {
  const { id, counts, progress, audienceSize, startedAt } = campaign;
  const total = deliveryTotal(campaign);
  // "Sent" above includes the delivered, so the part that does not needs another name.
  const segments = stateSegments(counts, (state) => deliveriesHref(id, { state })).map((segment) =>
    segment.label === "Sent" && counts.delivered > 0 ? { ...segment, label: "Sent, not confirmed" } : segment,
  );
  const done = segments.reduce((sum, segment) => sum + segment.value, 0);
  const apart = [
    progress?.heldOut && `${formatNumber(progress.heldOut)} held out`,
    progress?.erased && `${formatNumber(progress.erased)} deleted since`,
    progress?.notYetReached &&
      `${formatNumber(progress.notYetReached)} not ${campaign.endedAt ? "" : "yet "}reached`,
  ];
  const ofAll = (count: number): string => `${formatPercent(count, total)} of ${formatNumber(total)}`;
  return (
    <>
      <Stats>
        {startedAt && (
          <Stat
            label="Audience"
            value={audienceSize ?? undefined}
            hint={apart.filter(Boolean).join(", ") || "people"}
          />
        )}
        <Stat
          label="Sent"
          value={sentCount(campaign)}
          hint={ofAll(sentCount(campaign))}
          href={deliveriesHref(id, { state: "sent,delivered" })}
        />
        <Stat
          label="Left out"
          value={counts.suppressed}
          hint={ofAll(counts.suppressed)}
          href={deliveriesHref(id, { state: "suppressed" })}
        />
        <Stat
          label="Failed or bounced"
          value={counts.failed + counts.bounced}
          hint={ofAll(counts.failed + counts.bounced)}
          href={deliveriesHref(id, { state: "failed,bounced" })}
        />
        <Timing campaign={campaign} />
      </Stats>
      <Card>
        <div>
          <p className="mb-2.5 flex justify-between gap-4 tabular-nums">
            <span className="font-medium">
              {formatNumber(done)} of {formatNumber(total)} messages done
            </span>
            <Link href={deliveriesHref(id)} prefetch={false} className="link mr-auto whitespace-nowrap">
              See all
            </Link>
            <span className="text-muted">{formatPercent(done, total)}</span>
          </p>
          <ProgressBar legend label="Progress" segments={segments} total={total} />
        </div>
      </Card>
    </>
  );
}

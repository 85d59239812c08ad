import Link from "next/link";
import type { ReactNode } from "react";
import type { Outputs } from "#app/_ui/api.ts";
import { Card } from "#app/_ui/card.tsx";
import { formatNumber, humanize } from "#app/_ui/format.ts";
import { ChannelLabel, reasonNames, StateBadge } from "#app/_ui/vocabulary.tsx";
import { none } from "#server/insight/analytics/vocabulary.ts";
import type { DeliveryReason } from "#server/ledger/deliveries/states.ts";
import { type Campaign, deliveriesHref } from "../campaign.tsx";
import { Line, Lines } from "../people.tsx";

type Outcome = Outputs["campaigns"]["report"]["outcomes"][number];

export function DeliveriesLink({ href, count }: { href: string; count: number }): ReactNode {
  return (
    <Link
      href={href}
      prefetch={false}
      className="link inline-block min-h-6 min-w-6 text-right leading-6 tabular-nums"
    >
      {formatNumber(count)}
    </Link>
  );
}

export function Outcomes({ campaign, outcomes }: { campaign: Campaign; outcomes: Outcome[] }): ReactNode {
  return (
    <Card title="What became of each message">
      {outcomes.length === 0 && (
        <p className="text-muted">There are no messages{campaign.endedAt ? "" : " yet"}.</p>
      )}
      <Lines>
        {outcomes.map(({ channel, state, reason, count }) => (
          <Line
            key={`${channel} ${state} ${reason}`}
            label={
              <span className="flex flex-wrap items-center gap-x-3 gap-y-1">
                <ChannelLabel channel={channel} />
                <StateBadge state={state} />
                {reason && (
                  <span className="text-muted">
                    {reasonNames[reason as DeliveryReason] ?? humanize(reason)}
                  </span>
                )}
              </span>
            }
          >
            <DeliveriesLink
              href={deliveriesHref(campaign.id, { channel, state, reason: reason ?? none })}
              count={count}
            />
          </Line>
        ))}
      </Lines>
    </Card>
  );
}

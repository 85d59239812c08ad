import type { ReactNode } from "react";
import type { Outputs } from "#app/_ui/api.ts";
import { Card } from "#app/_ui/card.tsx";
import { formatPercent, plural } from "#app/_ui/format.ts";
import { ProgressBar } from "#app/_ui/progress.tsx";
import type { Tone } from "#app/_ui/tones.ts";
import type { EngagementKind } from "#server/sending/campaigns/plan/vocabulary.ts";
import { type Campaign, deliveriesHref, sentCount } from "../campaign.tsx";
import { Count, EngagedPeople, Line, Lines } from "../people.tsx";
import { DeliveriesLink } from "./outcomes.tsx";

const titles: Record<EngagementKind, string> = {
  opened: "Opened",
  clicked: "Clicked",
  unsubscribed: "Unsubscribed",
  complained: "Reported as spam",
  machine_opened: "Loaded by a scanner or privacy proxy",
  machine_clicked: "Links followed by a scanner",
};

function Engaged({ campaign, kind }: { campaign: Campaign; kind: EngagementKind }): ReactNode {
  return (
    <Count count={campaign.engagement[kind]} title={titles[kind]}>
      <EngagedPeople filter={{ id: campaign.id, kind }} />
    </Count>
  );
}

interface StageProps {
  label: string;
  count: number;
  of: number;
  /** Names `of`. */
  noun: string;
  tone: Tone;
  /** Why there is no figure. */
  missing?: string | false;
  children: ReactNode;
}

function Stage({ label, count, of, noun, tone, missing, children }: StageProps): ReactNode {
  return (
    <div className="flex flex-col gap-1">
      <div className="flex min-h-6 items-center gap-3">
        <span className="mr-auto font-medium">{label}</span>
        <span className="text-xs text-muted">
          {missing || (noun && `${formatPercent(count, of)} of ${plural(of, noun)} sent`)}
        </span>
        {!missing && <span className="font-medium">{children}</span>}
      </div>
      <ProgressBar label={label} total={of} segments={[{ label, value: count, tone }]} />
    </div>
  );
}

export function Funnel({ campaign }: { campaign: Campaign }): ReactNode {
  const { id, counts, engagement, content, emailsSent } = campaign;
  const sent = sentCount(campaign);
  const untracked = (what: "opens" | "clicks", count: number): string | false =>
    count === 0 && content?.tracked[what] === false && "Not counted";
  // Inbox items and pushes are opened too, and a share of the emails alone could then pass 100%.
  const base = content?.channels.some((channel) => channel === "inApp" || channel === "push")
    ? { of: sent, noun: "message" }
    : { of: emailsSent, noun: "email" };
  const others = (["unsubscribed", "complained", "machine_opened", "machine_clicked"] as const).filter(
    (kind) => !kind.startsWith("machine") || engagement[kind] > 0,
  );
  return (
    <Card title="Funnel">
      <Stage label="Sent" count={sent} of={sent} noun="" tone="info">
        <DeliveriesLink href={deliveriesHref(id, { state: "sent,delivered" })} count={sent} />
      </Stage>
      <Stage
        label="Delivered"
        count={counts.delivered}
        of={sent}
        noun="message"
        tone="good"
        missing={counts.delivered === 0 && "Not reported by the provider"}
      >
        <DeliveriesLink href={deliveriesHref(id, { state: "delivered" })} count={counts.delivered} />
      </Stage>
      <Stage
        label="Opened"
        count={engagement.opened}
        {...base}
        tone="accent"
        missing={untracked("opens", engagement.opened)}
      >
        <Engaged campaign={campaign} kind="opened" />
      </Stage>
      <Stage
        label="Clicked"
        count={engagement.clicked}
        {...base}
        tone="warn"
        missing={untracked("clicks", engagement.clicked)}
      >
        <Engaged campaign={campaign} kind="clicked" />
      </Stage>
      <Lines>
        {others.map((kind) => (
          <Line key={kind} label={titles[kind]} note={kind.startsWith("machine") && "Not counted above"}>
            <Engaged campaign={campaign} kind={kind} />
          </Line>
        ))}
      </Lines>
    </Card>
  );
}

export function TopLinks({
  campaign,
  links,
}: {
  campaign: Campaign;
  links: Outputs["campaigns"]["report"]["links"];
}): ReactNode {
  if (links.length === 0 && !campaign.content?.tracked.clicks) return null;
  return (
    <Card title="Top links" description="By the number of people who clicked.">
      {links.length === 0 ? (
        <p className="text-muted">Nobody has clicked yet.</p>
      ) : (
        <Lines>
          {links.map(({ url, clicks }) => (
            <Line
              key={url}
              label={
                <span title={url} className="line-clamp-2">
                  {url.replace(/^https:\/\//, "").replace(/\?$/, "?…")}
                </span>
              }
            >
              <Count count={clicks} title={`Clicked ${url}`}>
                <EngagedPeople filter={{ id: campaign.id, kind: "clicked", link: url }} />
              </Count>
            </Line>
          ))}
        </Lines>
      )}
    </Card>
  );
}

import Link from "next/link";
import type { ReactNode } from "react";
import { Button } from "#app/_ui/button.tsx";
import { Dialog } from "#app/_ui/dialog.tsx";
import { formatNumber, plural } from "#app/_ui/format.ts";
import { Notice } from "#app/_ui/notice.tsx";
import { useCan, useViewer } from "#app/_ui/viewer.ts";
import { isLocalHost } from "#server/platform/network/local-hosts.ts";
import { channelNames } from "#app/_ui/vocabulary.tsx";
import { dayAndTime } from "#server/sending/campaigns/plan/wording.ts";
import { displayName, profileHref } from "../../_audience/people.ts";
import { RehearsedPeople } from "../people.tsx";
import type { Rehearsal } from "./use-rehearsal.ts";

type Shared = Rehearsal["overlaps"][number];

const crowds = ({ cappedHere, cappedThere }: Shared): boolean => cappedHere + cappedThere > 0;

function Overlap({ overlap }: { overlap: Shared }): ReactNode {
  const { campaignId, name, startsAt, shared, cappedHere, cappedThere } = overlap;
  const effects = [
    cappedHere > 0 && `${formatNumber(cappedHere)} of this campaign's messages`,
    cappedThere > 0 && `${formatNumber(cappedThere)} of that campaign's messages`,
  ].filter(Boolean);
  return (
    <Notice tone={effects.length > 0 ? "warn" : "neutral"}>
      {plural(shared, "person here is", "people here are")} also in{" "}
      <Link href={`/campaigns/${campaignId}`} className="underline">
        {name}
      </Link>{" "}
      ({dayAndTime(startsAt)}, your time).{" "}
      {effects.length > 0
        ? `So ${effects.join(" and ")} would hit the frequency cap.`
        : "It puts nobody over the frequency cap."}
    </Notice>
  );
}

/** The overlaps that cost someone a message, or else the harmless ones. */
export function Overlaps({
  rehearsal,
  harmless = false,
}: {
  rehearsal: Rehearsal;
  harmless?: boolean;
}): ReactNode {
  return rehearsal.overlaps
    .filter((overlap) => crowds(overlap) !== harmless)
    .map((overlap) => <Overlap key={`${overlap.campaignId} ${overlap.startsAt}`} overlap={overlap} />);
}

export function exceedsSmsBudget({ smsSegments, smsBudget }: Rehearsal): boolean {
  return smsBudget !== null && smsSegments > smsBudget.leftToday;
}

function SmsBudget({ rehearsal }: { rehearsal: Rehearsal }): ReactNode {
  const { smsSegments, smsBudget } = rehearsal;
  const canChange = useCan("settings:write");
  if (!smsBudget || !exceedsSmsBudget(rehearsal)) return null;
  const action = canChange && (
    <Button asChild size="sm">
      <Link href="/settings/sms">Change the budget</Link>
    </Button>
  );
  return (
    <Notice tone="warn" title="It needs more SMS budget than is left today" action={action}>
      It takes {plural(smsSegments, "segment")}. Campaigns may use {formatNumber(smsBudget.perDay)} a day, and{" "}
      {formatNumber(smsBudget.leftToday)} of those are left. What does not fit waits for the next day, from
      midnight UTC.{!canChange && " Someone who manages settings can raise the budget."}
    </Notice>
  );
}

/** What someone should know before they press Send. */
export function Warnings({ id, rehearsal }: { id: number; rehearsal: Rehearsal }): ReactNode {
  const { url } = useViewer();
  const { stale, errors } = rehearsal;
  const used = rehearsal.channels.filter(({ willSend }) => willSend > 0);
  const sendsRealEmail = used.some(
    ({ channel, provider, sandbox }) => channel === "email" && provider && !sandbox,
  );
  return (
    <>
      {stale && (
        <Notice tone="warn">
          These figures are out of date, as the campaign, its template or a segment has changed. Rehearse it
          again.
        </Notice>
      )}
      {used.length === 0 && (
        <Notice tone="warn">
          As things stand, nobody would get this campaign
          {rehearsal.audienceSize === 0 && ": its audience is empty"}.
        </Notice>
      )}
      {errors.map(({ channel, message, count, example }) => (
        <Notice
          key={channel + message}
          tone="bad"
          title={`${plural(count, "message")} cannot be rendered (${channelNames[channel]})`}
          action={
            <Dialog
              size="lg"
              title="Cannot be rendered"
              description={message}
              trigger={<Button size="sm">See who</Button>}
            >
              <RehearsedPeople filter={{ id, outcome: "render_error", channel, detail: message }} />
            </Dialog>
          }
        >
          <p>{message}</p>
          {example && (
            <p>
              For example:{" "}
              <Link href={profileHref(example.id)} prefetch={false} className="underline">
                {displayName(example)}
              </Link>
            </p>
          )}
        </Notice>
      ))}
      {used.map(({ channel, provider, sandbox }) =>
        provider ? (
          sandbox && (
            <Notice key={channel}>
              {channelNames[channel]} goes to the sandbox, so no real person will get it.
            </Notice>
          )
        ) : (
          <Notice key={channel} tone="warn">
            {channelNames[channel]} has no provider that takes this campaign, so those messages would wait
            until one does.
          </Notice>
        ),
      )}
      {sendsRealEmail && isLocalHost(new URL(url).hostname) && (
        <Notice tone="warn">
          Unsubscribe links and counted links lead to {url}, which cannot be opened from the internet. Set
          BELFRY_URL to a public address before you write to people outside your network.
        </Notice>
      )}
      <SmsBudget rehearsal={rehearsal} />
      <Overlaps rehearsal={rehearsal} />
    </>
  );
}

import { RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import type { Inputs } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Card, Section, Stat, Stats } from "#app/_ui/card.tsx";
import { formatDuration, formatNumber, humanize, plural } from "#app/_ui/format.ts";
import { Notice } from "#app/_ui/notice.tsx";
import { ProgressBar } from "#app/_ui/progress.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import { ChannelLabel, channelNames, reasonNames } from "#app/_ui/vocabulary.tsx";
import type { DeliveryReason } from "#server/ledger/deliveries/states.ts";
import { dayAndTime } from "#server/sending/campaigns/plan/wording.ts";
import type { Campaign } from "../campaign.tsx";
import { Count, Line, Lines, RehearsedPeople } from "../people.tsx";
import { languageName } from "../../templates/languages.ts";
import { Timing } from "./timing.tsx";
import type { Rehearsal, Rehearsing } from "./use-rehearsal.ts";
import { Overlaps, Warnings } from "./warnings.tsx";

interface ReportProps {
  campaign: Campaign;
  rehearsal: Rehearsal;
}

function Rehearsed({
  count,
  title,
  ...filter
}: Inputs["campaigns"]["rehearsed"] & { count: number; title: string }): ReactNode {
  return (
    <Count
      count={count}
      title={title}
      className={filter.channel || filter.outcome === "held_out" ? undefined : "text-left"}
    >
      <RehearsedPeople filter={filter} />
    </Count>
  );
}

function Figures({ campaign: { id, abTest }, rehearsal }: ReportProps): ReactNode {
  const { audienceSize, heldOut, willSend, deferred, renderErrors, smsSegments, estimatedSeconds, endsAt } =
    rehearsal;
  const suppressed = Object.values(rehearsal.suppressed).reduce((total, count) => total + count, 0);
  const messages = smsSegments > 0 ? `messages, with ${plural(smsSegments, "SMS segment")}` : "messages";
  const ending =
    abTest?.winnerBy === "hand"
      ? "and the wait for your choice"
      : endsAt && `The last goes ${dayAndTime(endsAt)}, your time`;
  return (
    <Stats>
      <Stat
        label="Audience"
        value={audienceSize}
        hint={heldOut > 0 ? `people, ${formatNumber(heldOut)} of them held out` : "people"}
      />
      <Stat
        label="Will be sent"
        tone="good"
        hint={messages}
        value={<Rehearsed id={id} outcome="send" count={willSend} title="Will be sent" />}
      />
      <Stat
        label="Will wait first"
        tone="info"
        hint="for quiet hours or a cap"
        value={<Rehearsed id={id} outcome="deferred" count={deferred} title="Will wait first" />}
      />
      <Stat
        label="Left out"
        tone="neutral"
        hint={
          renderErrors > 0
            ? `and ${formatNumber(renderErrors)} that cannot be rendered`
            : "for the reasons below"
        }
        value={<Rehearsed id={id} outcome="suppressed" count={suppressed} title="Left out" />}
      />
      {willSend > 0 && (
        <Stat
          label="Takes about"
          value={formatDuration(Math.max(1, estimatedSeconds) * 1000)}
          hint={ending}
        />
      )}
    </Stats>
  );
}

function Breakdown({ campaign: { id }, rehearsal: { channels, heldOut } }: ReportProps): ReactNode {
  const unsent = channels.some(
    ({ suppressed, renderErrors }) => renderErrors > 0 || Object.keys(suppressed).length > 0,
  );
  return (
    <div className="grid items-start gap-5 lg:grid-cols-[3fr_2fr]">
      <Card title="Who gets it">
        <Lines>
          {channels.flatMap(({ channel, locales }) =>
            Object.entries(locales).map(([locale, count]) => (
              <Line
                key={channel + locale}
                label={
                  <>
                    <ChannelLabel channel={channel} /> in {languageName(locale)}
                  </>
                }
              >
                <Rehearsed
                  id={id}
                  outcome="send"
                  channel={channel}
                  detail={locale}
                  count={count}
                  title={`${channelNames[channel]} in ${languageName(locale)}`}
                />
              </Line>
            )),
          )}
        </Lines>
        {channels.every(({ willSend }) => willSend === 0) && <p className="text-muted">Nobody.</p>}
      </Card>
      <Card title="Who does not, and why">
        {unsent || heldOut > 0 ? (
          <Lines>
            {channels.flatMap(({ channel, suppressed, renderErrors }) => [
              ...Object.entries(suppressed).map(([reason, count]) => {
                const why = reasonNames[reason as DeliveryReason] ?? humanize(reason);
                return (
                  <Line
                    key={channel + reason}
                    label={
                      <>
                        <ChannelLabel channel={channel} />: {why}
                      </>
                    }
                  >
                    <Rehearsed
                      id={id}
                      outcome="suppressed"
                      channel={channel}
                      detail={reason}
                      count={count}
                      title={`${channelNames[channel]}: ${why}`}
                    />
                  </Line>
                );
              }),
              renderErrors > 0 && (
                <Line
                  key={channel}
                  label={
                    <>
                      <ChannelLabel channel={channel} />: {reasonNames.render_error}
                    </>
                  }
                >
                  <Rehearsed
                    id={id}
                    outcome="render_error"
                    channel={channel}
                    count={renderErrors}
                    title={`${channelNames[channel]}: ${reasonNames.render_error}`}
                  />
                </Line>
              ),
            ])}
            {heldOut > 0 && (
              <Line label="Held out as a control group">
                <Rehearsed id={id} outcome="held_out" count={heldOut} title="Held out" />
              </Line>
            )}
          </Lines>
        ) : (
          <p className="text-muted">Nobody is left out.</p>
        )}
      </Card>
    </div>
  );
}

export function RehearsalReport({
  campaign,
  rehearsal,
  problem,
  rehearse,
}: Rehearsing & { campaign: Campaign }): ReactNode {
  const done = rehearsal?.state === "done" ? rehearsal : undefined;
  const again = useCan("campaigns:write") && (done ?? problem) && (
    <Button icon={RefreshCw} onClick={rehearse}>
      {rehearsal ? "Rehearse again" : "Rehearse"}
    </Button>
  );
  const description = done ? (
    <>
      Every message was decided and rendered for real <RelativeTime at={done.rehearsedAt} />, and none was
      sent.
    </>
  ) : (
    "Every message is decided and rendered for real, and none is sent."
  );
  const checked = Math.round((rehearsal?.progress ?? 0) * (rehearsal?.audienceSize ?? 0));
  return (
    <Section title="Rehearsal" description={description} actions={again} className="gap-4">
      {problem && <Notice tone="warn">{problem}</Notice>}
      {!problem && !done && (
        <Card>
          <p role="status" className="tabular-nums">
            {rehearsal?.audienceSize
              ? `Checked ${formatNumber(checked)} of ${plural(rehearsal.audienceSize, "person", "people")}…`
              : "Gathering the audience…"}
          </p>
          <ProgressBar
            label="Rehearsal"
            total={rehearsal?.audienceSize ?? 0}
            segments={[{ label: "Checked", value: checked, tone: "accent" }]}
          />
        </Card>
      )}
      {done && <Warnings id={campaign.id} rehearsal={done} />}
      {done && done.audienceSize > 0 && (
        <>
          <Figures campaign={campaign} rehearsal={done} />
          <Timing campaign={campaign} rehearsal={done} />
          <Breakdown campaign={campaign} rehearsal={done} />
          <Overlaps harmless rehearsal={done} />
        </>
      )}
    </Section>
  );
}

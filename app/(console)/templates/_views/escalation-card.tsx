"use client";

import { Trash2 } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { IconButton } from "#app/_ui/button.tsx";
import { Card } from "#app/_ui/card.tsx";
import { DurationInput } from "#app/_ui/duration-input.tsx";
import { Field } from "#app/_ui/form.tsx";
import { Switch } from "#app/_ui/inputs.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { ChannelLabel, channelNames } from "#app/_ui/vocabulary.tsx";
import { hasWaits, type Step, timetableOf } from "#server/content/definition/timing.ts";
import { describeSteps } from "#server/content/publishing/flow-words.ts";
import type { Channel } from "#server/channels/registry.ts";
import { useEditor } from "../_editor/context.ts";
import { channelsIn } from "../content.ts";

/** From the least intrusive to the most. */
const usualOrder: Channel[] = ["inApp", "push", "email", "sms"];
const usualWaits = [0, 600, 3600, 4 * 3600];

function usualSteps(written: Channel[]): Step[] {
  return written
    .toSorted((a, b) => usualOrder.indexOf(a) - usualOrder.indexOf(b))
    .map((channel, index) => ({ channel, afterSeconds: usualWaits[index] ?? 0 }));
}

function Steps({
  escalation,
  onChange,
}: {
  escalation: Step[];
  onChange: (steps: Step[]) => void;
}): ReactNode {
  const { definition, problems } = useEditor();
  const written = channelsIn(definition);
  const timetable = timetableOf(escalation, written);
  // Rows keep their places while a time is typed.
  const steps = [...escalation, ...timetable.filter((step) => !escalation.includes(step))];
  const emailAt = timetable.find((step) => step.channel === "email")?.afterSeconds ?? Infinity;
  return (
    <>
      <ul aria-label="Steps" className="divide-y rounded-lg border">
        {steps.map((step, index) => (
          <li key={index} className="flex flex-wrap items-start gap-x-3 gap-y-1.5 px-3.5 py-2.5">
            <span className="w-20 pt-1.5 font-medium">
              <ChannelLabel channel={step.channel} />
            </span>
            <span aria-hidden className="pt-1.5 text-muted">
              after
            </span>
            <Field
              hideLabel
              className="w-52"
              label={`${channelNames[step.channel]} after`}
              error={problems.find(({ field }) => field.startsWith(`escalation.${index}.`))?.message}
            >
              <DurationInput
                value={step.afterSeconds}
                onChange={(afterSeconds) => onChange(steps.with(index, { ...step, afterSeconds }))}
              />
            </Field>
            {!timetable.includes(step) && (
              <IconButton
                icon={Trash2}
                label={`Remove the ${channelNames[step.channel]} step`}
                onClick={() => onChange(steps.toSpliced(index, 1))}
              />
            )}
          </li>
        ))}
      </ul>
      {timetable.every((step) => Number.isFinite(step.afterSeconds)) && (
        <Notice tone="neutral">
          {describeSteps(timetable)}{" "}
          {hasWaits(timetable) &&
            "It stops once they read it or click. If a step cannot reach them, the next goes at once."}
        </Notice>
      )}
      {timetable.some((step) => step.afterSeconds > emailAt) && (
        <p className="text-xs text-muted">
          Reading the email stops later steps only if it is{" "}
          <Link href="/settings/campaigns" className="link">
            tracked
          </Link>
          . Security email and email with secret variables never is.
        </p>
      )}
    </>
  );
}

export function EscalationCard(): ReactNode {
  const { definition, edit } = useEditor();
  const { escalation } = definition;
  const written = channelsIn(definition);
  const set = (steps: Step[] | undefined): void =>
    edit((current) => ({ ...current, escalation: steps }), "escalation");
  const tooFew = written.length < 2 && !escalation;
  return (
    <Card
      title="Escalation"
      description="Start on a quiet channel, and try a louder one only if they have not read it."
    >
      <Switch
        label="Try the channels one after another"
        hint={tooFew ? "Write content for a second channel first." : "Otherwise they all go at once."}
        disabled={tooFew}
        checked={escalation !== undefined}
        onChange={(event) => set(event.target.checked ? usualSteps(written) : undefined)}
      />
      {escalation && <Steps escalation={escalation} onChange={set} />}
    </Card>
  );
}

import { useQuery } from "@tanstack/react-query";
import { Fragment, type ReactNode } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Card } from "#app/_ui/card.tsx";
import { Field } from "#app/_ui/form.tsx";
import { localDay } from "#app/_ui/format.ts";
import { Checkbox, Input, Radio, Select } from "#app/_ui/inputs.tsx";
import { Loaded } from "#app/_ui/states.tsx";
import { dayMs } from "#server/platform/time/durations.ts";
import { Indented, NumberField, Row, Weekdays, ZoneField } from "./controls.tsx";
import { PaceFields } from "./pace-fields.tsx";
import type { StepProps, Values } from "./values.ts";

type Schedule = Values["schedule"];
type Recurring = Extract<Schedule, { type: "recurring" }>;

const kinds = [
  { type: "now", label: "Now", hint: "As soon as you confirm it on the next step." },
  { type: "at", label: "At a set time", hint: "One instant for everyone." },
  { type: "local", label: "At a local time", hint: "When each person's own clock shows it." },
  { type: "recurring", label: "Recurring", hint: "To whoever is in the audience each time." },
] as const;

const frequencies = [
  { value: "quarter_hour", label: "15 minutes" },
  { value: "hour", label: "Hour" },
  { value: "day", label: "Day" },
  { value: "week", label: "Week" },
  { value: "month", label: "Month" },
];

/** A stored instant is written in its own zone, so its first part is what the clocks there show. */
const wallTime = (at: string): string => at.slice(0, 16);

function scheduleOf(type: Schedule["type"], before: Schedule, timeZone: string): Schedule {
  const tomorrow = localDay(Date.now() + dayMs, timeZone);
  const at = "at" in before ? wallTime(before.at) : `${tomorrow}T09:00`;
  if (type === "now") return { type };
  if (type === "local") return { type, at };
  if (type === "at") return { type, at, timeZone };
  return { type, every: "week", time: "09:00", weekdays: [1], dayOfMonth: 1, timeZone, oncePerPerson: false };
}

function RecurringFields({
  schedule,
  onChange,
}: {
  schedule: Recurring;
  onChange: (next: Schedule) => void;
}): ReactNode {
  const { every } = schedule;
  const change = (part: Partial<Recurring>): void => onChange({ ...schedule, ...part });
  return (
    <Indented>
      <Row>
        <Field name="schedule.every" label="Every">
          <Select
            value={every}
            options={frequencies}
            onChange={({ target }) => change({ every: target.value as typeof every })}
          />
        </Field>
        {every === "month" && (
          <NumberField
            name="schedule.dayOfMonth"
            label="Day of the month"
            hint="A shorter month uses its last."
            value={schedule.dayOfMonth}
            onChange={(dayOfMonth) => change({ dayOfMonth })}
          />
        )}
        {every !== "quarter_hour" && every !== "hour" && (
          <>
            <Field name="schedule.time" label="Time">
              <Input
                type="time"
                value={schedule.time}
                onChange={({ target }) => change({ time: target.value })}
              />
            </Field>
            <ZoneField
              name="schedule.timeZone"
              value={schedule.timeZone}
              onChange={(timeZone) => change({ timeZone, until: schedule.until?.slice(0, 19) })}
            />
          </>
        )}
      </Row>
      {every === "week" && (
        <Weekdays value={schedule.weekdays} onChange={(weekdays) => change({ weekdays })} />
      )}
      <Row>
        <Field name="schedule.until" label="Last day" hint="Left empty, it never ends.">
          <Input
            type="date"
            value={schedule.until?.slice(0, 10) ?? ""}
            onChange={({ target }) => change({ until: target.value || undefined })}
          />
        </Field>
      </Row>
      <Checkbox
        label="Only once for each person"
        hint="The first run reaches everyone, and later runs only newcomers: a welcome message."
        checked={schedule.oncePerPerson}
        onChange={({ target }) => change({ oncePerPerson: target.checked })}
      />
    </Indented>
  );
}

/** The time is rewritten only when it is edited, so opening and saving never moves it. */
function ScheduleFields({
  schedule,
  onChange,
}: {
  schedule: Schedule;
  onChange: (next: Schedule) => void;
}): ReactNode {
  if (schedule.type === "now") return null;
  if (schedule.type === "recurring") return <RecurringFields schedule={schedule} onChange={onChange} />;
  return (
    <Indented>
      <div className="grid gap-4 sm:grid-cols-2">
        <Field name="schedule.at" label="Date and time">
          <Input
            required
            type="datetime-local"
            value={wallTime(schedule.at)}
            onChange={({ target }) => onChange({ ...schedule, at: target.value })}
          />
        </Field>
        {schedule.type === "at" && (
          <ZoneField
            name="schedule.timeZone"
            value={schedule.timeZone}
            onChange={(timeZone) => onChange({ ...schedule, at: wallTime(schedule.at), timeZone })}
          />
        )}
      </div>
      {schedule.type === "local" && (
        <p className="text-xs text-muted">
          People with no time zone follow the workspace's. Where the time has already passed, it goes at that
          time the next day.
        </p>
      )}
    </Indented>
  );
}

export function ScheduleStep({ values, set }: StepProps): ReactNode {
  const { schedule } = values;
  const settings = useQuery(trpc.settings.get.queryOptions());
  return (
    <Loaded query={settings}>
      {({ timeZone }) => (
        <div className="grid items-start gap-5 lg:grid-cols-2">
          <Card title="When">
            {kinds.map(({ type, label, hint }) => (
              <Fragment key={type}>
                <Radio
                  name="when"
                  label={label}
                  hint={hint}
                  checked={schedule.type === type}
                  onChange={() => set({ schedule: scheduleOf(type, schedule, timeZone) })}
                />
                {schedule.type === type && (
                  <ScheduleFields schedule={schedule} onChange={(next) => set({ schedule: next })} />
                )}
              </Fragment>
            ))}
          </Card>
          <Card title="How fast" description="You can change this while it runs.">
            <PaceFields
              values={values}
              set={set}
              zone={
                schedule.type === "local"
                  ? "recipient"
                  : "timeZone" in schedule
                    ? schedule.timeZone
                    : timeZone
              }
            />
          </Card>
        </div>
      )}
    </Loaded>
  );
}

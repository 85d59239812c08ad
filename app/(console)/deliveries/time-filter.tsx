"use client";

import { parseAsIsoDateTime, useQueryStates } from "nuqs";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { Dialog, DialogActions } from "#app/_ui/dialog.tsx";
import { FilterChip } from "#app/_ui/filters.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { Input } from "#app/_ui/inputs.tsx";
import { hourMs, minuteMs } from "#server/platform/time/durations.ts";

export const timeParsers = { from: parseAsIsoDateTime, to: parseAsIsoDateTime };
type Period = Record<keyof typeof timeParsers, Date | null>;

const hoursBack = { "Last hour": 1, "Last 24 hours": 24, "Last 7 days": 168, "Last 30 days": 720 };
const custom = "Choose a period…";
const options = [...Object.keys(hoursBack), custom].map((label) => ({ label, value: label }));

const short = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

function describe({ from, to }: Period): string {
  if (from && to) return `${short.format(from)} to ${short.format(to)}`;
  if (from) return `since ${short.format(from)}`;
  return to ? `before ${short.format(to)}` : "";
}

/** As a `datetime-local` field holds it. */
function toLocal(time: Date | null): string {
  return time ? new Date(+time - time.getTimezoneOffset() * minuteMs).toISOString().slice(0, 16) : "";
}

function PeriodForm({ period, onChoose }: { period: Period; onChoose: (period: Period) => void }): ReactNode {
  const form = useForm({ defaultValues: { from: toLocal(period.from), to: toLocal(period.to) } });
  async function choose({ from, to }: { from: string; to: string }): Promise<void> {
    if (from && to && to <= from) form.setError("to", { message: "Choose a time after the start." });
    else onChoose({ from: from ? new Date(from) : null, to: to ? new Date(to) : null });
  }
  return (
    <Form form={form} onSubmit={choose}>
      {(["from", "to"] as const).map((name) => (
        <Field key={name} name={name} label={name === "from" ? "From" : "Until"} optional>
          <Input type="datetime-local" max="9999-12-31T23:59" {...form.register(name)} />
        </Field>
      ))}
      <DialogActions>
        <SubmitButton>Show</SubmitButton>
      </DialogActions>
    </Form>
  );
}

/** The URL holds fixed times, so that a link shows the same rows tomorrow. */
export function TimeFilter(): ReactNode {
  const [period, setPeriod] = useQueryStates(timeParsers, { history: "push" });
  const [choosing, setChoosing] = useState(false);

  function choose(label: string): void {
    if (label === custom) return setChoosing(true);
    const hours = hoursBack[label as keyof typeof hoursBack] as number | undefined;
    void setPeriod({ from: hours ? new Date(Date.now() - hours * hourMs) : null, to: null });
  }

  return (
    <>
      <FilterChip label="Time" options={options} value={describe(period)} onChange={choose} />
      <Dialog
        size="sm"
        title="Created between"
        description="In your own time zone."
        open={choosing}
        onOpenChange={setChoosing}
      >
        <PeriodForm
          period={period}
          onChoose={(chosen) => {
            void setPeriod(chosen);
            setChoosing(false);
          }}
        />
      </Dialog>
    </>
  );
}

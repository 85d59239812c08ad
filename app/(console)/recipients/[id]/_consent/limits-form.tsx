"use client";

import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api, type Outputs } from "#app/_ui/api.ts";
import { DialogActions } from "#app/_ui/dialog.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { localDay } from "#app/_ui/format.ts";
import { Input } from "#app/_ui/inputs.tsx";
import { FormNumberInput } from "#app/_ui/number-input.tsx";
import { useSave } from "#app/_ui/use-save.tsx";

type Values = Record<"from" | "to" | "pausedUntil", string> & { maxPerWeek: number | null };

interface LimitsFormProps {
  recipientId: string;
  preferences: Outputs["preferences"]["get"];
  onDone: () => void;
}

function valuesOf({ quietHours, pausedUntil, maxPerWeek }: LimitsFormProps["preferences"]): Values {
  return {
    from: quietHours?.from ?? "",
    to: quietHours?.to ?? "",
    pausedUntil: pausedUntil ? localDay(pausedUntil) : "",
    maxPerWeek: maxPerWeek ?? null,
  };
}

const labels: Record<string, string> = {
  from: "Quiet from",
  to: "Quiet until",
  pausedUntil: "Pause marketing until",
  maxPerWeek: "Weekly limit",
};

/** A slip in the year would otherwise pause nothing, and say that it had. */
function pauseProblem(day: string): string | undefined {
  return day && new Date(`${day}T00:00`) <= new Date() ? "Choose a day after today." : undefined;
}

export function LimitsForm({ recipientId, preferences, onDone }: LimitsFormProps): ReactNode {
  const form = useForm<Values>({ defaultValues: valuesOf(preferences) });
  const save = useSave(preferences, valuesOf, { label: (field) => labels[field] ?? field });

  async function submit(typed: Values): Promise<void> {
    await save(typed, (values, seen = preferences) => {
      // Only what was edited is sent: a pause is stored to the minute, and shown here as a day.
      const isEdited = (...names: (keyof Values)[]): boolean =>
        names.some((name) => values[name] !== valuesOf(seen)[name]);
      const { from, to } = values;
      const pause = values.pausedUntil ? new Date(`${values.pausedUntil}T00:00`).toISOString() : null;
      return api.preferences.update.mutate({
        id: recipientId,
        ...(isEdited("from", "to") && { quietHours: from || to ? { from, to } : null }),
        ...(isEdited("pausedUntil") && { pausedUntil: pause }),
        ...(isEdited("maxPerWeek") && { maxPerWeek: values.maxPerWeek }),
        seen,
      });
    });
    onDone();
  }

  return (
    <Form form={form} onSubmit={submit}>
      <div className="grid grid-cols-2 gap-4">
        <Field name="quietHours.from" label="Quiet from" hint="In their time zone.">
          <Input type="time" {...form.register("from")} />
        </Field>
        <Field name="quietHours.to" label="Quiet until" error={form.formState.errors.to?.message}>
          <Input
            type="time"
            {...form.register("to", {
              validate: (to, { from }) => !to || to !== from || "Choose another time than the start.",
            })}
          />
        </Field>
        <Field name="pausedUntil" label="Pause marketing until">
          <Input
            type="date"
            max="9999-12-31"
            {...form.register("pausedUntil", {
              validate: (day) => day === form.formState.defaultValues?.pausedUntil || pauseProblem(day),
            })}
          />
        </Field>
        <Field name="maxPerWeek" label="Weekly limit" hint="Of marketing, on each channel.">
          <FormNumberInput optional form={form} name="maxPerWeek" min={1} />
        </Field>
      </div>
      <DialogActions>
        <SubmitButton>Save</SubmitButton>
      </DialogActions>
    </Form>
  );
}

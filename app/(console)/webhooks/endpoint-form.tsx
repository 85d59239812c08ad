"use client";

import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "#app/_ui/api.ts";
import { DialogActions } from "#app/_ui/dialog.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { Checkbox, Input } from "#app/_ui/inputs.tsx";
import { useSave } from "#app/_ui/use-save.tsx";
import { type EventType, eventTypes } from "#server/insight/webhooks/vocabulary.ts";
import { eventHints } from "./events.ts";

interface Values {
  key: string;
  url: string;
  events: EventType[];
}

interface EndpointFormProps {
  /** Left out for a new one. */
  endpoint?: Values;
  onSaved: (key: string) => void;
}

const valuesOf = ({ key, url, events }: Values): Values => ({ key, url, events });

export function EndpointForm({ endpoint, onSaved }: EndpointFormProps): ReactNode {
  const { key = "", url = "", events = [...eventTypes] } = endpoint ?? {};
  const form = useForm<Values>({ defaultValues: { key, url, events } });
  const save = useSave(endpoint, valuesOf);

  async function submit(values: Values): Promise<void> {
    const saved = await save(values, (merged, seen) =>
      api.webhooks.put.mutate({ ...merged, createOnly: !endpoint, seen }),
    );
    onSaved(saved.key);
  }

  return (
    <Form form={form} onSubmit={submit}>
      {!endpoint && (
        <Field name="key" label="Name" hint="Letters, digits and dashes. The API knows it by this.">
          <Input placeholder="shop" autoComplete="off" {...form.register("key")} />
        </Field>
      )}
      <Field name="url" label="Address">
        <Input type="url" placeholder="https://shop.example/hooks/belfry" {...form.register("url")} />
      </Field>
      <fieldset>
        <legend className="mb-2 font-medium">Events</legend>
        <div className="grid gap-2.5 rounded-lg border bg-subtle p-3 sm:grid-cols-2">
          {eventTypes.map((type) => (
            <Checkbox
              key={type}
              value={type}
              label={type}
              hint={eventHints[type]}
              {...form.register("events")}
            />
          ))}
        </div>
      </fieldset>
      <DialogActions>
        <SubmitButton>{endpoint ? "Save" : "Add webhook"}</SubmitButton>
      </DialogActions>
    </Form>
  );
}

"use client";

import type { ReactNode } from "react";
import { useForm, useWatch } from "react-hook-form";
import type { Outputs } from "#app/_ui/api.ts";
import { DialogActions } from "#app/_ui/dialog.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { humanize } from "#app/_ui/format.ts";
import { Checkbox, Input, Radio } from "#app/_ui/inputs.tsx";
import { FormNumberInput } from "#app/_ui/number-input.tsx";
import { lanePurposes } from "#app/_ui/vocabulary.tsx";
import { useViewer } from "#app/_ui/viewer.ts";
import {
  type AccessLevel,
  accessLevels,
  defaultRatePerSecond,
  defaultScopes,
} from "#server/workspace/keys/vocabulary.ts";
import { lanes } from "#server/channels/registry.ts";
import { scopeNames } from "./scopes.ts";

export type Key = Outputs["keys"]["list"]["data"][number];
type Choice = Pick<Key, "name" | "scopes" | "lanes" | "ratePerSecond">;

interface Values extends Choice {
  access: AccessLevel | "full" | "chosen";
}

const accessHints: Record<AccessLevel, string> = {
  Sending:
    "Send published templates to anyone. A send can add a recipient or change their addresses, and an inbox token opens their inbox and preferences.",
  Application: "Also read and export everything, and change or delete recipients and their consent.",
  Development: "Also publish any template, security ones included.",
};

/** For a new key, or with `stored` for changing one. */
export function KeyForm({
  stored,
  onSubmit,
}: {
  stored?: Key;
  onSubmit: (choice: Choice) => Promise<void>;
}): ReactNode {
  const { permissions } = useViewer();
  const form = useForm<Values>({
    defaultValues: {
      name: stored?.name ?? "",
      access: stored ? "chosen" : "Sending",
      scopes: stored?.scopes ?? defaultScopes,
      lanes: stored?.lanes ?? [...lanes],
      ratePerSecond: stored?.ratePerSecond ?? defaultRatePerSecond,
    },
  });
  const choosing = useWatch({ control: form.control, name: "access" }) === "chosen";

  function submit({ access, scopes: chosen, ...rest }: Values): Promise<void> {
    return onSubmit({
      ...rest,
      scopes: { ...accessLevels, full: permissions, chosen }[access],
    });
  }

  return (
    <Form form={form} onSubmit={submit}>
      <Field name="name" label="Name" hint="Histories show this name beside what the key did.">
        <Input placeholder="Checkout service" autoComplete="off" {...form.register("name")} />
      </Field>
      <fieldset className="flex flex-col gap-2.5">
        <legend className="mb-2 font-medium">Access</legend>
        {Object.entries(accessHints).map(([level, hint]) => (
          <Radio key={level} value={level} label={level} hint={hint} {...form.register("access")} />
        ))}
        <Radio
          value="full"
          label="Full access"
          hint="Everything that you may do."
          {...form.register("access")}
        />
        <Radio value="chosen" label="Choose scopes" {...form.register("access")} />
        {choosing && (
          <div className="grid gap-2 rounded-lg border bg-subtle p-3 sm:grid-cols-2">
            {permissions.map((scope) => (
              <Checkbox key={scope} value={scope} label={scopeNames[scope]} {...form.register("scopes")} />
            ))}
          </div>
        )}
      </fieldset>
      <fieldset className="grid gap-2.5 sm:grid-cols-3">
        <legend className="mb-2 font-medium">Lanes it may send in</legend>
        {lanes.map((lane) => (
          <Checkbox
            key={lane}
            value={lane}
            label={humanize(lane)}
            hint={lanePurposes[lane]}
            {...form.register("lanes")}
          />
        ))}
      </fieldset>
      <Field
        name="ratePerSecond"
        label="Requests a second"
        hint="Beyond this, Belfry answers 429. A batch is one request."
      >
        <FormNumberInput form={form} name="ratePerSecond" min={1} className="max-w-36" />
      </Field>
      <DialogActions>
        <SubmitButton>{stored ? "Save" : "Create key"}</SubmitButton>
      </DialogActions>
    </Form>
  );
}

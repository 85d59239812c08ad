"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Controller, type UseFormReturn, useWatch } from "react-hook-form";
import { trpc } from "#app/_ui/api.ts";
import { Card } from "#app/_ui/card.tsx";
import { Field } from "#app/_ui/form.tsx";
import { Checkbox, type Option } from "#app/_ui/inputs.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { FormNumberInput } from "#app/_ui/number-input.tsx";
import { laneOptions } from "#app/_ui/vocabulary.tsx";
import type { ProviderType } from "#server/providers/setup/providers.ts";
import { categoryOptions, useCategories } from "../templates/categories.ts";
import { toRouting, type Values } from "./form-values.ts";
import { standingOf } from "#server/providers/setup/roles.ts";

interface LimitProps {
  form: UseFormReturn<Values>;
  name: "lanes" | "categories";
  options: readonly Option[];
}

function Limit({ form, name, options }: LimitProps): ReactNode {
  return (
    <Controller
      control={form.control}
      name={name}
      render={({ field: { value, onChange } }) => {
        const chosen: string[] = value;
        const toggle = (key: string, on: boolean): void =>
          onChange(on ? [...chosen, key] : chosen.filter((other) => other !== key));
        return (
          <fieldset className="min-w-0">
            <legend className="font-medium">Only these {name}</legend>
            <div className="mt-2 flex flex-wrap gap-x-5 gap-y-2">
              {options.map((option) => (
                <Checkbox
                  key={option.value}
                  label={option.label}
                  checked={chosen.includes(option.value)}
                  onChange={(event) => toggle(option.value, event.target.checked)}
                />
              ))}
            </div>
            <p className="mt-1.5 text-xs text-muted">
              {chosen.length === 0
                ? `None is ticked, so it takes all ${name}.`
                : `It takes no other ${name}, even in an outage.`}
            </p>
          </fieldset>
        );
      }}
    />
  );
}

export function RoutingCard({ form, type }: { form: UseFormReturn<Values>; type: ProviderType }): ReactNode {
  const categories = useCategories();
  const providers = useQuery(trpc.providers.list.queryOptions({ limit: 1000 })).data?.data ?? [];
  const own = toRouting(type, useWatch({ control: form.control }) as Values);
  const others = providers.filter((other) => other.key !== own?.key && other.type !== "sandbox");
  const standing = own && standingOf(own, others, categories);
  return (
    <Card title="Routing" description="Which messages it takes, when the channel has other providers too.">
      <div className="grid gap-4 sm:grid-cols-2">
        <Field name="priority" label="Priority" hint="The lowest goes first, and equals share the load.">
          <FormNumberInput form={form} name="priority" min={-1_000_000} />
        </Field>
        <Field name="weight" label="Weight" hint="Its share among providers of the same priority.">
          <FormNumberInput form={form} name="weight" min={1} />
        </Field>
      </div>
      <Limit form={form} name="lanes" options={laneOptions} />
      <Limit form={form} name="categories" options={categoryOptions(categories)} />
      {standing && <Notice role="status">{standing}</Notice>}
    </Card>
  );
}

import type { ComponentProps, ReactNode } from "react";
import { Field } from "#app/_ui/form.tsx";
import { Checkbox, Select } from "#app/_ui/inputs.tsx";
import { NumberInput } from "#app/_ui/number-input.tsx";
import { weekdayNames, zoneName } from "#server/sending/campaigns/plan/wording.ts";

interface NumberFieldProps extends Omit<ComponentProps<typeof Field>, "children" | "optional"> {
  decimal?: boolean;
  value: number | undefined;
  /** NaN while the box is empty or unreadable. */
  onChange: (value: number) => void;
}

export function NumberField({ decimal, value, onChange, ...field }: NumberFieldProps): ReactNode {
  return (
    <Field {...field}>
      <NumberInput decimal={decimal} value={value} onChange={(number) => onChange(number ?? NaN)} />
    </Field>
  );
}

/** Fields side by side, which stack on a phone. */
export function Row({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="grid grid-cols-[repeat(auto-fill,minmax(min(11rem,100%),1fr))] gap-4">{children}</div>
  );
}

/** What a ticked option above it reveals. */
export function Indented({ children }: { children: ReactNode }): ReactNode {
  return <div className="ml-1.75 flex flex-col gap-4 border-l pl-4.5">{children}</div>;
}

export function Group({ legend, children }: { legend: string; children: ReactNode }): ReactNode {
  return (
    <fieldset className="min-w-0">
      <legend className="mb-2 font-medium">{legend}</legend>
      <div className="flex flex-wrap gap-x-5 gap-y-2">{children}</div>
    </fieldset>
  );
}

export function toggled<Item>(items: readonly Item[], item: Item): Item[] {
  return items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
}

export function Weekdays({
  value,
  onChange,
}: {
  value: number[];
  onChange: (days: number[]) => void;
}): ReactNode {
  return (
    <Group legend="Days">
      {weekdayNames.map((name, index) => (
        <Checkbox
          key={name}
          label={name}
          checked={value.includes(index + 1)}
          disabled={value.length === 1 && value.includes(index + 1)}
          onChange={() => onChange(toggled(value, index + 1))}
        />
      ))}
    </Group>
  );
}

interface ZoneFieldProps {
  name: string;
  value: string;
  onChange: (zone: string) => void;
  /** Also offers each person's own. */
  orRecipient?: boolean;
}

export function ZoneField({ name, value, onChange, orRecipient }: ZoneFieldProps): ReactNode {
  const zones = new Set([
    ...(orRecipient ? ["recipient"] : []),
    value,
    "UTC",
    ...Intl.supportedValuesOf("timeZone"),
  ]);
  const options = [...zones].map((zone) => ({
    value: zone,
    label: zone === "recipient" ? "Each person's own" : zoneName(zone),
  }));
  return (
    <Field name={name} label="Time zone">
      <Select value={value} options={options} onChange={({ target }) => onChange(target.value)} />
    </Field>
  );
}

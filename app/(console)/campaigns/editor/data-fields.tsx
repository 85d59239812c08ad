import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "#app/_ui/api.ts";
import { Card } from "#app/_ui/card.tsx";
import { Field } from "#app/_ui/form.tsx";
import { Input, Textarea } from "#app/_ui/inputs.tsx";
import type { StepProps } from "./values.ts";

/** One top-level key of `data` that a template prints. */
interface DataKey {
  name: string;
  required: boolean;
  /** A list, an object or a number, so it is typed as JSON. */
  structured: boolean;
  sample: unknown;
}

async function dataKeysOf(templateKeys: string[]): Promise<DataKey[]> {
  const keys = new Map<string, DataKey>();
  for (const key of templateKeys) {
    const { published: definition } = await api.templates.get.query({ key });
    if (!definition) continue;
    const { variables } = await api.templates.variables.mutate({ definition });
    for (const { path, used, required } of variables) {
      const [, plain, quoted, rest] = /^data(?:\.([^.[]+)|\[["'](.+?)["']\])(.*)/.exec(path) ?? [];
      const name = plain ?? quoted;
      if (!used || name === undefined) continue;
      const sample = definition.sampleData?.[name];
      const known = keys.get(name);
      const structured = Boolean(rest) || typeof (sample ?? "") !== "string" || Boolean(known?.structured);
      keys.set(name, { name, sample, structured, required: required || Boolean(known?.required) });
    }
  }
  return [...keys.values()];
}

interface DataFieldProps {
  dataKey: DataKey;
  value: unknown;
  onChange: (value: unknown) => void;
}

function JsonField({ dataKey: { name, required, sample }, value, onChange }: DataFieldProps): ReactNode {
  const [text, setText] = useState(value === undefined ? "" : JSON.stringify(value, null, 2));
  function edit(box: HTMLTextAreaElement): void {
    setText(box.value);
    box.setCustomValidity("");
    try {
      onChange(box.value.trim() === "" ? undefined : JSON.parse(box.value));
    } catch {
      box.setCustomValidity("This is not valid JSON. Check its quotes, commas and brackets.");
    }
  }
  return (
    <Field name={`data.${name}`} label={name} optional={!required} hint="Written as JSON.">
      <Textarea
        className="font-mono"
        value={text}
        placeholder={JSON.stringify(sample)}
        onChange={({ target }) => edit(target)}
      />
    </Field>
  );
}

function DataField(props: DataFieldProps): ReactNode {
  const { dataKey, value = "", onChange } = props;
  const { name, required, structured, sample } = dataKey;
  if (structured || typeof value !== "string") return <JsonField {...props} />;
  return (
    <Field name={`data.${name}`} label={name} optional={!required}>
      <Input
        value={value}
        placeholder={sample === undefined ? undefined : `For example: ${sample as string}`}
        onChange={({ target }) => onChange(target.value || undefined)}
      />
    </Field>
  );
}

/** A field for each value that the templates take from the campaign. */
export function DataFields({ values: { template, abTest, data }, set }: StepProps): ReactNode {
  const templateKeys = [template, ...(abTest?.against ?? [])];
  const keys = useQuery({
    queryKey: ["campaign data", templateKeys],
    queryFn: () => dataKeysOf(templateKeys),
    // Or a field would start afresh with each variant, and lose JSON that is half typed.
    placeholderData: keepPreviousData,
  }).data;
  if (!keys?.length) return null;
  return (
    <Card title="Values" description="The template takes these values, the same for everyone.">
      {keys.map((dataKey) => (
        <DataField
          key={dataKey.name}
          dataKey={dataKey}
          value={data[dataKey.name]}
          onChange={(value) => set({ data: { ...data, [dataKey.name]: value } })}
        />
      ))}
    </Card>
  );
}

"use client";

import type { ReactNode } from "react";
import type { UseFormReturn } from "react-hook-form";
import { cn } from "#app/_ui/cn.ts";
import { Field } from "#app/_ui/form.tsx";
import { humanize } from "#app/_ui/format.ts";
import { Checkbox, Input, Select, Textarea } from "#app/_ui/inputs.tsx";
import { channelNames, optionsOf } from "#app/_ui/vocabulary.tsx";
import type { Field as FieldSpec } from "#server/channels/adapter/fields.ts";
import type { Values } from "./form-values.ts";

interface ConfigFieldProps {
  field: FieldSpec;
  form: UseFormReturn<Values>;
  /** For a secret that has a stored value: whether saving would keep it. */
  saved?: "kept" | "discarded";
}

const spellings: Record<string, string> = { ...channelNames, json: "JSON" };
const choiceLabel = (choice: string): string =>
  spellings[choice] ?? (/^[A-Z]+$/.test(choice) ? choice : humanize(choice));

const placeholders = {
  kept: "Saved. Leave empty to keep it.",
  discarded: "Enter it again for the new settings.",
};

function Control({ field, form, saved }: ConfigFieldProps): ReactNode {
  const registered = form.register(`config.${field.name}`);
  if (field.choices) return <Select options={optionsOf(field.choices, choiceLabel)} {...registered} />;
  const common = {
    placeholder: saved ? placeholders[saved] : field.example,
    spellCheck: false,
    ...registered,
  };
  if (field.multiline)
    return <Textarea rows={5} className="font-mono text-xs" autoComplete="off" {...common} />;
  return (
    <Input
      type={field.secret ? "password" : "text"}
      inputMode={field.kind === "number" ? "decimal" : undefined}
      // "off" does not keep a browser from filling in the password of whoever is signed in.
      autoComplete={field.secret ? "new-password" : "off"}
      {...common}
    />
  );
}

/** One field of an adapter's config schema. */
export function ConfigField(props: ConfigFieldProps): ReactNode {
  const { field, form, saved } = props;
  return (
    <div className={cn("flex min-w-0 flex-col gap-2", field.multiline && "sm:col-span-2")}>
      <Field
        name={`config.${field.name}`}
        label={field.label}
        hint={field.help}
        optional={!field.required && field.default === undefined}
      >
        <Control {...props} />
      </Field>
      {(saved === "kept" || (saved && field.vital)) && !field.required && (
        <Checkbox
          label={`Remove the saved ${field.label.replace(/^.(?=[a-z])/, (first) => first.toLowerCase())}`}
          {...form.register(`clear.${field.name}`)}
        />
      )}
    </div>
  );
}

"use client";

import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useFieldArray, useForm } from "react-hook-form";
import { api } from "#app/_ui/api.ts";
import { Button, IconButton } from "#app/_ui/button.tsx";
import { DialogActions } from "#app/_ui/dialog.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { textOf } from "#app/_ui/format.ts";
import { Input } from "#app/_ui/inputs.tsx";
import { numberProblem } from "#app/_ui/numbers.ts";
import { TimeZoneInput } from "#app/_ui/time-zone-input.tsx";
import { useSave } from "#app/_ui/use-save.tsx";
import { isRecord } from "#server/platform/base/merge.ts";
import { LanguageInput } from "./language-input.tsx";
import type { Profile } from "../_audience/people.ts";
import { useSharedAddressCheck } from "../_audience/use-shared-address.ts";

const fields = ["email", "phone", "name", "locale", "timeZone"] as const;

type Values = Record<(typeof fields)[number] | "id", string> & {
  attributes: { key: string; text: string }[];
};

/** Text stays text, so that a postcode keeps its zeros. What was a number or an object stays one if it can. */
function attributeValue(text: string, before: unknown): unknown {
  if (before === undefined || typeof before === "string") return text;
  if (typeof before === "number") return Number(text.normalize("NFKC"));
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** A value with no name would be dropped, and of two with one name only the last would be kept. */
function nameProblem(attributes: Values["attributes"], index: number): string | undefined {
  const { key = "", text = "" } = attributes[index] ?? {};
  if (!key.trim()) return text.trim() ? "Give this value a name." : undefined;
  const isRepeated = attributes.slice(0, index).some((other) => other.key.trim() === key.trim());
  return isRepeated ? "Another attribute has this name." : undefined;
}

/** A mistyped number would become text, and drop out of every segment that compares it. */
function valueProblem(text: string, before: unknown): string | undefined {
  if (typeof before !== "number" || text === textOf(before)) return undefined;
  const problem = numberProblem(text, { decimal: true, min: -Infinity });
  return problem ? `${problem} To store text, remove the attribute and save first.` : undefined;
}

/** The merge patch that turns `before` into `after`. */
function patchBetween(before: unknown, after: unknown): unknown {
  if (!isRecord(before) || !isRecord(after)) return after ?? null;
  const changed = Object.keys({ ...before, ...after }).filter(
    (key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]),
  );
  return Object.fromEntries(changed.map((key) => [key, patchBetween(before[key], after[key])]));
}

type Editable = Pick<Profile, (typeof fields)[number] | "attributes">;
type Stored = Editable & Pick<Profile, "id">;

const blank = Object.fromEntries(fields.map((field) => [field, null]));

function editableOf({ email, phone, name, locale, timeZone, attributes }: Stored): Editable {
  return { email, phone, name, locale, timeZone, attributes };
}

interface Props {
  /** Left out for a new one. */
  recipient?: Profile;
  onSaved: (id: string) => void;
}

export function RecipientForm({ recipient: latest, onSaved }: Props): ReactNode {
  // Edits are told from the recipient as the form opened: the page fetches them again behind it.
  const [recipient] = useState(latest);
  const known = recipient?.attributes ?? {};
  const form = useForm<Values>({
    defaultValues: {
      id: "",
      ...Object.fromEntries(fields.map((field) => [field, recipient?.[field] ?? ""])),
      attributes: Object.entries(known).map(([key, value]) => ({ key, text: textOf(value) })),
    },
  });
  const rows = useFieldArray({ control: form.control, name: "attributes" });
  const save = useSave(recipient, editableOf);
  const checkAddresses = useSharedAddressCheck();

  async function submit(values: Values): Promise<void> {
    const attributes = values.attributes
      .filter(({ key }) => key.trim())
      .map(({ key, text }) => [key.trim(), attributeValue(text, known[key.trim()])]);
    const typed = {
      ...Object.fromEntries(fields.map((field) => [field, values[field].trim() || null])),
      attributes: Object.fromEntries(attributes) as Editable["attributes"],
    } as Editable;
    const id = recipient?.id ?? values.id.trim();
    const newAddresses = (["email", "phone"] as const).map((field) =>
      typed[field] === recipient?.[field] ? null : typed[field],
    );
    // Without an id, the server refuses an address that is known.
    if (id && !(await checkAddresses(id, newAddresses))) return;
    const saved = await save(typed, (merged, seen) => {
      // Only what was edited is sent, so that the application's changes to other fields hold up no save.
      const change = patchBetween(seen ? editableOf(seen) : blank, merged) as Partial<Editable>;
      return id
        ? api.recipients.put.mutate({ id, ...change, createOnly: !recipient, seen })
        : api.recipients.add.mutate({ ...change, createOnly: true });
    });
    onSaved(saved.id);
  }

  return (
    <Form form={form} onSubmit={submit}>
      <div className="grid gap-4 sm:grid-cols-2">
        <Field name="name" label="Name" className={recipient && "sm:col-span-2"}>
          <Input autoComplete="off" {...form.register("name")} />
        </Field>
        {!recipient && (
          <Field name="id" label="Your application’s id" optional>
            <Input autoComplete="off" {...form.register("id")} />
          </Field>
        )}
        <Field name="email" label="Email">
          <Input type="email" autoComplete="off" {...form.register("email")} />
        </Field>
        <Field name="phone" label="Phone">
          <Input type="tel" placeholder="+44 20 7946 0958" autoComplete="off" {...form.register("phone")} />
        </Field>
        <Field name="locale" label="Language">
          <LanguageInput {...form.register("locale")} />
        </Field>
        <Field name="timeZone" label="Time zone">
          <TimeZoneInput {...form.register("timeZone")} />
        </Field>
      </div>
      <fieldset className="flex min-w-0 flex-col gap-2">
        <legend className="mb-2 font-medium">Attributes</legend>
        {rows.fields.map((row, index) => (
          <div key={row.id} className="grid grid-cols-[2fr_3fr_auto] gap-2">
            <Field hideLabel name={`attributes.${index}.key`} label={`Attribute ${index + 1}`}>
              <Input
                placeholder="Name"
                {...form.register(`attributes.${index}.key`, {
                  validate: (_key, { attributes }) => nameProblem(attributes, index),
                })}
              />
            </Field>
            <Field hideLabel name={`attributes.${index}.text`} label={`Value ${index + 1}`}>
              <Input
                placeholder="Value"
                {...form.register(`attributes.${index}.text`, {
                  validate: (text, { attributes }) =>
                    valueProblem(text, known[attributes[index]?.key.trim() ?? ""]),
                })}
              />
            </Field>
            <IconButton icon={X} label={`Remove attribute ${index + 1}`} onClick={() => rows.remove(index)} />
          </div>
        ))}
        <Button
          size="sm"
          icon={Plus}
          className="self-start"
          onClick={() => rows.append({ key: "", text: "" })}
        >
          Add attribute
        </Button>
      </fieldset>
      <DialogActions>
        <SubmitButton>{recipient ? "Save" : "Add recipient"}</SubmitButton>
      </DialogActions>
    </Form>
  );
}

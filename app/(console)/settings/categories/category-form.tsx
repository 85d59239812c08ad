"use client";

import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api } from "#app/_ui/api.ts";
import { DialogActions } from "#app/_ui/dialog.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { humanize } from "#app/_ui/format.ts";
import { Checkbox, Input, Radio } from "#app/_ui/inputs.tsx";
import { slugOf } from "#app/_ui/slug.ts";
import { useSave } from "#app/_ui/use-save.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import { categoryKinds } from "#server/channels/messages/category.ts";
import { type Category, kindHints } from "../../templates/categories.ts";

type Values = Pick<Category, "name" | "kind" | "optIn">;

const valuesOf = ({ name, kind, optIn }: Values): Values => ({ name, kind, optIn });

export function CategoryForm({ category, onDone }: { category?: Category; onDone: () => void }): ReactNode {
  const isDeveloper = useCan("templates:develop");
  const [name, setName] = useState(category?.name ?? "");
  const [typedKey, setTypedKey] = useState(category?.key);
  const [kind, setKind] = useState(category?.kind ?? "marketing");
  const [optIn, setOptIn] = useState(category?.optIn ?? false);
  const key = typedKey ?? slugOf(name, "");
  const save = useSave(category, valuesOf);

  async function submit(): Promise<void> {
    await save({ name, kind, optIn }, (merged, seen) =>
      api.templates.putCategory.mutate({
        ...merged,
        key,
        optIn: merged.optIn && merged.kind !== "required",
        createOnly: !category,
        seen,
      }),
    );
    toast.success("Category saved");
    onDone();
  }

  return (
    <Form onSubmit={submit}>
      <div className="grid gap-4 sm:grid-cols-2">
        <Field name="name" label="Name" hint="Recipients see it in their preferences.">
          <Input placeholder="Product news" value={name} onChange={(event) => setName(event.target.value)} />
        </Field>
        <Field name="key" label="Key">
          <Input
            className="font-mono"
            disabled={Boolean(category)}
            value={key}
            onChange={(event) => setTypedKey(event.target.value)}
          />
        </Field>
      </div>
      <fieldset disabled={category?.builtIn || !isDeveloper} className="flex flex-col gap-2.5">
        <legend className="mb-2 font-medium">
          Kind{" "}
          <span className="font-normal text-muted">
            {category?.builtIn ? "(built in)" : !isDeveloper && "(chosen by a developer)"}
          </span>
        </legend>
        {categoryKinds.toReversed().map((choice) => (
          <Radio
            key={choice}
            name="kind"
            label={humanize(choice)}
            hint={kindHints[choice]}
            checked={kind === choice}
            onChange={() => setKind(choice)}
          />
        ))}
      </fieldset>
      {kind !== "required" && (
        <div className="border-t pt-4">
          <Checkbox
            label="Only for people who turn it on"
            hint="Everyone else is skipped, from the moment you save."
            checked={optIn}
            onChange={(event) => setOptIn(event.target.checked)}
          />
        </div>
      )}
      <DialogActions>
        <SubmitButton>Save category</SubmitButton>
      </DialogActions>
    </Form>
  );
}

"use client";

import type { ReactNode } from "react";
import { useForm, useWatch } from "react-hook-form";
import { api } from "#app/_ui/api.ts";
import { DialogActions } from "#app/_ui/dialog.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { Input, Switch } from "#app/_ui/inputs.tsx";
import { freeKey, slugOf } from "#app/_ui/slug.ts";
import { useSave } from "#app/_ui/use-save.tsx";
import { isSameListName } from "#server/audience/recipients/list-names.ts";
import { type List, useLists } from "../_audience/use-lists.ts";

type Values = Pick<List, "key" | "name" | "doubleOptIn">;

const valuesOf = ({ key, name, doubleOptIn }: Values): Values => ({ key, name, doubleOptIn });

export function ListForm({ list, onSaved }: { list?: List; onSaved: (key: string) => void }): ReactNode {
  const lists = useLists();
  const form = useForm<Values>({
    defaultValues: { key: list?.key ?? "", name: list?.name ?? "", doubleOptIn: list?.doubleOptIn ?? false },
  });
  const suggested = freeKey(slugOf(useWatch({ control: form.control, name: "name" }), "list"), lists);
  const save = useSave(list, valuesOf);

  /** A second list of one name would not know who left the first. A colleague may just have made it. */
  async function findNamesake(name: string): Promise<List | undefined> {
    if (list && isSameListName(name, list.name)) return undefined;
    const { data } = await api.recipients.lists.list.query({ limit: 1000 });
    return data.find((other) => other.key !== list?.key && isSameListName(other.name, name));
  }

  async function submit(values: Values): Promise<void> {
    const namesake = await findNamesake(values.name);
    if (namesake) {
      const message = `There is already a list named “${namesake.name}”. Use that one, or choose another name.`;
      return form.setError("name", { message }, { shouldFocus: true });
    }
    const key = values.key.trim() || suggested;
    await save(values, (merged, seen) =>
      api.recipients.lists.put.mutate({ ...merged, key, createOnly: !list, seen }),
    );
    onSaved(key);
  }

  return (
    <Form form={form} onSubmit={submit}>
      <Field name="name" label="Name" hint="People see it on the sign-up form and in the confirmation email.">
        <Input
          placeholder="Newsletter"
          autoComplete="off"
          {...form.register("name", { required: "Give it a name." })}
        />
      </Field>
      {!list && (
        <Field name="key" label="Key" optional hint="Names the list in the API. It cannot be changed later.">
          <Input placeholder={suggested} autoComplete="off" {...form.register("key")} />
        </Field>
      )}
      <Switch
        label="Double opt-in"
        hint="The list gets a public sign-up form, and people join by confirming an email."
        {...form.register("doubleOptIn")}
      />
      <DialogActions>
        <SubmitButton>{list ? "Save" : "Create list"}</SubmitButton>
      </DialogActions>
    </Form>
  );
}

"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { type DefaultValues, type FieldValues, useForm, type UseFormReturn } from "react-hook-form";
import { toast } from "sonner";
import { api, type Outputs, trpc } from "#app/_ui/api.ts";
import { cn } from "#app/_ui/cn.ts";
import { type Question, useConfirm } from "#app/_ui/confirm.tsx";
import { Form, SubmitButton } from "#app/_ui/form.tsx";
import { Loaded } from "#app/_ui/states.tsx";
import { useSave } from "#app/_ui/use-save.tsx";
import { useUnsavedGuard } from "#app/_ui/use-unsaved-guard.ts";
import { useCan } from "#app/_ui/viewer.ts";
import { withoutUnchanged } from "#server/platform/base/merge.ts";

export type Settings = Outputs["settings"]["get"];

interface SettingsFormProps<Values extends FieldValues> {
  /** The settings that this page edits. */
  pick: (settings: Settings) => Values;
  /** What to ask before `patch` is saved, if it would destroy something. */
  question?: (patch: Partial<Values>) => Promise<Question | undefined>;
  children: (form: UseFormReturn<Values>) => ReactNode;
}

/** An emptied text goes back to its default. Inside a list, which is replaced whole, it is left out. */
function toPatch(value: unknown, empty: null | undefined): unknown {
  if (value === "") return empty;
  if (Array.isArray(value)) return value.map((item) => toPatch(item, undefined));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, toPatch(member, empty)]));
}

function Editor<Values extends FieldValues>({
  settings,
  pick,
  question,
  children,
}: SettingsFormProps<Values> & { settings: Settings }): ReactNode {
  const canWrite = useCan("settings:write");
  const confirm = useConfirm();
  const form = useForm<Values>({ defaultValues: pick(settings) as DefaultValues<Values> });
  const { isDirty, defaultValues } = form.formState;
  useUnsavedGuard(isDirty);
  const patchable = (values: unknown): Values => toPatch(values, null) as Values;
  const save = useSave(settings, (stored: Settings) => patchable(pick(stored)));

  async function submit(values: Values): Promise<void> {
    const patch = withoutUnchanged(patchable(defaultValues), patchable(values));
    const asked = await question?.(patch as Partial<Values>);
    if (asked && !(await confirm(asked))) return;
    const saved = await save(patchable(values), (merged, seen = settings) =>
      api.settings.update.mutate({ ...withoutUnchanged(patchable(pick(seen)), merged), seen }),
    );
    form.reset(pick(saved));
    toast.success("Settings saved");
  }

  return (
    <Form form={form} onSubmit={submit}>
      <fieldset disabled={!canWrite} className="flex min-w-0 flex-col gap-5">
        {children(form)}
      </fieldset>
      <div
        className={cn(
          "-my-3 flex items-center justify-end gap-2 py-3",
          isDirty && "sticky bottom-0 bg-surface",
        )}
      >
        {isDirty && <span className="mr-2 text-muted">Unsaved changes</span>}
        {canWrite ? (
          <SubmitButton hotkey>Save</SubmitButton>
        ) : (
          <p className="text-muted">Owners and developers can change these.</p>
        )}
      </div>
    </Form>
  );
}

export function SettingsForm<Values extends FieldValues>(props: SettingsFormProps<Values>): ReactNode {
  // Never from the cache: the form starts from what it is first given.
  const query = useQuery(trpc.settings.get.queryOptions({}, { gcTime: 0 }));
  return <Loaded query={query}>{(settings) => <Editor settings={settings} {...props} />}</Loaded>;
}

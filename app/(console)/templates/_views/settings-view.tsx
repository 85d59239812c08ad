"use client";

import Link from "next/link";
import type { ReactNode } from "react";
import { Card } from "#app/_ui/card.tsx";
import { DurationInput } from "#app/_ui/duration-input.tsx";
import { Field } from "#app/_ui/form.tsx";
import { Checkbox, Input, Select, Switch } from "#app/_ui/inputs.tsx";
import { useSettled } from "#app/_ui/use-settled.ts";
import { laneOptions, optionsOf } from "#app/_ui/vocabulary.tsx";
import type { Lane } from "#server/channels/registry.ts";
import type { Definition } from "#server/content/definition/definition.ts";
import { useEditor } from "../_editor/context.ts";
import { dataKeysOf, useVariables } from "../_editor/variables.ts";

import { CategoryField } from "../category-field.tsx";
import { channelsIn } from "../content.ts";
import { languageName } from "../languages.ts";
import { SenderFields } from "./sender-fields.tsx";

const maxExpirySeconds = 30 * 86_400;

function Secrets({ onChange }: { onChange: (names: string[] | undefined) => void }): ReactNode {
  const { definition } = useEditor();
  const { category, secretVariables: secret } = definition;
  const names = [
    ...new Set([...dataKeysOf(useVariables(useSettled(definition))), ...(secret ?? [])]),
  ].toSorted();
  // A security template that names none has nothing but secrets.
  const isSecurity = category === "security";
  const chosen = secret ?? (isSecurity ? names : []);
  if (names.length === 0) return <p className="text-muted">This template uses no data yet.</p>;

  function toggle(name: string, checked: boolean): void {
    const next = checked ? [...chosen, name] : chosen.filter((other) => other !== name);
    onChange(next.length === 0 && !isSecurity ? undefined : next);
  }

  return (
    <div className="flex flex-wrap gap-x-6 gap-y-2">
      {names.map((name) => (
        <Checkbox
          key={name}
          label={<span className="font-mono text-xs">data.{name}</span>}
          checked={chosen.includes(name)}
          onChange={(event) => toggle(name, event.target.checked)}
        />
      ))}
    </div>
  );
}

export function SettingsView(): ReactNode {
  const { definition, defaultLocale, edit, readOnly, problems } = useEditor();
  const { name, category, lane, expiresAfterSeconds } = definition;
  const errorIn = (path: string): string | undefined => problems.find(({ field }) => field === path)?.message;
  const set = (changes: Partial<Definition>): void =>
    edit((current) => ({ ...current, ...changes }), Object.keys(changes).join());

  return (
    <fieldset disabled={readOnly} className="flex max-w-4xl min-w-0 flex-col gap-5">
      <Card title="General" description="Settings are part of the draft, and take effect when you publish.">
        <div className="grid gap-4 sm:grid-cols-2">
          <Field label="Name" error={errorIn("name")}>
            <Input value={name ?? ""} onChange={(event) => set({ name: event.target.value || undefined })} />
          </Field>
          <Field label="Default language" hint="For people whose language it lacks.">
            <Select
              options={optionsOf(Object.keys(definition.content), languageName)}
              value={defaultLocale}
              onChange={(event) => set({ defaultLocale: event.target.value })}
            />
          </Field>
          <CategoryField value={category} onChange={(key) => set({ category: key })} />
          <Field label="Lane" hint="Critical messages never wait behind a campaign." error={errorIn("lane")}>
            <Select
              options={laneOptions}
              value={lane ?? ""}
              onChange={(event) => set({ lane: (event.target.value || undefined) as Lane | undefined })}
            >
              <option value="">The category’s lane</option>
            </Select>
          </Field>
        </div>
      </Card>
      {channelsIn(definition).includes("email") && (
        <Card
          title="Email sender"
          description={
            <>
              Left empty, it comes from your{" "}
              <Link href="/settings/brand" className="link">
                brand
              </Link>
              , or else from the provider.
            </>
          }
        >
          <SenderFields />
        </Card>
      )}
      <Card
        title="Secret variables"
        description="Codes and sign-in links are encrypted, hidden in the console and erased once they are no longer needed."
      >
        <Secrets onChange={(secretVariables) => set({ secretVariables })} />
      </Card>
      <Card
        title="Expiry"
        description="A message that could not be sent in time is dropped, rather than arriving late."
      >
        <Switch
          label="Set a limit for this template"
          hint="Otherwise the limit in your sending rules applies."
          checked={expiresAfterSeconds !== undefined}
          onChange={(event) => set({ expiresAfterSeconds: event.target.checked ? 3600 : undefined })}
        />
        {expiresAfterSeconds !== undefined && (
          <Field
            label="Give up after"
            error={
              errorIn("expiresAfterSeconds") &&
              `Choose whole seconds, up to ${maxExpirySeconds / 86_400} days.`
            }
          >
            <DurationInput
              value={expiresAfterSeconds}
              onChange={(seconds) => set({ expiresAfterSeconds: seconds })}
            />
          </Field>
        )}
      </Card>
    </fieldset>
  );
}

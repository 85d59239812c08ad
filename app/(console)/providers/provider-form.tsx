"use client";

import { type ReactNode, useState } from "react";
import { useForm, useWatch } from "react-hook-form";
import { api, failureOf } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { Card } from "#app/_ui/card.tsx";
import { Field, Form, FormActions, SubmitButton } from "#app/_ui/form.tsx";
import { Input } from "#app/_ui/inputs.tsx";
import { FormNumberInput } from "#app/_ui/number-input.tsx";
import { freeKey } from "#app/_ui/slug.ts";
import { useSave } from "#app/_ui/use-save.tsx";
import { useUnsavedGuard } from "#app/_ui/use-unsaved-guard.ts";
import { useCan } from "#app/_ui/viewer.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Field as FieldSpec } from "#server/channels/adapter/fields.ts";
import type { ProviderType, ProviderView } from "#server/providers/setup/providers.ts";
import { ConfigField } from "./config-field.tsx";
import { defaultRateOf, rateUnit } from "./describe.ts";
import { Fold } from "./fold.tsx";
import {
  fromMerging,
  initialValues,
  lastPriority,
  mergingOf,
  type SmsSettings,
  toInput,
  toMerging,
  type Values,
} from "./form-values.ts";
import { RoutingCard } from "./routing-card.tsx";
import { SmsLimits, useSaveSmsLimits } from "./sms-limits.tsx";
import { WebhookCard } from "./webhook-card.tsx";

interface ProviderFormProps {
  type: ProviderType;
  /** Left out for a new one. */
  provider?: ProviderView;
  /** Those that a new one joins. */
  others?: ProviderView[];
  /** For a new one: the workspace's, as they are. */
  sms?: SmsSettings;
  onSaved: (provider: ProviderView) => void;
}

const advanced = "Advanced";
const foldOf = (field: FieldSpec): string | undefined => (field.advanced ? advanced : field.section);

const sendsRealSms = ({ type, channel }: { type: string; channel: string }): boolean =>
  channel === "sms" && type !== "sandbox";

const grid = "grid gap-4 sm:grid-cols-2";

export function ProviderForm({ type, provider, others = [], sms, onSaved }: ProviderFormProps): ReactNode {
  const canWrite = useCan("providers:write");
  const form = useForm<Values>({
    defaultValues: initialValues(
      type,
      provider?.key ?? freeKey(type.type, others),
      provider,
      lastPriority(type, others),
      sms,
    ),
  });
  const { isDirty, dirtyFields } = form.formState;
  const key = useWatch({ control: form.control, name: "key" });
  const chosenChannel = useWatch({ control: form.control, name: "config.channel" });
  const asksSmsLimits =
    useCan("settings:write") &&
    sms !== undefined &&
    sendsRealSms({ type: type.type, channel: type.channel ?? chosenChannel }) &&
    !others.some(sendsRealSms);
  useUnsavedGuard(isDirty);
  const folds = groupBy(type.fields, foldOf);
  const foldTitles = [...new Set(type.fields.flatMap((field) => field.section ?? [])), advanced];
  const [unfolded, setUnfolded] = useState<Record<string, boolean>>({});
  const unfold = (title: string, open: boolean): void =>
    setUnfolded((before) => ({ ...before, [title]: open }));
  const stateOf = (fields: FieldSpec[]): ReactNode => {
    if (fields.some(({ name }) => dirtyFields.config?.[name] === true || dirtyFields.clear?.[name]))
      return <Badge tone="warn">Not saved</Badge>;
    const isInUse = fields.some(({ name }) => provider?.config[name] !== undefined);
    return isInUse ? <Badge tone="good">On</Badge> : <Badge>Off</Badge>;
  };
  const [opened, setOpened] = useState(provider);
  const save = useSave(provider, (stored: ProviderView) => mergingOf(type, stored));
  const saveSmsLimits = useSaveSmsLimits(sms);

  async function submit(values: Values): Promise<void> {
    // First, because messages that wait for a provider leave the moment that it is added.
    if (asksSmsLimits) await saveSmsLimits(values.sms);
    const mine = toMerging(type, values, opened ? mergingOf(type, opened).secrets : "");
    const saved = await save(mine, (merged, seen) => {
      const input = toInput(type, { ...values, ...fromMerging(type, merged) });
      return api.providers.put.mutate({ ...input, createOnly: !provider, seen });
    }).catch((error: unknown) => {
      const faults = failureOf(error).details.map(({ field }) => field);
      for (const field of type.fields) {
        const title = foldOf(field);
        if (title && faults.includes(`config.${field.name}`)) unfold(title, true);
      }
      throw error;
    });
    form.reset({ ...initialValues(type, saved.key, saved), sms: values.sms });
    setOpened(saved);
    onSaved(saved);
  }

  const show = (field: FieldSpec): ReactNode => {
    const moved = type.fields.some(
      ({ name, section, bindsSecrets }) =>
        bindsSecrets &&
        (section === field.section || field.alsoBoundBy?.includes(name)) &&
        dirtyFields.config?.[name],
    );
    const saved = provider?.secrets.includes(field.name) ? (moved ? "discarded" : "kept") : undefined;
    return <ConfigField key={field.name} field={field} form={form} saved={saved} />;
  };
  const rateHint = `In ${rateUnit(type)}s a second. Left empty: ${defaultRateOf(type).toLowerCase()}.`;

  return (
    <Form form={form} onSubmit={submit} className="min-w-0">
      <fieldset disabled={!canWrite} className="flex min-w-0 flex-col gap-4">
        <Card title="Connection">
          <div className={grid}>
            {folds.get(undefined)?.map(show)}
            {!provider && (
              <Field
                name="key"
                label="Name in Belfry"
                hint="Its key in timelines, charts and the API. It cannot be changed."
              >
                <Input autoComplete="off" {...form.register("key")} />
              </Field>
            )}
          </div>
          {foldTitles.map((title) => {
            const fields = folds.get(title);
            if (!fields) return null;
            return (
              <Fold
                key={title}
                title={title}
                state={title !== advanced && stateOf(fields)}
                open={unfolded[title] ?? false}
                onToggle={(open) => unfold(title, open)}
              >
                {fields.map(show)}
              </Fold>
            );
          })}
        </Card>
        {asksSmsLimits && <SmsLimits form={form} />}
        {type.type !== "sandbox" && (
          <>
            <Card title="Limits" description="Campaigns leave part of each limit free for urgent messages.">
              <div className={grid}>
                <Field name="ratePerSecond" label="Rate" hint={rateHint} optional>
                  <FormNumberInput decimal optional form={form} name="ratePerSecond" />
                </Field>
                <Field name="dailyQuota" label="Daily quota" hint="If your plan has one." optional>
                  <FormNumberInput optional form={form} name="dailyQuota" min={1} />
                </Field>
              </div>
            </Card>
            <RoutingCard form={form} type={type} />
          </>
        )}
      </fieldset>
      {!provider && <WebhookCard type={type} providerKey={key.trim()} />}
      {canWrite && (
        <FormActions>
          <SubmitButton hotkey>{provider ? "Save changes" : "Add provider"}</SubmitButton>
        </FormActions>
      )}
    </Form>
  );
}

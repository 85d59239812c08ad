import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useDeferredValue, useState } from "react";
import { failureOf, trpc } from "#app/_ui/api.ts";
import { Card } from "#app/_ui/card.tsx";
import { Segmented, Select } from "#app/_ui/inputs.tsx";
import { MessagePreview } from "#app/_ui/previews.tsx";
import { Skeleton } from "#app/_ui/states.tsx";
import { channelOptions, optionsOf } from "#app/_ui/vocabulary.tsx";
import { variantNames } from "#server/sending/campaigns/plan/vocabulary.ts";
import type { Channel } from "#server/channels/registry.ts";
import { languageName } from "../../templates/languages.ts";
import { TestSend } from "./test-send.tsx";
import type { Values } from "./values.ts";

/** The choice if it is still on offer, or else the first that is. */
function among<Value>(offered: readonly Value[], choice: Value | undefined): Value | undefined {
  return offered.find((value) => value === choice) ?? offered[0];
}

export function Preview({ values }: { values: Values }): ReactNode {
  const [choice, setChoice] = useState<{ key?: string; channel?: Channel; locale?: string }>({});
  const keys = [values.template, ...(values.abTest?.against ?? [])];
  const key = among(keys, choice.key) ?? "";
  const template = useQuery(trpc.templates.get.queryOptions({ key }, { enabled: key !== "" })).data;
  const locales = template?.locales ?? [];
  const channels = values.channels ?? template?.channels ?? [];
  const channel = among(channels, choice.channel);
  const locale = locales.find((tag) => tag === choice.locale);
  const data = useDeferredValue(values.data);
  const preview = useQuery(
    trpc.templates.preview.queryOptions(
      { key, data, locale },
      { enabled: key !== "", placeholderData: keepPreviousData },
    ),
  );
  const content = channel && preview.data?.[channel];

  if (key === "" || preview.error) {
    const failure = preview.error && failureOf(preview.error);
    const missing = failure?.details
      .find(({ field }) => field.startsWith("data."))
      ?.field.slice("data.".length);
    return (
      <Card title="Preview">
        <p className="text-muted">
          {missing
            ? `Fill in "${missing}" to see it.`
            : (failure?.message ?? "Choose a template to see it here.")}
        </p>
      </Card>
    );
  }
  const shownLocale = locale ?? preview.data?.locale;
  return (
    <Card
      title="Preview"
      actions={
        (channel === "email" || channel === "sms") && (
          <TestSend
            channel={channel}
            message={{ key, definition: template?.published ?? undefined, data, locale: shownLocale }}
          />
        )
      }
    >
      <div className="flex flex-wrap gap-2 empty:hidden">
        {keys.length > 1 && (
          <Segmented
            label="Variant"
            value={key}
            options={optionsOf(keys, (each) => variantNames[keys.indexOf(each)] ?? each)}
            onChange={(chosen) => setChoice({ ...choice, key: chosen })}
          />
        )}
        {channel && channels.length > 1 && (
          <Segmented
            label="Channel"
            value={channel}
            options={channelOptions.filter(({ value }) => channels.includes(value))}
            onChange={(chosen) => setChoice({ ...choice, channel: chosen })}
          />
        )}
        {locales.length > 1 && (
          <Select
            aria-label="Language"
            value={shownLocale ?? ""}
            options={optionsOf(locales, languageName)}
            onChange={({ target }) => setChoice({ ...choice, locale: target.value })}
          />
        )}
      </div>
      {channel && content ? (
        <MessagePreview channel={channel} content={content} />
      ) : (
        <Skeleton className="h-64" />
      )}
    </Card>
  );
}

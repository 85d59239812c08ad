"use client";

import { useQuery } from "@tanstack/react-query";
import { parseAsString, parseAsStringLiteral } from "nuqs";
import type { ReactNode } from "react";
import { trpc } from "#app/_ui/api.ts";
import { SelectFilter } from "#app/_ui/filters.tsx";
import type { Option } from "#app/_ui/inputs.tsx";
import { channelOptions, optionsOf, reasonNames } from "#app/_ui/vocabulary.tsx";
import { none } from "#server/insight/analytics/vocabulary.ts";
import { type DeliveryReason, deliveryReasons } from "#server/ledger/deliveries/states.ts";
import { channels } from "#server/channels/registry.ts";

/** The filters that deliveries and dead letters have in common. */
export const commonParsers = {
  q: parseAsString,
  reason: parseAsStringLiteral([...deliveryReasons, none] as const),
  channel: parseAsStringLiteral(channels),
  template: parseAsString,
  provider: parseAsString,
};

function keyOptions(page: { data: { key: string }[] } | undefined): Option[] {
  return page?.data.map(({ key }) => ({ value: key, label: key })) ?? [];
}

export const noneOption = { value: none, label: "None" };

export function useTemplateOptions(): Option[] {
  return keyOptions(useQuery(trpc.templates.list.queryOptions({ limit: 1000 })).data);
}

export function useProviderOptions(): Option[] {
  return keyOptions(useQuery(trpc.providers.list.queryOptions({ limit: 1000 })).data);
}

export function useCampaignOptions(): Option[] {
  const { data } = useQuery(trpc.campaigns.names.queryOptions({ limit: 200 }));
  return data?.data.map(({ id, name }) => ({ value: String(id), label: name })) ?? [];
}

/** `reasons` are the only ones that the page's rows can have, if it does not list every delivery. */
export function CommonFilters({ reasons }: { reasons?: readonly DeliveryReason[] }): ReactNode {
  const reasonOptions = optionsOf(reasons ?? deliveryReasons, (reason) => reasonNames[reason]);
  const templates = useTemplateOptions();
  const providers = useProviderOptions();
  return (
    <>
      <SelectFilter
        name="reason"
        label="Reason"
        options={reasons ? reasonOptions : [...reasonOptions, noneOption]}
      />
      <SelectFilter name="channel" label="Channel" options={channelOptions} />
      <SelectFilter name="template" label="Template" options={templates} />
      <SelectFilter name="provider" label="Provider" options={[...providers, noneOption]} />
    </>
  );
}

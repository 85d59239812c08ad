import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { api, failureOf, type Outputs } from "#app/_ui/api.ts";
import { useSettled } from "#app/_ui/use-settled.ts";
import type { Channel } from "#server/channels/registry.ts";
import type { Definition, Problem } from "#server/content/definition/definition.ts";
import { problemsOf } from "../_editor/problems.ts";

export type Person = Outputs["recipients"]["list"]["data"][number];
export type Rendered = Outputs["templates"]["previewDefinition"];

interface Wanted {
  definition: Definition;
  channel: Channel;
  locale: string;
  to: string | undefined;
  /** How many sends a digest is shown with. */
  sends: number;
}

/** `theirs` is the locale that the person really gets, when that is not the one on screen. */
async function render({
  definition,
  channel,
  locale,
  to,
  sends,
}: Wanted): Promise<Rendered & { theirs?: string }> {
  const items = definition.digest && Array.from({ length: sends }, () => definition.sampleData ?? {});
  // Their own locale formats dates and numbers, and may be narrower than the content's: fr-CA, not fr.
  const own =
    to === undefined ? undefined : await api.templates.previewDefinition.mutate({ definition, to, items });
  const theirs = own?.locales[channel];
  if (own && theirs === locale) return own;
  return { ...(await api.templates.previewDefinition.mutate({ definition, to, items, locale })), theirs };
}

export interface Preview {
  rendered: (Rendered & { theirs?: string }) | undefined;
  /** Why nothing at all could be rendered. */
  failure: string | undefined;
  problems: Problem[];
  /** It is behind what has been typed. */
  busy: boolean;
}

export function usePreview({ definition: typed, ...rest }: Wanted): Preview {
  const definition = useSettled(typed);
  const wanted = { definition, ...rest };
  const { data, error, isFetching } = useQuery({
    queryKey: ["preview", wanted],
    queryFn: () => render(wanted),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const problems = useMemo(() => (error ? problemsOf(error) : (data?.problems ?? [])), [data, error]);
  return {
    rendered: data,
    failure: error ? failureOf(error).message : undefined,
    problems,
    busy: isFetching || definition !== typed,
  };
}

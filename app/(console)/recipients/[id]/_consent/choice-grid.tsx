"use client";

import type { ReactNode } from "react";
import type { Inputs, Outputs } from "#app/_ui/api.ts";
import { Checkbox, Switch } from "#app/_ui/inputs.tsx";
import { channelNames } from "#app/_ui/vocabulary.tsx";
import { channels } from "#server/channels/registry.ts";
import { isChosen, needsOptIn } from "#server/audience/consent/consent.ts";
import type { Category } from "#server/channels/messages/category.ts";

export type Patch = Omit<Inputs["preferences"]["update"], "id">;

interface ChoiceGridProps {
  preferences: Outputs["preferences"]["get"];
  categories: Category[];
  /** `grants` when the change gives a consent that only the person can have given. */
  onChange: (patch: Patch, grants: boolean) => void;
}

const cell = "w-12 py-2 *:mx-auto sm:w-16";

export function ChoiceGrid({ preferences, categories, onChange }: ChoiceGridProps): ReactNode {
  const cellsOf = (category: Category): ReactNode =>
    channels.map((channel) => (
      <td key={channel} className={cell}>
        <Checkbox
          aria-label={`${category.name} by ${channelNames[channel]}`}
          checked={isChosen(preferences, category, channel)}
          className={
            preferences.channels[channel] === false ||
            (category.kind === "marketing" && !preferences.allMarketing)
              ? "opacity-40"
              : undefined
          }
          onChange={({ target: { checked } }) =>
            onChange(
              { categories: { [category.key]: { [channel]: checked } } },
              checked && needsOptIn(category, channel),
            )
          }
        />
      </td>
    ));

  return (
    <table className="w-full">
      <thead className="text-xs text-muted">
        <tr>
          <th scope="col">
            <span className="sr-only">Category</span>
          </th>
          {channels.map((channel) => (
            <th key={channel} scope="col" className="font-medium whitespace-nowrap">
              {channelNames[channel]}
            </th>
          ))}
        </tr>
      </thead>
      <tbody className="divide-y text-left [&_th]:py-2 [&_th]:font-normal [&_th]:wrap-anywhere">
        <tr>
          <th scope="row">Whole channel</th>
          {channels.map((channel) => (
            <td key={channel} className={cell}>
              <Switch
                aria-label={channelNames[channel]}
                checked={preferences.channels[channel] !== false}
                onChange={({ target: { checked } }) => onChange({ channels: { [channel]: checked } }, false)}
              />
            </td>
          ))}
        </tr>
        {categories.map((category) => (
          <tr key={category.key}>
            <th scope="row">{category.name}</th>
            {category.kind === "required" ? (
              <td colSpan={channels.length} className="text-center text-xs text-muted">
                Required, so always sent
              </td>
            ) : (
              cellsOf(category)
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

import { DateTime } from "luxon";
import { normalizeTimeZone } from "#server/platform/text/locale.ts";
import { type Channel, channels } from "#server/channels/registry.ts";
import type { Category } from "#server/channels/messages/category.ts";
import { type PreferencesPatch, preferencesPatchSchema } from "#server/audience/consent/change.ts";
import { isChosen } from "#server/audience/consent/consent.ts";
import type { CurrentPreferences } from "#server/audience/consent/preferences.ts";

/** By field name. A ticked box is "on", and an unticked one "". */
export type Values = Map<string, string>;

/**
 * The form carries what it first showed, and only what differs from that is saved. So a page left open
 * undoes no later choice, and a box that was merely left ticked is never recorded as consent.
 */
export interface Form {
  shown: Values;
  values: Values;
  errors: Set<"quiet" | "timeZone" | "pause" | "limit">;
}

export const shownPrefix = "was:";

export const channelField = (channel: Channel): string => `channel:${channel}`;
export const cellField = (category: Category, channel: Channel): string =>
  `category:${category.key}:${channel}`;

/** `now` is in the person's zone. */
export function formFor(preferences: CurrentPreferences, categories: Category[], now: DateTime): Form {
  const { quietHours, pausedUntil, maxPerWeek } = preferences;
  const tick = (on: boolean): string => (on ? "on" : "");
  const pauseEnd = DateTime.fromISO(pausedUntil ?? "", { zone: now.zone });
  const values: Values = new Map([
    ["quiet", tick(quietHours !== null)],
    ["from", quietHours?.from ?? "22:00"],
    ["to", quietHours?.to ?? "08:00"],
    ["timeZone", now.zone.name],
    ["pause", pauseEnd > now ? String(pauseEnd.toISODate()) : ""],
    ["limit", String(maxPerWeek ?? "")],
  ]);
  for (const channel of channels) {
    values.set(channelField(channel), tick(preferences.channels[channel] !== false));
    for (const category of categories) {
      values.set(cellField(category, channel), tick(isChosen(preferences, category, channel)));
    }
  }
  return { shown: values, values, errors: new Set() };
}

/** Whether the form changes anything that could cost the person a receipt, or delay one. */
export function changesMoreThanMarketing({ shown, values }: Form, categories: Category[]): boolean {
  const cells = categories
    .filter(({ kind }) => kind === "marketing")
    .flatMap((category) => channels.map((channel) => cellField(category, channel)));
  const aboutMarketing = new Set(["pause", "limit", ...cells]);
  return [...values].some(([name, value]) => !aboutMarketing.has(name) && value !== shown.get(name));
}

export interface Submission {
  form: Form;
  patch: PreferencesPatch;
  timeZone: string | undefined;
}

/** Reads a posted form. `current` supplies the fields that the page did not have. */
export function readSubmission(
  posted: URLSearchParams,
  current: Form,
  categories: Category[],
  now: DateTime,
): Submission {
  const given = new Map(posted);
  const form: Form = { shown: new Map(current.shown), values: new Map(current.values), errors: new Set() };
  for (const name of current.values.keys()) {
    const shown = given.get(shownPrefix + name);
    if (shown === undefined) continue;
    form.shown.set(name, shown);
    form.values.set(name, given.get(name) ?? "");
  }
  if (given.has("resume")) form.values.set("pause", "");
  const value = (name: string): string => form.values.get(name) ?? "";
  const changed = (name: string): boolean => value(name) !== form.shown.get(name);
  const switches = (nameOf: (channel: Channel) => string): Partial<Record<Channel, boolean>> =>
    Object.fromEntries(
      channels
        .filter((channel) => changed(nameOf(channel)))
        .map((channel) => [channel, value(nameOf(channel)) === "on"]),
    );

  const cells = categories
    .filter(({ kind }) => kind !== "required")
    .map((category) => [category.key, switches((channel) => cellField(category, channel))] as const)
    .filter(([, chosen]) => Object.keys(chosen).length > 0);
  const patch: PreferencesPatch = { channels: switches(channelField), categories: Object.fromEntries(cells) };

  const timeZone = changed("timeZone") ? normalizeTimeZone(value("timeZone")) : undefined;
  if (changed("timeZone") && !timeZone) form.errors.add("timeZone");

  const { shape } = preferencesPatchSchema;
  if (changed("quiet") || (value("quiet") && (changed("from") || changed("to")))) {
    const hours = shape.quietHours.safeParse(
      value("quiet") ? { from: value("from"), to: value("to") } : null,
    );
    if (hours.success) patch.quietHours = hours.data;
    else form.errors.add("quiet");
  }
  if (changed("pause")) {
    const end = DateTime.fromFormat(value("pause"), "yyyy-MM-dd", { zone: timeZone ?? now.zone });
    if (value("pause") === "") patch.pausedUntil = null;
    else if (end > now) patch.pausedUntil = end.toJSDate().toISOString();
    else form.errors.add("pause");
  }
  if (changed("limit")) {
    const limit = shape.maxPerWeek.safeParse(value("limit") === "" ? null : Number(value("limit")));
    if (limit.success) patch.maxPerWeek = limit.data;
    else form.errors.add("limit");
  }
  return { form, patch, timeZone };
}

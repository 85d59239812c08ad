import type { Inputs } from "#app/_ui/api.ts";
import type { Campaign } from "../campaign.tsx";
import { partsOf } from "#server/audience/segments/parts.ts";

const paceFields = ["ratePerSecond", "burst", "spreadHours", "warmUp", "window", "autoPause"] as const;
export type Pace = Pick<Campaign, (typeof paceFields)[number]>;

const otherFields = [
  "name",
  "audience",
  "didNotOpen",
  "holdOutPercent",
  "template",
  "data",
  "channels",
  "abTest",
  "tracking",
  "schedule",
] as const;

/** What the editor holds: the API's own fields. A number whose box is empty is NaN, so the server asks for it. */
export interface Values extends Pace, Pick<Campaign, (typeof otherFields)[number]> {
  audience: ReturnType<typeof partsOf>;
}

export interface StepProps<Held = Values> {
  values: Held;
  set: (change: Partial<Held>) => void;
}

export const blankValues: Values = {
  name: "",
  audience: { include: [], exclude: [] },
  template: "",
  data: {},
  schedule: { type: "now" },
  autoPause: true,
};

function pick<Field extends keyof Campaign>(
  campaign: Campaign,
  fields: readonly Field[],
): Pick<Campaign, Field> {
  return Object.fromEntries(fields.map((field) => [field, campaign[field]])) as Pick<Campaign, Field>;
}

export function paceOf(campaign: Campaign): Pace {
  return pick(campaign, paceFields);
}

export function valuesOf(campaign: Campaign): Values {
  return { ...pick(campaign, otherFields), ...paceOf(campaign), audience: partsOf(campaign.audience) };
}

/** The API clears a field on `null`. */
export function toChange(values: Partial<Values>): Omit<Inputs["campaigns"]["update"], "id"> {
  const fields = Object.entries(values).map(([field, value]: [string, unknown]) => [
    field,
    Number.isNaN(value) ? "" : (value ?? null),
  ]);
  return Object.fromEntries(fields) as Omit<Inputs["campaigns"]["update"], "id">;
}

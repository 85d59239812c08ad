import type { Inputs, Outputs } from "#app/_ui/api.ts";
import { readNumber } from "#app/_ui/numbers.ts";
import type { Channel, Lane } from "#server/channels/registry.ts";
import type { Field } from "#server/channels/adapter/fields.ts";
import type { ProviderType, ProviderView } from "#server/providers/setup/providers.ts";
import type { Routing } from "#server/providers/setup/roles.ts";

export type SmsSettings = Outputs["settings"]["get"]["sms"];

/** The form as typed. */
export interface Values {
  key: string;
  config: Record<string, string>;
  /** The saved secrets to remove. */
  clear: Record<string, boolean>;
  ratePerSecond: number | null;
  dailyQuota: number | null;
  priority: number;
  weight: number;
  /** Empty for all. */
  lanes: Lane[];
  categories: string[];
  /** Asked for with the first SMS provider only. */
  sms: { dailyBudget: number; countries: string[]; everywhere: boolean };
}

function toText(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}

/** What is not a number stays as typed, for the server to name. */
function toNumber(text: string): number | string {
  const number = readNumber(text, { decimal: true }) ?? NaN;
  return Number.isNaN(number) ? text : number;
}

/** After every provider that it might compete with, so that one which nobody has tested takes no live messages. */
export function lastPriority(type: ProviderType, providers: ProviderView[]): number {
  const rivals = providers.filter(({ type: kind, channel, platform }) =>
    kind === "sandbox" ? false : platform ? platform === type.platform : channel === (type.channel ?? "sms"),
  );
  return Math.max(0, ...rivals.map(({ priority }) => priority + 1));
}

export function initialValues(
  type: ProviderType,
  key: string,
  provider?: ProviderView,
  priority = 0,
  sms?: SmsSettings,
): Values {
  const valueOf = (field: Field): string =>
    toText(provider?.config[field.name] ?? field.default ?? field.choices?.[0]);
  return {
    key,
    config: Object.fromEntries(type.fields.map((field) => [field.name, valueOf(field)])),
    clear: Object.fromEntries((provider?.secrets ?? []).map((name) => [name, false])),
    ratePerSecond: provider?.ratePerSecond ?? null,
    dailyQuota: provider?.dailyQuota ?? null,
    priority: provider?.priority ?? priority,
    weight: provider?.weight ?? 1,
    lanes: provider?.lanes ?? [],
    categories: provider?.categories ?? [],
    sms: { dailyBudget: sms?.dailyBudget ?? 0, countries: sms?.countries ?? [], everywhere: false },
  };
}

function limitsIn({ lanes, categories }: Values): Pick<Routing, "lanes" | "categories"> {
  return { lanes: lanes.length > 0 ? lanes : null, categories: categories.length > 0 ? categories : null };
}

export function toInput(type: ProviderType, values: Values): Inputs["providers"]["put"] {
  const config = type.fields.map(({ name, kind, default: usual }): [string, unknown] => {
    const text = values.config[name] ?? "";
    // An emptied number must not quietly become its default.
    if (kind === "number" && usual !== undefined) return [name, toNumber(text)];
    if (text.trim() === "") return [name, values.clear[name] ? null : undefined];
    return [name, kind === "number" ? toNumber(text) : text];
  });
  return {
    key: values.key.trim(),
    type: type.type,
    config: Object.fromEntries(config),
    ratePerSecond: values.ratePerSecond ?? undefined,
    dailyQuota: values.dailyQuota ?? undefined,
    priority: values.priority,
    weight: values.weight,
    ...limitsIn(values),
  };
}

/** The form as it is merged with a colleague's save. The secrets, which nobody can see, count as one field. */
export interface Merging extends Omit<Values, "sms"> {
  secrets: string;
}

const typedSecrets = "The ones that you typed";

export function mergingOf(type: ProviderType, provider: ProviderView): Merging {
  const { sms: _sms, ...values } = initialValues(type, provider.key, provider);
  return { ...values, secrets: `The ones that are saved (${provider.secretsStamp.slice(0, 6)})` };
}

export function toMerging(type: ProviderType, { sms: _sms, ...values }: Values, opened: string): Merging {
  const isTyped = type.fields.some(
    ({ name, secret }) => secret && (values.config[name] || values.clear[name]),
  );
  return { ...values, secrets: isTyped ? typedSecrets : opened };
}

export function fromMerging(type: ProviderType, { secrets, ...values }: Merging): Omit<Values, "sms"> {
  if (secrets === typedSecrets) return values;
  const blanks = type.fields.filter(({ secret }) => secret).map(({ name }) => [name, ""] as const);
  return { ...values, clear: {}, config: { ...values.config, ...Object.fromEntries(blanks) } };
}

/** Undefined while a number is mistyped. */
export function toRouting(type: ProviderType, values: Values): Routing | undefined {
  const { key, priority = 0, weight = 1 } = toInput(type, values);
  if (!Number.isInteger(priority) || !Number.isInteger(weight) || weight < 1) return undefined;
  const channel = type.channel ?? (values.config.channel as Channel);
  const platform = channel === "push" ? type.platform : null;
  return { key, channel, platform, priority, weight, ...limitsIn(values) };
}

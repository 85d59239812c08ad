import { z } from "zod";
import { invalidField } from "#server/platform/base/errors.ts";
import { parseInput } from "#server/platform/base/validation.ts";
import type { Adapter } from "./adapter.ts";
import { fieldsOf } from "./fields.ts";

export type ProviderConfig = Record<string, unknown>;

/**
 * Checks a config. A secret that it leaves out is kept from `stored` (and `null` clears it), but only while
 * it goes to the same place: otherwise whoever may edit a provider could have its key sent to their own server.
 */
export function parseConfig(
  adapter: Adapter,
  given: ProviderConfig,
  stored?: ProviderConfig,
): ProviderConfig {
  const fields = fieldsOf(adapter);
  const config = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  const omitted = fields.filter(({ name, secret }) => secret && given[name] === undefined && stored?.[name]);
  const moved = fields.filter(
    ({ name, bindsSecrets }) =>
      bindsSecrets && adapter.configSchema.shape[name]?.safeParse(config[name]).data !== stored?.[name],
  );
  const discarded = new Map<string, string>();
  for (const { name, section, alsoBoundBy } of omitted) {
    const cause = moved.find((other) => other.section === section || alsoBoundBy?.includes(other.name));
    if (cause) discarded.set(name, cause.name);
    else config[name] = stored?.[name];
  }
  const issues = discarded.size > 0 ? (adapter.configSchema.safeParse(config).error?.issues ?? []) : [];
  for (const [name, cause] of discarded) {
    const vital = omitted.some((one) => one.name === name && one.vital);
    if (vital || issues.some(({ path }) => path[0] === name))
      throw invalidField(`config.${name}`, `Give it again, since ${cause} has changed.`);
  }
  return parseInput(z.object({ config: adapter.configSchema }), { config }).config as ProviderConfig;
}

/** What today's checks find wrong with a config that was saved under earlier ones. It is still used as it is. */
export function configProblems(adapter: Adapter, stored: ProviderConfig): string[] {
  return (adapter.configSchema.safeParse(stored).error?.issues ?? []).map(({ path, message }) => {
    const label = fieldsOf(adapter).find(({ name }) => name === path[0])?.label;
    return label ? `${label}: ${message}` : message;
  });
}

/** A config as people may see it: no secrets, only the names of those that are set. */
export function withoutSecrets(
  adapter: Adapter,
  config: ProviderConfig,
): { config: ProviderConfig; secrets: string[] } {
  const set = fieldsOf(adapter).filter(({ name }) => config[name] !== undefined);
  return {
    config: Object.fromEntries(set.filter(({ secret }) => !secret).map(({ name }) => [name, config[name]])),
    secrets: set.filter(({ secret }) => secret).map(({ name }) => name),
  };
}

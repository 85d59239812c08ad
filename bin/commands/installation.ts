import { BelfryError } from "#server/platform/base/errors.ts";
import type { Installation } from "#bin/templates/installation.ts";
import type { Lifetime } from "../runtime/lifetime.ts";
import { openAsOperator } from "../runtime/open.ts";

export interface Target {
  url?: string;
}

export const urlOption = [
  "--url <url>",
  "a running Belfry to use, with the key in BELFRY_API_KEY, instead of the database",
] as const;

export async function openInstallation({ url }: Target, lifetime: Lifetime): Promise<Installation> {
  const { localInstallation, remoteInstallation } = await import("#bin/templates/installation.ts");
  if (!url) return localInstallation(await openAsOperator(lifetime));
  const apiKey = process.env.BELFRY_API_KEY;
  if (!apiKey) throw new BelfryError("unauthorized", "With --url, put an API key in BELFRY_API_KEY.");
  return remoteInstallation(url, apiKey);
}

import { stringify } from "csv-stringify/sync";
import type { DeliveryState } from "#server/ledger/deliveries/states.ts";
import { type Belfry, until } from "./belfry.ts";

export interface CampaignStatus {
  state: string;
  audienceSize: number;
  counts: Record<DeliveryState, number>;
}

/** Well below the limit on one file's size. */
const rowsPerImport = 250_000;

export async function importPeople(
  belfry: Belfry,
  list: string,
  people: Record<string, string>[],
): Promise<void> {
  for (let first = 0; first < people.length; first += rowsPerImport) {
    const csv = stringify(people.slice(first, first + rowsPerImport), { header: true });
    const { id } = await belfry.api<{ id: string }>("POST", `/imports?list=${list}`, csv, {
      "content-type": "text/csv",
    });
    const result = await until("the import has ended", async () => {
      const progress = await belfry.api<{ state: string; rejected: number }>("GET", `/imports/${id}`);
      return progress.state !== "running" && progress;
    });
    if (result.state !== "done" || result.rejected > 0)
      throw new Error(`The import failed: ${JSON.stringify(result)}`);
  }
}

/** Makes a draft, and returns its path in the API. */
export async function draftCampaign(
  belfry: Belfry,
  template: string,
  list: string,
  more: object = {},
): Promise<string> {
  const body = { name: `${template} to ${list}`, template, audience: { list }, ...more };
  return `/campaigns/${(await belfry.api<{ id: string }>("POST", "/campaigns", body)).id}`;
}

export function campaignFinished(belfry: Belfry, path: string, timeoutMs?: number): Promise<CampaignStatus> {
  const finished = async (): Promise<CampaignStatus | false> => {
    const status = await belfry.api<CampaignStatus>("GET", path);
    return status.state === "finished" && status;
  };
  return until("the campaign has finished", finished, { timeoutMs });
}

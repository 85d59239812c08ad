// What follows each timing. A second copy may come after the last first one, so the sink is asked only once Belfry has finished.
import { until } from "#e2e/belfry.ts";
import { isIdle } from "#e2e/ledger.ts";
import { campaignFinished } from "#e2e/workspace.ts";
import type { Lane } from "#server/channels/registry.ts";
import type { MiddleCheck } from "./sink/sink.ts";
import type { Sending } from "./workspace.ts";

export interface Expected {
  group: string;
  size: number;
  /** The default suits the templates "news" and "receipt". */
  isRight?: MiddleCheck;
}

async function confirmArrivals({ sink }: Sending, { group, size, isRight }: Expected): Promise<number[]> {
  const arrivals = await sink.check(group, isRight);
  const count = await sink.count(group);
  if (count !== size || arrivals.length !== size)
    throw new Error(`${count} of the group "${group}" got a message, where the first ${size} should have.`);
  return arrivals;
}

/** Throws unless each has had one right message. Gives their times of arrival. Other lanes than `lane` may stay busy. */
export async function confirmSends(sending: Sending, expected: Expected, lane?: Lane): Promise<number[]> {
  await until("all work is done", () => isIdle(sending.belfry, lane));
  return confirmArrivals(sending, expected);
}

/** Likewise, and the campaign must count them all as in this state. */
export async function confirmCampaign(
  sending: Sending,
  path: string,
  expected: Expected,
  state: "sent" | "delivered" = "sent",
): Promise<number[]> {
  const { counts } = await campaignFinished(sending.belfry, path);
  if (counts[state] !== expected.size) throw new Error(`Not all are ${state}: ${JSON.stringify(counts)}.`);
  return confirmArrivals(sending, expected);
}

/** Ends a campaign that was only load, and throws if any of its messages came twice or wrong. */
export async function confirmLoad({ belfry, sink }: Sending, path: string, group: string): Promise<void> {
  // It is refused if the campaign has just finished, which does as well.
  await belfry.request("POST", `${path}/cancel`);
  await until("all work is done", () => isIdle(belfry));
  await sink.check(group);
}

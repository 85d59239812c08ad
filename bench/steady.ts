import { setTimeout as sleep } from "node:timers/promises";
import type { Lane } from "#server/channels/messages/lanes.ts";
import { confirmSends } from "./confirm.ts";
import { preciseNow } from "./measure.ts";
import type { Sending } from "./workspace.ts";

export interface Steady {
  lane: Lane;
  group: string;
  count: number;
  perSecond: number;
  /** The default is email. */
  channel?: string;
}

/** Keeps to its timetable however slowly Belfry answers. Returns each wait, from request sent to provider called. */
export async function sendSteadily(
  sending: Sending,
  { lane, group, count, perSecond, channel = "email" }: Steady,
): Promise<number[]> {
  const { belfry, sink } = sending;
  await sink.expect(group);
  const sentAt = await Promise.all(
    Array.from({ length: count }, async (_, index) => {
      await sleep((index * 1000) / perSecond);
      const at = preciseNow();
      await belfry.api("POST", "/notifications", {
        template: "receipt",
        to: `${group}${index}`,
        lane,
        channels: [channel],
      });
      return at;
    }),
  );
  await sink.waitFor(group, count);
  const arrivals = await confirmSends(sending, { group, size: count }, lane);
  return sentAt.map((at, index) => (arrivals[index] ?? Number.NaN) - at);
}

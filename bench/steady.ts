import { setTimeout as sleep } from "node:timers/promises";
import { confirmSends } from "./confirm.ts";
import { preciseNow } from "./measure.ts";
import { addressOf, phoneOf } from "./message.ts";
import type { Figure } from "./row.ts";
import type { Sending } from "./workspace.ts";

export interface Steady {
  /** The critical lane gets codes, and the standard one receipts. */
  lane: "critical" | "standard";
  group: string;
  count: number;
  perSecond: number;
  /** The default is email. */
  channel?: string;
}

/**
 * Keeps to its timetable however slowly Belfry answers. Each send brings its person's details, as at a sign-up.
 * Returns each wait, from request sent to provider called.
 */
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
      const name = `${group}${index}`;
      await belfry.api("POST", "/notifications", {
        template: lane === "critical" ? "code" : "receipt",
        to: {
          id: name,
          name,
          ...(channel === "email" ? { email: addressOf(group, index) } : { phone: phoneOf(index) }),
        },
        data: { code: String(100_000 + index) },
        channels: [channel],
      });
      return at;
    }),
  );
  await sink.waitFor(group, count);
  const arrivals = await confirmSends(sending, { group, size: count }, lane);
  return sentAt.map((at, index) => (arrivals[index] ?? Number.NaN) - at);
}

export function wait(label: string, value: number | undefined, targets?: Figure["targets"]): Figure {
  return { label, value: value ?? Number.NaN, unit: "ms", targets };
}

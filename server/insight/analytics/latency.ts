import { z } from "zod";

export interface LatencyBin {
  latencyBin: number;
  count: number;
}

/** Null where nothing was sent. */
export const percentilesSchema = z.object({ p50: z.number().nullable(), p99: z.number().nullable() });

/** Bin n starts at 1.08^n - 1 ms, as `belfry.latency_bin` has it. Its middle is within 4% of all it holds. */
function middleOf(bin: number): number {
  return Math.round(1.08 ** (bin + 0.5) - 1);
}

/** Picks one histogram out of a tally's measures. */
export function binsOf(measures: Record<string, number>, until: "sent" | "delivered"): LatencyBin[] {
  const prefix = `to_${until}:`;
  return Object.entries(measures)
    .filter(([measure]) => measure.startsWith(prefix))
    .map(([measure, count]) => ({ latencyBin: Number(measure.slice(prefix.length)), count }));
}

export function percentiles(bins: LatencyBin[]): z.output<typeof percentilesSchema> {
  const sorted = bins.filter(({ count }) => count > 0).toSorted((a, b) => a.latencyBin - b.latencyBin);
  const total = sorted.reduce((sum, { count }) => sum + count, 0);
  function at(percent: number): number | null {
    let seen = 0;
    const bin = sorted.find(({ count }) => (seen += count) * 100 >= total * percent);
    return bin ? middleOf(bin.latencyBin) : null;
  }
  return { p50: at(50), p99: at(99) };
}

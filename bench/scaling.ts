import type { Figure } from "./row.ts";
import { type Targets, targets } from "./targets.ts";

/** A line of its own for a figure's peak memory, where that could be measured. */
export function memoryOf({ usage }: Figure, wanted: Targets = targets.campaignMb): Figure[] {
  return usage ? [{ label: "  its peak memory", value: usage.peakMb, unit: "MB", targets: wanted }] : [];
}

/** Compares two rates or two durations, of which `large` had ten times the input. */
export function growth(small: Figure, large: Figure): Figure[] {
  const value = large.unit === "/s" ? (10 * small.value) / large.value : large.value / small.value;
  const time: Figure = {
    label: "  its time, against a tenth of the input",
    value,
    unit: "×",
    targets: targets.timesAsLong,
  };
  if (!small.usage || !large.usage) return [time];
  const more = 100 * (large.usage.peakMb / small.usage.peakMb - 1);
  return [
    time,
    { label: "  its extra memory, likewise", value: more, unit: "%", targets: targets.moreMemoryPercent },
  ];
}

import type { Belfry } from "#e2e/belfry.ts";
import type { Bench, Figure } from "./row.ts";
import { targets } from "./targets.ts";
import { watchUsage } from "./usage.ts";

/** Milliseconds since the epoch, with fractions, comparable between processes. */
export function preciseNow(): number {
  return performance.timeOrigin + performance.now();
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? Number.NaN;
}

/** Gives each figure from its median run, but memory from the run that took the most. */
export function middleOf(runs: Figure[][]): Figure[] {
  return (runs[0] ?? []).map(({ unit }, place) => {
    const figures = runs.flatMap((run) => run[place] ?? []).toSorted((a, b) => a.value - b.value);
    const chosen = figures.at(unit === "MB" ? -1 : figures.length >> 1) as Figure;
    const peakMb = Math.max(...figures.map(({ usage }) => usage?.peakMb ?? 0));
    return { ...chosen, usage: chosen.usage && { ...chosen.usage, peakMb } };
  });
}

/** For a row that is planned `once`, and so makes its own runs. */
export async function medians({ runs }: Bench, measure: () => Promise<Figure | Figure[]>): Promise<Figure[]> {
  const results: Figure[][] = [];
  while (results.length < runs) results.push([await measure()].flat());
  return middleOf(results);
}

export async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const startedAt = preciseNow();
  await work();
  return preciseNow() - startedAt;
}

/** How many of its `items` the work does a second, and what each costs. */
export async function rateOf(
  belfry: Belfry,
  items: number,
  work: () => Promise<unknown>,
): Promise<Omit<Figure, "label">> {
  const usageFor = watchUsage(belfry);
  const value = (items * 1000) / (await millisecondsOf(work));
  return { value, unit: "/s", usage: usageFor(items) };
}

/** The 95th percentile of so many look-ups, one after another. */
export async function p95Of(
  belfry: Belfry,
  label: string,
  times: number,
  call: (index: number) => Promise<unknown>,
): Promise<Figure> {
  const usageFor = watchUsage(belfry);
  const durations: number[] = [];
  while (durations.length < times) durations.push(await millisecondsOf(() => call(durations.length)));
  const value = percentile(durations, 0.95);
  return { label: `${label}, p95`, value, unit: "ms", targets: targets.pageMs, usage: usageFor(times) };
}

export function p95s(
  bench: Bench,
  belfry: Belfry,
  label: string,
  call: () => Promise<unknown>,
): Promise<Figure[]> {
  return medians(bench, () => p95Of(belfry, label, bench.quick ? 5 : 20, call));
}

export interface Proportion {
  hits: number;
  trials: number;
}

const z95 = 1.959964;

/** The normal quantile for 95%, shared among all pairs of two, three or four variants (Bonferroni). */
const zByVariants: Record<number, number> = { 2: z95, 3: 2.39398, 4: 2.638257 };

export function rateOf({ hits, trials }: Proportion): number {
  return trials === 0 ? 0 : Math.min(1, hits / trials);
}

/** Wilson's interval, which stays honest for small samples and for rates near zero. */
export function confidenceInterval(sample: Proportion, z = z95): { low: number; high: number } {
  const { trials } = sample;
  if (trials === 0) return { low: 0, high: 1 };
  const rate = rateOf(sample);
  const centre = rate + z ** 2 / (2 * trials);
  const spread = z * Math.sqrt((rate * (1 - rate)) / trials + z ** 2 / (4 * trials ** 2));
  const scale = 1 + z ** 2 / trials;
  // Rounding would otherwise leave an end just off 0 or 1.
  return {
    low: rate === 0 ? 0 : (centre - spread) / scale,
    high: rate === 1 ? 1 : (centre + spread) / scale,
  };
}

/** Newcombe's interval for the difference of two rates lies wholly above zero. */
function beats(first: Proportion, second: Proportion, z: number): boolean {
  if (first.trials === 0 || second.trials === 0) return false;
  const margin = Math.hypot(
    rateOf(first) - confidenceInterval(first, z).low,
    confidenceInterval(second, z).high - rateOf(second),
  );
  return rateOf(first) - rateOf(second) > margin;
}

/** The variant with the best rate (the first, in a tie), and whether it beats every other beyond chance. */
export function leaderOf(samples: Proportion[]): { index: number; clear: boolean } {
  // One that reached nobody has no rate, and so ties with none.
  const scoreOf = (sample: Proportion): number => (sample.trials === 0 ? -1 : rateOf(sample));
  const best = samples.reduce((leader, other) => (scoreOf(other) > scoreOf(leader) ? other : leader));
  const z = zByVariants[samples.length] ?? z95;
  return {
    index: samples.indexOf(best),
    clear: samples.every((other) => other === best || beats(best, other, z)),
  };
}

/** The limits on a producer at one moment. Both are infinite for a campaign that goes flat out. */
export interface Pace {
  rate: number;
  burst: number;
}

export interface Drip {
  ratePerSecond?: number;
  burst?: number;
  warmUp?: { startPerHour: number; doublingHours: number };
}

export interface Bucket {
  tokens: number;
  refilledAt: Date;
}

/** The producer wakes about this often, so that a drip is smooth without costing a commit for each person. */
const tickSeconds = 0.1;
/** Absorbs the rounding of a refill that should come to a whole token. */
const epsilon = 1e-9;

/**
 * A rate that doubles steadily is a straight line in the number already sent. So a warm-up needs no clock of
 * its own, and a pause or a closed window cannot make it jump.
 */
function warmUpRate({ warmUp }: Drip, produced: number): number {
  if (!warmUp) return Infinity;
  return (warmUp.startPerHour + (produced * Math.LN2) / warmUp.doublingHours) / 3600;
}

export function paceOf(drip: Drip, produced: number): Pace {
  const rate = Math.min(drip.ratePerSecond ?? Infinity, warmUpRate(drip, produced));
  return { rate, burst: Number.isFinite(rate) ? (drip.burst ?? Math.ceil(rate)) : Infinity };
}

/** Leaves room in the bucket, so that waking a little late loses no tokens. */
function tokensPerTick({ rate, burst }: Pace): number {
  return Math.max(1, Math.floor(Math.min(rate * tickSeconds, burst / 2)));
}

/** A burst that the author asked for goes at once. Otherwise the drip is even from its first second. */
export function firstTokens(drip: Drip): number {
  const pace = paceOf(drip, 0);
  return Number.isFinite(pace.rate) ? (drip.burst ?? tokensPerTick(pace)) : 0;
}

export function tokensAt(bucket: Bucket, pace: Pace, now: Date): number {
  if (!Number.isFinite(pace.rate)) return Infinity;
  const seconds = Math.max(0, now.getTime() - bucket.refilledAt.getTime()) / 1000;
  return Math.min(pace.burst, bucket.tokens + seconds * pace.rate);
}

export function wholeTokens(tokens: number): number {
  return Math.floor(tokens + epsilon);
}

export function spend(bucket: Bucket, pace: Pace, now: Date, count: number): Bucket {
  const left = tokensAt(bucket, pace, now) - count;
  return {
    tokens: Number.isFinite(left) ? left : 0,
    // Another host's clock may be ahead, and time that was paid out once must not be paid again.
    refilledAt: now > bucket.refilledAt ? now : bucket.refilledAt,
  };
}

/** When the bucket next holds enough to be worth waking for, with `remaining` people still to go. */
export function refilledBy(bucket: Bucket, pace: Pace, remaining: number): number {
  if (!Number.isFinite(pace.rate)) return 0;
  const missing = Math.max(0, Math.min(tokensPerTick(pace), remaining) - bucket.tokens);
  return bucket.refilledAt.getTime() + Math.ceil((missing / pace.rate) * 1000);
}

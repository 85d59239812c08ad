import { dayMs } from "#server/platform/time/durations.ts";
import { type Lane, lanes } from "#server/channels/registry.ts";

// A provider's rate limit, as pure functions over state that all workers share. Times are milliseconds.

interface Bucket {
  tokens: number;
  at: number;
}

export interface Limiter {
  shared?: Bucket;
  /** The critical lane's alone, so that it has something even when the shared bucket is in debt. */
  reserve?: Bucket;
  /** After a throttling answer: a lower rate, for `lane` and those below it, that recovers with time. */
  slowed?: { lane: Lane; perSecond: number; since: number; bucket: Bucket };
  /** "Wait as told". */
  blockedUntil?: Partial<Record<Lane, number>>;
  /** Messages sent in this UTC day. */
  today?: { day: number; used: number };
  /** What was accepted in this second and the one before, to know what rate was too fast. */
  recent?: { second: number; count: number; previous: number };
}

export interface Limits {
  /** Undefined: no limit. */
  perSecond: number | undefined;
  dailyQuota: number | null;
}

export interface Allowance {
  /** How much may go now. A last message that costs more than what is left may still go. */
  units: number;
  /** How many more messages today's quota allows. */
  messages: number;
  /** When it is worth asking again. */
  nextAt: number;
}

type Drawable = Omit<Allowance, "messages">;

const reserveShare = 0.1;
const quotaShares: Record<Lane, number> = { critical: 1, standard: 0.95, promotional: 0.9 };
const doublingMs = 10_000;
const slowedForMs = 120_000;

/** Promotional pays more for each unit, which keeps it short of the reserve. */
function priceOf(lane: Lane): number {
  return lane === "promotional" ? 1 / (1 - reserveShare) : 1;
}

/** A lane may draw only above its floor. While a higher lane has work, the level never reaches a lower one's. */
function floorOf(lane: Lane, rate: number): number {
  return lanes.indexOf(lane) * Math.max(0.5, rate * 0.05);
}

/** Small, since a provider counts bursts against us too. */
function capacityOf(rate: number): number {
  return floorOf("promotional", rate) + Math.max(1.25, rate * 0.15);
}

function levelOf(bucket: Bucket | undefined, rate: number, capacity: number, now: number): number {
  return bucket ? Math.min(capacity, bucket.tokens + (Math.max(0, now - bucket.at) * rate) / 1000) : capacity;
}

function reserveLevel(limiter: Limiter, rate: number, now: number): number {
  return levelOf(limiter.reserve, rate * reserveShare, Math.max(1, rate * reserveShare), now);
}

function drawable(bucket: Bucket | undefined, rate: number, lane: Lane, now: number): Drawable {
  const spare = (levelOf(bucket, rate, capacityOf(rate), now) - floorOf(lane, rate)) / priceOf(lane);
  // Waiting for a twentieth of a second's worth makes batches, where waiting for one would make trickles.
  const worthwhile = lane === "critical" ? 1 : Math.max(1, rate * 0.05);
  const waitMs = (Math.max(0, worthwhile - spare) * priceOf(lane) * 1000) / rate;
  return { units: Math.max(0, Math.floor(spare + 1e-9)), nextAt: now + Math.ceil(waitMs) };
}

function drawn(bucket: Bucket | undefined, rate: number, tokens: number, now: number): Bucket {
  const level = levelOf(bucket, rate, capacityOf(rate), now);
  return { tokens: level - tokens, at: Math.max(now, bucket?.at ?? 0) };
}

/** The lowered rate that holds for this lane now, if any. */
export function slowedRate({ slowed }: Limiter, lane: Lane, now: number): number | undefined {
  if (!slowed || lanes.indexOf(lane) < lanes.indexOf(slowed.lane) || now - slowed.since > slowedForMs)
    return undefined;
  return slowed.perSecond * 2 ** (Math.max(0, now - slowed.since) / doublingMs);
}

export function usedToday({ today }: Limiter, now: number): number {
  return today?.day === Math.floor(now / dayMs) ? today.used : 0;
}

/** What a lane gets of the limits in the long run, if no other lane has work. Infinite where there is no limit. */
export function sustainable(
  { perSecond, dailyQuota }: Limits,
  lane: Lane,
): { perSecond: number; perDay: number } {
  return {
    perSecond: (perSecond ?? Infinity) / priceOf(lane),
    perDay: Math.ceil((dailyQuota ?? Infinity) * quotaShares[lane]),
  };
}

export function allowance(limiter: Limiter, limits: Limits, lane: Lane, now: number): Allowance {
  const { perSecond } = limits;
  const messages = sustainable(limits, lane).perDay - usedToday(limiter, now);
  if (messages <= 0) return { units: 0, messages: 0, nextAt: (Math.floor(now / dayMs) + 1) * dayMs };
  const blockedUntil = limiter.blockedUntil?.[lane] ?? 0;
  if (blockedUntil > now) return { units: 0, messages, nextAt: blockedUntil };

  let { units, nextAt } =
    perSecond === undefined
      ? { units: Infinity, nextAt: now }
      : drawable(limiter.shared, perSecond, lane, now);
  if (lane === "critical" && perSecond !== undefined) {
    const level = reserveLevel(limiter, perSecond, now);
    units = Math.max(units, Math.floor(level + 1e-9));
    nextAt = Math.min(nextAt, now + Math.ceil((Math.max(0, 1 - level) * 1000) / (perSecond * reserveShare)));
  }
  const slower = slowedRate(limiter, lane, now);
  if (slower === undefined) return { units, messages, nextAt };
  const slowed = drawable(limiter.slowed?.bucket, slower, lane, now);
  return { units: Math.min(units, slowed.units), messages, nextAt: Math.max(nextAt, slowed.nextAt) };
}

/** Returns the same object when there is nothing to count, so that an unlimited provider costs no write. */
export function spend(
  limiter: Limiter,
  { perSecond, dailyQuota }: Limits,
  lane: Lane,
  spent: { units: number; messages: number },
  now: number,
): Limiter {
  const tokens = spent.units * priceOf(lane);
  const slower = slowedRate(limiter, lane, now);
  const changes: Limiter = {};
  if (perSecond !== undefined) changes.shared = drawn(limiter.shared, perSecond, tokens, now);
  if (perSecond !== undefined && lane === "critical") {
    changes.reserve = { tokens: Math.max(0, reserveLevel(limiter, perSecond, now) - tokens), at: now };
  }
  if (slower !== undefined && limiter.slowed) {
    changes.slowed = { ...limiter.slowed, bucket: drawn(limiter.slowed.bucket, slower, tokens, now) };
  }
  if (dailyQuota !== null) {
    changes.today = { day: Math.floor(now / dayMs), used: usedToday(limiter, now) + spent.messages };
  }
  return Object.keys(changes).length === 0 ? limiter : { ...limiter, ...changes };
}

/** Gives back to today's quota the messages that the provider certainly did not take. */
export function refund(limiter: Limiter, messages: number): Limiter {
  const { today } = limiter;
  return today ? { ...limiter, today: { ...today, used: Math.max(0, today.used - messages) } } : limiter;
}

function recentAt({ recent }: Limiter, now: number): NonNullable<Limiter["recent"]> {
  const second = Math.floor(now / 1000);
  if (recent && recent.second >= second) return recent;
  return { second, count: 0, previous: recent?.second === second - 1 ? recent.count : 0 };
}

export function noteAccepted(limiter: Limiter, units: number, now: number): Limiter {
  const recent = recentAt(limiter, now);
  return { ...limiter, recent: { ...recent, count: recent.count + units } };
}

/**
 * The provider said "too fast" to a call of `lane`. That lane and those below it wait, and go on at half the
 * rate. The lanes above are left alone, and the critical lane is never slowed: it only waits as told.
 */
export function throttle(limiter: Limiter, limits: Limits, lane: Lane, waitMs: number, now: number): Limiter {
  const blockedUntil = { ...limiter.blockedUntil };
  for (const lower of lanes.slice(lanes.indexOf(lane))) {
    blockedUntil[lower] = Math.max(blockedUntil[lower] ?? 0, now + waitMs);
  }
  const { count, previous } = recentAt(limiter, now);
  const current = slowedRate(limiter, "promotional", now) ?? Infinity;
  const tooFast = Math.min(current, limits.perSecond ?? Math.max(20, count, previous));
  // The answers to calls that were already on their way are the same news, not more of it.
  const sameNews = limiter.slowed !== undefined && now < limiter.slowed.since;
  const since = Math.max(now + waitMs, limiter.slowed?.since ?? 0);
  const slowest = Math.min(1, (limits.perSecond ?? 2) / 2);
  const onlyPromotional = lane === "promotional" && slowedRate(limiter, "standard", now) === undefined;
  const slowed: Limiter["slowed"] = {
    lane: onlyPromotional ? "promotional" : "standard",
    perSecond: Math.max(slowest, sameNews ? current : tooFast / 2),
    since,
    bucket: { tokens: capacityOf(1), at: since },
  };
  return { ...limiter, blockedUntil, slowed };
}

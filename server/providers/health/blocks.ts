import { dayMs, minuteMs } from "#server/platform/time/durations.ts";
import type { Lane } from "#server/channels/registry.ts";
import type { LateRefusal } from "#server/channels/adapter/adapter.ts";
import { countryOf } from "#server/channels/sms/countries.ts";

// A provider may accept every call, and report only later that it will not deliver for our sender or account. The
// breaker cannot see that, since an accepted call closes it. A block is opened and lifted by reports alone.
// These are pure functions over state that all workers share. Times are milliseconds.

/** A country's code, or `everywhere`. */
type Area = string;
const everywhere: Area = "everywhere";

export interface Block {
  /** Unset while too few recipients have been refused to tell. */
  openedAt?: number;
  certain: boolean;
  /** The first few different recipients who were refused. */
  recipients: number[];
  /** When the earliest and the latest of the refused messages were sent. */
  firstSentAt: number;
  lastSentAt: number;
  /** The latest refusal: when it was reported, the provider's words, and what to do. */
  at: number;
  detail: string;
  advice: string;
  /** When one message may next be risked on the provider. */
  probeAt: number;
  /** When the first message was let through that has drawn no refusal. */
  probedAt?: number;
}

export interface Blocks {
  byArea: Record<Area, Block>;
  /** When the message that lifted an area's block was sent. A refusal of an earlier one is old news. */
  liftedAt: Record<Area, number>;
}

/** What a provider reported of one message: a refusal, or without one that it was delivered. */
export interface Verdict {
  sentAt: number;
  recipientId: number;
  country: string | undefined;
  refusal?: LateRefusal & { detail: string };
}

const outageRecipients = 5;
/** A refusal of the sender comes at once. A failure that took longer is the carrier's or the phone's. */
const refusedWithinMs = 10 * minuteMs;
/** A code that has a working provider to go to is seldom risked on a blocked one. */
const sparedProbeDelayMs = 30_000;

/** A refused message may be charged for, and registering a sender takes days. */
function probeGapMs(openForMs: number): number {
  return Math.ceil(Math.min(15 * minuteMs, 15_000 + openForMs / 10));
}

export function countryOfAddress(address: string): string | undefined {
  return address.startsWith("+") ? countryOf(address) : undefined;
}

/** Some carriers never confirm a delivery, so a probe that is not refused in time lifts a block too. */
function standing(blocks: Blocks | undefined, now: number): [Area, Block][] {
  return Object.entries(blocks?.byArea ?? {}).filter(([, { openedAt, probedAt = now, at }]) =>
    openedAt === undefined ? now - at < dayMs : now - probedAt < refusedWithinMs,
  );
}

function refused(before: Block | undefined, verdict: Required<Verdict>, now: number): Block {
  const { sentAt, recipientId, refusal } = verdict;
  const recipients = [...new Set([...(before?.recipients ?? []), recipientId])].slice(0, outageRecipients);
  const certain = refusal.certain ?? before?.certain ?? false;
  const openedAt = before?.openedAt ?? (certain || recipients.length === outageRecipients ? now : undefined);
  // Words that name the cause are worth more than later ones that do not.
  const { detail, advice } = before?.certain && !refusal.certain ? before : refusal;
  return {
    openedAt,
    certain,
    recipients,
    firstSentAt: Math.min(before?.firstSentAt ?? sentAt, sentAt),
    lastSentAt: Math.max(before?.lastSentAt ?? sentAt, sentAt),
    at: now,
    detail,
    advice,
    probeAt: now + probeGapMs(now - (openedAt ?? now)),
  };
}

function isDisproved({ certain, firstSentAt, lastSentAt }: Block, deliveredSentAt: number): boolean {
  return certain ? deliveredSentAt > lastSentAt : deliveredSentAt >= firstSentAt;
}

/** Takes in a provider's reports, which may repeat and come in any order. Returns `before` if they change nothing. */
export function observeVerdicts(
  before: Blocks | undefined,
  verdicts: Verdict[],
  now: number,
): Blocks | undefined {
  const byArea = new Map(standing(before, now));
  const liftedAt = { ...before?.liftedAt };
  let changed = byArea.size !== Object.keys(before?.byArea ?? {}).length;
  for (const { refusal, ...verdict } of verdicts) {
    if (!refusal || (!refusal.certain && now - verdict.sentAt > refusedWithinMs)) continue;
    const area = refusal.scope === "country" ? verdict.country : everywhere;
    if (area === undefined || verdict.sentAt < (liftedAt[area] ?? 0)) continue;
    byArea.set(area, refused(byArea.get(area), { ...verdict, refusal }, now));
    changed = true;
  }
  for (const { sentAt, country = everywhere } of verdicts.filter(({ refusal }) => !refusal)) {
    for (const area of [everywhere, country]) {
      const block = byArea.get(area);
      if (!block || !isDisproved(block, sentAt)) continue;
      byArea.delete(area);
      liftedAt[area] = sentAt;
      changed = true;
    }
  }
  return changed ? { byArea: Object.fromEntries(byArea), liftedAt } : before;
}

export interface OpenBlock extends Block {
  openedAt: number;
  area: Area;
}

/** The oldest first. */
export function openBlocks(blocks: Blocks | undefined, now: number): OpenBlock[] {
  return standing(blocks, now)
    .flatMap(([area, { openedAt, ...block }]) =>
      openedAt === undefined ? [] : [{ area, openedAt, ...block }],
    )
    .toSorted((a, b) => a.openedAt - b.openedAt);
}

/** The country whose numbers it concerns, unless it concerns everyone. */
export function blockedCountry({ area }: OpenBlock): string | undefined {
  return area === everywhere ? undefined : area;
}

export function blockOn(blocks: Blocks | undefined, address: string, now: number): OpenBlock | undefined {
  if (!blocks) return undefined;
  return openBlocks(blocks, now).find(
    ({ area }) => area === everywhere || area === countryOfAddress(address),
  );
}

/**
 * Whether a message that no other provider takes waits for the block to lift. A code never does, since it would be of
 * no use later. Nor does a receipt while the cause may be a campaign's words.
 */
export function holds({ certain, recipients }: Block, lane: Lane): boolean {
  return (
    recipients.length === outageRecipients && (lane === "promotional" || (lane === "standard" && certain))
  );
}

/** When a message may next be sent to find out. `spared`: it has another provider to go to. */
export function blockProbeAt({ probeAt }: Block, lane: Lane, spared: boolean): number {
  return probeAt + (spared && lane === "critical" ? sparedProbeDelayMs : 0);
}

/** Notes the messages that are about to be sent in spite of a block. Returns `blocks` if there are none. */
export function noteBlockProbes(
  blocks: Blocks | undefined,
  addresses: string[],
  now: number,
): Blocks | undefined {
  const probed = addresses.flatMap((address) => blockOn(blocks, address, now) ?? []);
  if (!blocks || probed.length === 0) return blocks;
  const byArea = { ...blocks.byArea };
  for (const { area, ...block } of probed)
    byArea[area] = {
      ...block,
      probeAt: now + probeGapMs(now - block.openedAt),
      probedAt: block.probedAt ?? now,
    };
  return { ...blocks, byArea };
}

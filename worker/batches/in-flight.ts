import type { Lane } from "#server/channels/registry.ts";
import type { Message } from "#server/channels/adapter/adapter.ts";

/** The most deliveries that one worker ever has `sending`, and so the most that its crash leaves in doubt. */
export const maxInFlight = 1000;
/** Every stream can have this many, whatever the others hold: a hung SMS provider delays no email. */
const guaranteed = 20;
const maxPerStream = 800;
const maxBatch = 400;
/** Of the bodies that a stream has in flight, so that large emails take no more memory than small ones. */
export const maxCharacters = 12_000_000;
const answersToLookBack = 5;
const distantAnswerMs = 100;
const longestLookBackMs = 10_000;
const startingSize: Record<Lane, number> = { critical: 100, standard: 100, promotional: 20 };

/** Only an email is ever long enough to count. */
export function lengthOf({ content }: Message): number {
  return (content.html?.length ?? 0) + (content.text?.length ?? 0);
}

export interface InFlight {
  /** How many more deliveries to claim now, rounded up to a whole request. 0 while it is too full to bother. */
  room(requestSize?: number): number;
  hold(count: number): void;
  /** Told the average length of the messages just claimed. */
  weigh(characters: number): void;
  /** `sent` of them reached the provider, which took `answerMs` on average. */
  remove(count: number, sent: number, answerMs?: number): void;
}

/**
 * Shares one worker's allowance among its streams. A stream may have as many in flight as it sent in the last second, so it
 * grows to fill a fast provider and shrinks for a busy one, without a setting. Where answers take long, it looks back
 * over several of them instead, or it could never grow.
 */
export function shareInFlight(streamCount: number, now: () => number): (lane: Lane) => InFlight {
  let shared = maxInFlight - streamCount * guaranteed;
  const borrowedBy = (inFlight: number): number => Math.max(0, inFlight - guaranteed);

  return (lane) => {
    let inFlight = 0;
    let most = maxPerStream;
    let busySince = 0;
    let lastAnswerMs = 0;
    let recent: { at: number; sent: number }[] = [];
    const change = (count: number): void => {
      shared += borrowedBy(inFlight) - borrowedBy(inFlight + count);
      inFlight += count;
    };
    return {
      room(requestSize = 1) {
        const lookBackMs = Math.min(longestLookBackMs, Math.max(1000, lastAnswerMs * answersToLookBack));
        const distant = lastAnswerMs >= distantAnswerMs;
        const since = now() - lookBackMs;
        recent = recent.filter(({ at }) => at > since);
        if (recent.length === 0 && inFlight === 0) busySince = now();
        // A stream that has just begun is judged by its pace so far.
        const share = Math.min(1, Math.max(0.2, (now() - busySince) / lookBackMs));
        const sentLately = Math.floor(recent.reduce((sum, { sent }) => sum + sent, 0) / share);
        const size = Math.min(most, Math.max(startingSize[lane], sentLately));
        const available = Math.max(0, guaranteed - inFlight) + Math.max(0, shared);
        // A campaign waits for room, since large batches are what make it cheap. Half would leave a distant provider idle.
        if (size - inFlight < (lane === "promotional" ? size / (distant ? 4 : 2) : 1)) return 0;
        return Math.min(available, maxBatch, Math.max(size - inFlight, Math.min(requestSize, most)));
      },
      hold: change,
      weigh(characters) {
        most = Math.max(guaranteed, Math.min(maxPerStream, Math.floor(maxCharacters / characters)));
      },
      remove(count, sent, answerMs = 0) {
        if (sent > 0) lastAnswerMs = answerMs;
        change(-count);
        recent.push({ at: now(), sent });
      },
    };
  };
}

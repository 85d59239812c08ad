import { setTimeout as sleep } from "node:timers/promises";
import { maxBatch } from "#server/ledger/backlog/backlog.ts";
import type { Lane } from "#server/channels/registry.ts";
import type { Message } from "#server/channels/adapter/adapter.ts";

/** The most deliveries that one worker ever has `sending`, and so the most that its crash leaves in doubt. */
export const maxInFlight = 1000;
/** Every stream can have this many, whatever the others hold: a hung SMS provider delays no email. */
const guaranteed = 20;
const maxPerStream = 800;
/** Of the bodies that a stream has in flight, so that large emails take no more memory than small ones. */
export const maxCharacters = 12_000_000;
const answersToLookBack = 5;
const distantAnswerMs = 100;
const longestLookBackMs = 10_000;
/** A batch is made ready early only if the provider takes that many in this time. */
const aheadMs = 100;
const longestBookingMs = 250;
const startingSize: Record<Lane, number> = { critical: 100, standard: 100, promotional: 20 };

/** Only an email is ever long enough to count. */
export function lengthOf({ content }: Message): number {
  return (content.html?.length ?? 0) + (content.text?.length ?? 0);
}

export interface Booking {
  /** Resolves when all of the room is held, or to false if it is slow in coming. */
  isHeld(): Promise<boolean>;
  /** Lets go of whatever is held. */
  release(): void;
}

export interface InFlight {
  /** How many more deliveries to claim now, and no fewer than `least`. 0 while it is too full to bother. */
  room(least?: number): number;
  hold(count: number): void;
  isHalfFull(): boolean;
  /** How many it has sent in about the last second. */
  pace(): number;
  /** How many to make ready although there is no room, because there will be by then. Only one claim can be so early. */
  ahead(): number;
  /** Books the next room that comes free, for a claim that is `ahead`. */
  book(count: number): Booking;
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
    let booked: { lacking: number; onHeld: () => void } | undefined;

    const available = (): number => Math.max(0, guaranteed - inFlight) + Math.max(0, shared);

    function sentLately(): number {
      const lookBackMs = Math.min(longestLookBackMs, Math.max(1000, lastAnswerMs * answersToLookBack));
      const since = now() - lookBackMs;
      recent = recent.filter(({ at }) => at > since);
      if (recent.length === 0 && inFlight === 0) busySince = now();
      // A stream that has just begun is judged by its pace so far.
      const share = Math.min(1, Math.max(0.2, (now() - busySince) / lookBackMs));
      return Math.floor(recent.reduce((sum, { sent }) => sum + sent, 0) / share);
    }

    const sizeNow = (): number => Math.min(most, Math.max(startingSize[lane], sentLately()));

    function change(count: number): void {
      shared += borrowedBy(inFlight) - borrowedBy(inFlight + count);
      inFlight += count;
      const given = booked ? Math.min(booked.lacking, available(), most - inFlight) : 0;
      if (!booked || given <= 0) return;
      booked.lacking -= given;
      if (booked.lacking === 0) {
        booked.onHeld();
        booked = undefined;
      }
      change(given);
    }

    return {
      room(least = 1) {
        const size = sizeNow();
        const distant = lastAnswerMs >= distantAnswerMs;
        // A campaign waits for room, since large batches are what make it cheap. Half would leave a distant provider idle.
        if (booked || size - inFlight < (lane === "promotional" ? size / (distant ? 4 : 2) : 1)) return 0;
        return Math.min(available(), maxBatch, Math.max(size - inFlight, Math.min(least, most)));
      },
      hold: change,
      isHalfFull: () => inFlight > sizeNow() / 2,
      pace: sentLately,
      ahead() {
        if (booked || lane !== "promotional" || lastAnswerMs >= distantAnswerMs) return 0;
        const count = Math.floor(Math.min(maxBatch, most / 2, (inFlight + available()) / 2));
        return count <= (sentLately() * aheadMs) / 1000 ? count : 0;
      },
      book(count) {
        const own = { lacking: count, onHeld: (): void => {} };
        const held = new Promise<true>((resolve) => (own.onHeld = () => resolve(true)));
        booked = own;
        change(0);
        return {
          isHeld: async () =>
            own.lacking === 0 || Promise.race([held, sleep(longestBookingMs, false, { ref: false })]),
          release() {
            if (booked === own) booked = undefined;
            change(own.lacking - count);
          },
        };
      },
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

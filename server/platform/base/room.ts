import { BelfryError } from "./errors.ts";

export const maxWaiting = 2000;
/** Well within the five minutes that Node gives a request to arrive. */
export const maxWaitMs = 180_000;

/** A number of bytes, which requests take in the order they ask. */
export interface Room {
  /** Waits until there is space, and gives the function that frees it. More than the whole room goes in alone. */
  take(bytes: number): Promise<() => void>;
  /** Holds the space while `work` runs. */
  use<Result>(bytes: number, work: () => Promise<Result>): Promise<Result>;
  hasQueue(): boolean;
}

export function tooBusy(message: string): BelfryError {
  const error = new BelfryError("unavailable", message);
  error.retryAfterSeconds = 5;
  return error;
}

const crowded = (): BelfryError => tooBusy("Too many large requests are waiting. Try again in a moment.");

export function createRoom(capacity: number, maxHolders = Infinity): Room {
  const queue = new Set<{ bytes: number; enter: () => void }>();
  let used = 0;
  let holders = 0;

  const fits = (bytes: number): boolean =>
    holders === 0 || (holders < maxHolders && used + bytes <= capacity);

  function occupy(bytes: number): () => void {
    used += bytes;
    holders++;
    return () => {
      used -= bytes;
      holders--;
      admit();
    };
  }

  function admit(): void {
    for (const waiter of queue) {
      if (!fits(waiter.bytes)) return;
      queue.delete(waiter);
      waiter.enter();
    }
  }

  function take(bytes: number): Promise<() => void> {
    if (queue.size === 0 && fits(bytes)) return Promise.resolve(occupy(bytes));
    if (queue.size >= maxWaiting) return Promise.reject(crowded());
    return new Promise((resolve, reject) => {
      const deadline = setTimeout(() => {
        queue.delete(waiter);
        reject(crowded());
        admit();
      }, maxWaitMs).unref();
      const enter = (): void => {
        clearTimeout(deadline);
        resolve(occupy(bytes));
      };
      const waiter = { bytes, enter };
      queue.add(waiter);
    });
  }

  return {
    take,
    hasQueue: () => queue.size > 0,
    async use(bytes, work) {
      const free = await take(bytes);
      try {
        return await work();
      } finally {
        free();
      }
    },
  };
}

import type { Message } from "./adapter.ts";

// How long a call may take. An impatient message has another provider to go to, so it waits only seconds.

/** For connecting, signing in and all else before the message leaves. Giving up here cannot double it. */
export const secondsToLeave = 3;
const secondsForVerdict = 5;

/** A request is cut short only if each of its messages has somewhere else to go. */
export const isImpatient = (messages: Message[]): boolean => messages.every(({ impatient }) => impatient);

export interface Deadline {
  /** The message is on its way, and the wait for the provider's verdict begins. */
  left(): void;
  clear(): void;
}

/** A process that was stalled reads what arrived meanwhile before it gives up. Returns a function that cancels it. */
export function afterSeconds(seconds: number, giveUp: (cause: string) => void): () => void {
  let cancelled = false;
  const timer = setTimeout(() => setImmediate(() => cancelled || giveUp("timed out")), seconds * 1000);
  return () => {
    cancelled = true;
    clearTimeout(timer);
  };
}

/** The two short waits of an impatient message. */
export function startImpatience(giveUp: (cause: string) => void): Deadline {
  let cancel: (() => void) | undefined = afterSeconds(secondsToLeave, giveUp);
  return {
    left() {
      cancel?.();
      cancel &&= afterSeconds(secondsForVerdict, giveUp);
    },
    clear() {
      cancel?.();
      cancel = undefined;
    },
  };
}

/** The provider's own time-out for a whole request, which an impatient message shortens and never lengthens. */
export function startDeadline(
  seconds: number,
  impatient: boolean | undefined,
  giveUp: (cause: string) => void,
): Deadline {
  const cancel = afterSeconds(seconds, giveUp);
  const impatience = impatient ? startImpatience(giveUp) : undefined;
  return {
    left: () => impatience?.left(),
    clear() {
      cancel();
      impatience?.clear();
    },
  };
}

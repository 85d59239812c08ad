import type { Outcome } from "../../../adapter/adapter.ts";
import type { Deadline } from "../../../adapter/deadline.ts";
import { throttled } from "../../../adapter/outcomes.ts";
import type { Mail } from "../mime/mime.ts";
import type { SmtpSession } from "./session.ts";

/** A message that found no connection in this time goes back to the queue, where consent is read again. */
const maxWaitMs = 5000;

/** `fits` says that a new connection took only so many of the recipients, and that nothing was sent. */
export type Result = Outcome | { fits: number };

export interface Job {
  mail: Mail;
  queuedAt: number;
  settle: (result: Result) => void;
  /** Where it is being sent. */
  session?: SmtpSession;
  impatience?: Deadline;
  /** Its impatience ran out, so it is not tried again. */
  givenUp?: true;
  /** How often it was itself refused for too many connections. */
  crowdedOut: number;
}

export const tooBusy = throttled("recipient", "Every connection to the server was busy.", 1000);

export const isOverdue = ({ queuedAt }: Job): boolean => performance.now() - queuedAt > maxWaitMs;

/** The messages that wait for a connection. */
export class Waiting {
  private readonly forAny: Job[] = [];
  private readonly forNew: Job[] = [];

  get count(): number {
    return this.forAny.length + this.forNew.length;
  }

  get needsNewConnection(): boolean {
    return this.forNew.length > 0;
  }

  get fitsUsedConnection(): boolean {
    return this.forAny.length > 0;
  }

  add(job: Job, place: "last" | "first" | "on a new connection"): void {
    if (place === "first") this.forAny.unshift(job);
    else (place === "last" ? this.forAny : this.forNew).push(job);
  }

  remove(job: Job): void {
    for (const jobs of [this.forAny, this.forNew]) if (jobs.includes(job)) jobs.splice(jobs.indexOf(job), 1);
  }

  /** However slowly a server greets, a new connection carries one message. */
  takeForNew(): Job | undefined {
    return this.forNew.shift() ?? this.forAny.shift();
  }

  takeForUsed(): Job | undefined {
    this.returnOverdue();
    return this.forAny.shift();
  }

  returnOverdue(): void {
    while (this.forAny[0] && isOverdue(this.forAny[0])) this.forAny.shift()?.settle(tooBusy);
  }

  settleAll(outcome: Outcome): void {
    for (const job of [...this.forNew.splice(0), ...this.forAny.splice(0)]) job.settle(outcome);
  }
}

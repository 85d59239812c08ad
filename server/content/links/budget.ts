import { createContext, Script } from "node:vm";

/** For a whole message: all of its fields, and any second attempt. */
export const cpuLimitMs = 1000;

export const tooSlowMessage = "The template takes too long to render.";

/** Runs a piece of work that has no side effects, and may cut it off. */
export type Step = <Result>(work: () => Result) => Result;

let sandbox: { work?: () => unknown } | undefined;
const runWork = new Script("work()");

/** Node can stop running code, even in the middle of a regular expression, only through `vm`. */
function interruptAfter<Result>(ms: number, work: () => Result): { result: Result } | undefined {
  sandbox ??= createContext({});
  sandbox.work = work;
  try {
    return { result: runWork.runInContext(sandbox, { timeout: Math.max(1, Math.ceil(ms)) }) as Result };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return undefined;
    throw error;
  } finally {
    sandbox.work = undefined;
  }
}

function processCpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/**
 * The processor time that a piece of work may use. Unlike time on the wall, a busy machine does not spend it for us.
 * Short work reads no clock at all.
 */
export class Budget {
  /** Whether the work was stopped for want of time. */
  ranOut = false;
  private readonly limitMs: number;
  private readonly message: string;
  private ticks = 0;
  private startedAt: number | undefined;
  private cpuAtStart: number | undefined;

  constructor(limitMs = cpuLimitMs, message = tooSlowMessage) {
    this.limitMs = limitMs;
    this.message = message;
  }

  /** Counts one small step. */
  tick(): void {
    if (++this.ticks % 128 === 0) this.check();
  }

  /** Throws when the time is up. The wall's clock is the cheap one, and is never behind, so it is asked first. */
  check(): void {
    if (this.ranOut) this.stop();
    const now = performance.now();
    const elapsed = now - (this.startedAt ??= now);
    if (elapsed > 0.5 && this.cpuAtStart === undefined) this.spentMs();
    if (elapsed > this.limitMs && this.spentMs() > this.limitMs) this.stop();
  }

  /** Runs a step that makes no checks of its own. It must have no side effects, since it may be cut off and repeated. */
  interruptible<Result>(step: () => Result): Result {
    // A step that was kept from the processor gets longer on the wall.
    for (const patience of [1, 8]) {
      this.check();
      const before = this.spentMs();
      const left = this.limitMs - before;
      const done = interruptAfter(left * patience, step);
      if (done) return done.result;
      const spent = this.spentMs() - before;
      if (spent > left / 2) break;
      this.cpuAtStart = (this.cpuAtStart ?? 0) + spent;
    }
    return this.stop();
  }

  stop(): never {
    this.ranOut = true;
    throw new Error(this.message);
  }

  /** The process's time includes its other threads, so the lower of the two clocks is nearer the truth. */
  private spentMs(): number {
    const cpu = processCpuMs();
    const now = performance.now();
    return Math.min(cpu - (this.cpuAtStart ??= cpu), now - (this.startedAt ??= now));
  }
}

import type { Outcome } from "../../../adapter/adapter.ts";
import { afterSeconds, secondsToLeave, startImpatience } from "../../../adapter/deadline.ts";
import { noAnswer } from "../../../adapter/http.ts";
import { Allowance } from "./allowance.ts";
import { limitsConnections, sessionIsSpent } from "./limits.ts";
import type { Mail } from "../mime/mime.ts";
import type { Neighbour, Neighbours } from "./neighbours.ts";
import { SmtpSession } from "./session.ts";
import { type Refusal, sendEnvelope, verdictOf } from "./transaction.ts";
import { isOverdue, type Job, type Result, tooBusy, Waiting } from "./waiting.ts";

const idleMs = 60_000;
/** A pool gives up its last connection to one that is no more urgent only after a turn of this length. */
const turnMs = 2000;
/** Longer than a neighbour waits between its tries. */
const makeWayMs = 800;
/** After this many refusals a message lets the others go first, in case the fault is its own. */
const mostCrowdedOut = 3;
/** Postfix takes more than 100 NOOPs in a row for abuse, so a connection that is kept open is replaced before that. */
const longestKeptMs = 1_500_000;
/** A connection that no message needs is opened no more often than this, and far less after any sign of trouble. */
const reopenAfterMs = { usually: 300_000, trouble: 3_600_000 };

interface Line {
  session: SmtpSession;
  openedAt: number;
  /** It has carried a message or sat idle, so the server may be done with it. */
  used: boolean;
  /** It takes no further message. */
  leaving: boolean;
  /** Messages that it has begun, and that have no answer yet. */
  underWay: number;
}

const closed: Outcome = { kind: "transient", detail: "The connection was closed before the message left." };

/** One lane's connections to one server. It opens them while messages wait, and closes them when they sit idle. */
export class SmtpPool implements Neighbour {
  readonly allowance: Allowance;
  /** The shortest time from an envelope to the message's acceptance. */
  fastestMs = Infinity;
  private readonly open: () => Promise<SmtpSession | Outcome>;
  private readonly neighbours: Neighbours | undefined;
  private readonly waiting = new Waiting();
  private readonly lines = new Set<Line>();
  /** The newest last, so that the spare ones stay unused and are closed. */
  private readonly idle = new Map<Line, number>();
  private readonly sweeper = setInterval(() => this.closeIdle(idleMs), idleMs / 4).unref();
  private opening = 0;
  /** Those of `opening` that have kept an urgent message waiting, and beside which another is tried. */
  private overdue = 0;
  /** Connections that opened since the pool last had one to spare, and so how many it dares to open at once. */
  private proven = 0;
  private urgent = false;
  private answeredAt = -Infinity;
  /** The server's words, while it has room for none of this pool's connections. */
  private lockedOut: Outcome | undefined;
  private closing = false;
  private mayReopenAt = 0;

  constructor(
    most: number,
    open: () => Promise<SmtpSession | Outcome>,
    join?: (pool: Neighbour) => Neighbours,
  ) {
    this.allowance = new Allowance(most, () => this.dispatch());
    this.open = open;
    this.neighbours = join?.(this);
  }

  send(mail: Mail, place: "last" | "on a new connection" = "last"): Promise<Result> {
    if (this.closing) return Promise.resolve(closed);
    this.urgent = mail.urgent;
    return new Promise((settle) => {
      const job: Job = { mail, settle, queuedAt: performance.now(), crowdedOut: 0 };
      if (mail.impatient) this.limitWait(job);
      this.waiting.add(job, place);
      this.dispatch();
    });
  }

  /** Keeps one connection ready for a code. It must be called more often than `idleMs`. */
  async keepOpen(): Promise<void> {
    this.urgent = true;
    const line = [...this.idle.keys()].pop();
    if (line && performance.now() - line.openedAt < longestKeptMs) {
      this.idle.delete(line);
      const cancel = afterSeconds(secondsToLeave, (cause) => line.session.end(cause));
      if ((await line.session.ask("NOOP\r\n")).code !== 250) line.leaving = true;
      cancel();
      return this.serve(line);
    }
    if (line) this.retire(line);
    if (this.holdsConnections() || performance.now() < this.mayReopenAt) return;
    this.mayReopenAt = performance.now() + reopenAfterMs.trouble;
    const session = await this.open();
    if (!(session instanceof SmtpSession)) return;
    this.mayReopenAt = performance.now() + reopenAfterMs.usually;
    this.adopt(session);
  }

  /** A message that has started is seen to its end. */
  close(): void {
    this.closing = true;
    clearInterval(this.sweeper);
    this.neighbours?.leave();
    this.waiting.settleAll(closed);
    this.closeIdle();
  }

  holdsConnections(): boolean {
    return this.lines.size > 0 || this.waiting.count > 0;
  }

  isResting(): boolean {
    return (
      this.waiting.count === 0 &&
      this.lines.size === this.idle.size &&
      performance.now() - this.answeredAt > idleMs
    );
  }

  /** A neighbour can get no connection. Busy ones close when their message is done. */
  makeWay(forUrgent: boolean): void {
    this.mayReopenAt = performance.now() + reopenAfterMs.trouble;
    const held = this.lines.size;
    const [oldest] = this.lines;
    const hadItsTurn = oldest && performance.now() - oldest.openedAt >= turnMs;
    if (held > 0) this.allowance.shrink(held);
    if (held <= 1 && !this.urgent && (forUrgent || hadItsTurn)) this.allowance.rest(makeWayMs);
    this.closeIdle();
    this.waiting.returnOverdue();
  }

  private limitWait(job: Job): void {
    const { settle } = job;
    job.settle = (result) => {
      job.impatience?.clear();
      settle(result);
    };
    job.impatience = startImpatience((cause) => {
      job.givenUp = true;
      if (job.session) return this.abandon(job.session, cause);
      this.waiting.remove(job);
      // A server that is answering other messages is busy, and has not failed.
      job.settle(this.lockedOut ?? (this.answeredAt >= job.queuedAt ? tooBusy : noAnswer(false, cause)));
    });
  }

  /** Whatever has silenced one connection has probably silenced the idle ones too. */
  private abandon(session: SmtpSession, cause: string): void {
    session.end(cause);
    this.closeIdle();
  }

  private dispatch(): void {
    const line = this.idle.size > 0 ? [...this.idle.keys()].pop() : undefined;
    if (line && (this.waiting.fitsUsedConnection || this.isSpare(line))) {
      this.idle.delete(line);
      this.serve(line);
    }
    // It at most doubles at a time, so a wrong password is tried once and not a hundred times.
    const useful = Math.min(this.waiting.count, this.proven || 1) + this.overdue;
    const wanted = Math.min(useful, this.allowance.now - this.lines.size);
    while (this.opening < wanted) void this.grow();
  }

  private async grow(): Promise<void> {
    let overdue = false;
    const tryAnother = (): void => {
      overdue = true;
      this.overdue++;
      this.dispatch();
    };
    this.opening++;
    const cancel = this.urgent ? afterSeconds(secondsToLeave, tryAnother) : undefined;
    const session = await this.open();
    cancel?.();
    this.opening--;
    if (overdue) this.overdue--;

    if (session instanceof SmtpSession) this.adopt(session);
    else this.failedToOpen(session, overdue);
    this.dispatch();
  }

  private adopt(session: SmtpSession): void {
    const line: Line = { session, openedAt: performance.now(), used: false, leaving: false, underWay: 0 };
    this.lines.add(line);
    this.proven++;
    void session.ended.then(() => this.forget(line));
    this.serve(line);
  }

  private failedToOpen(outcome: Outcome, overdue: boolean): void {
    this.proven = this.lines.size;
    if ("detail" in outcome && limitsConnections(outcome.detail)) this.crowdedOut(outcome.detail);
    else if (this.lines.size > 0) {
      // Some servers hang up on a connection too many without a word.
      if (!overdue) this.allowance.shrink(this.lines.size + this.opening);
    } else if (this.opening === 0 || overdue) {
      this.lockedOut = undefined;
      this.allowance.forget();
      this.waiting.settleAll(outcome);
    }
  }

  /** The server has too many of the account's connections, which may be this pool's or its neighbours'. */
  private crowdedOut(detail: string): void {
    const held = [...this.lines].filter(({ leaving }) => !leaving).length + this.opening - this.overdue;
    if (held > 0) return this.allowance.shrink(held);
    this.lockedOut = { kind: "throttled", scope: "provider", detail };
    this.neighbours?.ask(this.urgent);
    if (!this.allowance.backOff()) this.waiting.settleAll(this.lockedOut);
  }

  /** Whether it should close, for its own sake or so that a new one may open. */
  private isSpare(line: Line): boolean {
    const room = this.allowance.now - this.lines.size;
    if (this.closing || line.leaving || room < 0) return true;
    if (room > 0 || !line.used || this.opening > 0 || !this.waiting.needsNewConnection) return false;
    return ![...this.lines].some(({ leaving }) => leaving);
  }

  private serve(line: Line): void {
    if (!line.session.alive) return;
    if (this.isSpare(line)) return this.retire(line);
    const job = line.used ? this.waiting.takeForUsed() : this.waiting.takeForNew();
    if (job) return this.start(line, job);
    line.used = true;
    this.proven = this.lines.size;
    this.idle.set(line, performance.now());
  }

  /** Sends this message, and as many more as can follow it without a pause. Promises would cost a fifth of a send. */
  private start(line: Line, job: Job): void {
    const { session, used } = line;
    const { mail } = job;
    line.used = true;
    line.underWay++;
    job.session = session;
    const startedAt = performance.now();
    // A router may have dropped the connection without telling either end.
    const cancel =
      used && mail.urgent ? afterSeconds(secondsToLeave, (cause) => this.abandon(session, cause)) : undefined;

    sendEnvelope(session, mail, (answer) => {
      cancel?.();
      const isRefused = !Array.isArray(answer);
      if (isRefused) this.refused(line, job, used, answer);
      else {
        job.impatience?.left();
        session.tell(mail.data(), (reply) => {
          const outcome = verdictOf(session, mail, reply, answer);
          if (outcome.kind === "accepted")
            this.fastestMs = Math.min(this.fastestMs, performance.now() - startedAt);
          if (outcome.kind === "accepted" || outcome.kind === "in_doubt") this.finish(job, outcome);
          else this.refused(line, job, used, { outcome, stale: sessionIsSpent(outcome.detail) });
          if (--line.underWay === 0) this.serve(line);
        });
      }
      const follower = this.takeFollower(line);
      if (follower) this.start(line, follower);
      if (isRefused && --line.underWay === 0) this.serve(line);
    });
  }

  /** An urgent message never waits behind another's verdict. */
  private takeFollower(line: Line): Job | undefined {
    const usable = line.session.alive && line.session.pipelining && !this.urgent && !this.isSpare(line);
    return usable ? this.waiting.takeForUsed() : undefined;
  }

  private finish(job: Job, result: Result): void {
    this.answeredAt = performance.now();
    this.lockedOut = undefined;
    this.allowance.served();
    job.settle(result);
  }

  /**
   * The server certainly does not have the message, so it can be tried again here without being doubled. What a new
   * connection says is final. The line is only marked, since the next message may be on its way already.
   */
  private refused(line: Line, job: Job, used: boolean, { outcome, stale, fits }: Refusal): void {
    job.session = undefined;
    const detail = "detail" in outcome ? outcome.detail : "";
    const mayRetry = !this.closing && !job.givenUp;
    if (limitsConnections(detail)) {
      const wasLeaving = line.leaving;
      line.leaving = true;
      const again = mayRetry && (job.mail.urgent || ++job.crowdedOut <= mostCrowdedOut);
      if (again) this.waiting.add(job, "first");
      else job.settle({ ...tooBusy, detail });
      if (!wasLeaving) this.crowdedOut(detail);
    } else if (stale && used && mayRetry) {
      line.leaving = true;
      if (isOverdue(job) && !job.mail.urgent) job.settle(tooBusy);
      else this.waiting.add(job, "on a new connection");
    } else return this.finish(job, fits && mayRetry ? { fits } : outcome);
    this.dispatch();
  }

  private retire(line: Line): void {
    this.lines.delete(line);
    this.idle.delete(line);
    line.session.quit();
  }

  private forget(line: Line): void {
    this.lines.delete(line);
    this.idle.delete(line);
    this.dispatch();
  }

  private closeIdle(forMs = 0): void {
    for (const [line, since] of this.idle) if (performance.now() - since >= forMs) this.retire(line);
    if (this.lines.size === 0 && this.waiting.count === 0) this.proven = 0;
  }
}

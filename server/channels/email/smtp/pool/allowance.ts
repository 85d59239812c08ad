/** How long a server's limit on connections is remembered. */
const crowdedMs = 60_000;
const longestBackOffMs = 400;
/** With the waits between them, these take about five seconds. */
const mostRefusals = 15;

/** How many connections a pool may hold now. */
export class Allowance {
  most: number;
  private readonly onResume: () => void;
  private crowded = { ceiling: 0, until: 0 };
  private pause: NodeJS.Timeout | undefined;
  private refusals = 0;

  constructor(most: number, onResume: () => void) {
    this.most = most;
    this.onResume = onResume;
  }

  /** `most`, or fewer for a while after the server has objected. */
  get usual(): number {
    return performance.now() < this.crowded.until ? Math.min(this.most, this.crowded.ceiling) : this.most;
  }

  get now(): number {
    return this.pause ? 0 : this.usual;
  }

  /** The server has room for no more than `held`. A quarter of them is left for the other lanes. */
  shrink(held: number): void {
    const ceiling = Math.max(1, Math.min(this.usual, Math.floor(held * 0.75)));
    this.crowded = { ceiling, until: performance.now() + crowdedMs };
  }

  /** Allows none for so long. */
  rest(ms: number): void {
    clearTimeout(this.pause);
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.onResume();
    }, ms);
  }

  /** The server has room for none. Rests before the next try, or returns false when it is time to give up. */
  backOff(): boolean {
    this.shrink(0);
    this.refusals = (this.refusals + 1) % mostRefusals;
    if (this.refusals > 0 && !this.pause) this.rest(Math.min(longestBackOffMs, 25 * 2 ** this.refusals));
    return this.refusals > 0;
  }

  /** The server had room for a message. */
  served(): void {
    this.refusals = 0;
  }

  /** The server failed for another reason, so what it said of its limit is out of date. */
  forget(): void {
    this.crowded.until = 0;
  }
}

import fastq from "fastq";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Connection } from "#server/channels/adapter/adapter.ts";
import { connectProvider, type Provider } from "#server/providers/accounts/store.ts";
import type { AllowList } from "#server/providers/staging/allow-list.ts";

export interface Line {
  connection: Connection;
  /** Runs each call when the connection has room for it. */
  calls: fastq.queue<() => Promise<void>>;
  /** Told how long each accepted call took. */
  noteAnswer(ms: number): void;
}

interface Entry {
  line: Promise<Line>;
  users: number;
  lastUsedAt: number;
}

const idleMs = 60_000;
const fewestCalls = 100;
const ampleCallsPerMs = 8;

/** A distant provider needs more calls at once. Its fastest answer tells, since the others include our own queue. */
export function lineTo(connection: Connection): Line {
  const sized = (wanted: number): number => connection.resize?.(wanted) ?? wanted;
  const run: fastq.worker<unknown, () => Promise<void>> = (call, onCalled) =>
    void call().then(() => onCalled(null), onCalled);
  const calls = fastq(run, sized(fewestCalls));
  let fastestMs = Infinity;
  return {
    connection,
    calls,
    noteAnswer(ms) {
      fastestMs = Math.min(fastestMs, ms, connection.fastestMs?.() ?? ms);
      const atOnce = sized(Math.max(fewestCalls, Math.ceil(fastestMs * ampleCallsPerMs)));
      if (atOnce !== calls.concurrency) calls.concurrency = atOnce;
    },
  };
}

/** One stream's own connections, so that no lane ever queues behind another's calls. */
export class Connections {
  private readonly ctx: Ctx;
  private readonly entries = new Map<string, Entry>();

  constructor(ctx: Ctx) {
    this.ctx = ctx;
  }

  /** Runs `work` with the provider's connection, which stays open at least until it is done. */
  async using<Result>(
    provider: Provider,
    allowTo: AllowList | undefined,
    work: (line: Promise<Line>) => Promise<Result>,
  ): Promise<Result> {
    const key = `${provider.id} ${provider.updatedAt.getTime()} ${allowTo?.join() ?? ""}`;
    const entry = this.entries.get(key) ?? this.open(key, provider, allowTo);
    entry.users += 1;
    try {
      return await work(entry.line);
    } finally {
      entry.users -= 1;
      entry.lastUsedAt = performance.now();
    }
  }

  /** Closes those that are not in use, and have not been since that time. */
  async close(since = Infinity): Promise<void> {
    const unused = [...this.entries].filter(([, entry]) => entry.users === 0 && entry.lastUsedAt <= since);
    for (const [key] of unused) this.entries.delete(key);
    await Promise.allSettled(unused.map(async ([, entry]) => (await entry.line).connection.close()));
  }

  private open(key: string, provider: Provider, allowTo: AllowList | undefined): Entry {
    // A provider that was changed or removed leaves its old connection behind.
    void this.close(performance.now() - idleMs);
    const line = connectProvider(this.ctx, provider, allowTo).then(lineTo);
    line.catch(() => this.entries.delete(key));
    const entry = { line, users: 0, lastUsedAt: 0 };
    this.entries.set(key, entry);
    return entry;
  }
}

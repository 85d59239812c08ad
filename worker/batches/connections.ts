import pLimit, { type LimitFunction } from "p-limit";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Connection } from "#server/channels/adapter/adapter.ts";
import { connectProvider, type Provider } from "#server/providers/accounts/store.ts";
import type { AllowList } from "#server/providers/staging/allow-list.ts";

export interface Line {
  connection: Connection;
  /** Runs a call when the connection has room for it. */
  limit: LimitFunction;
  /** Told how long each accepted call took. */
  noteAnswer(ms: number): void;
}

export interface Connections {
  /** Runs `work` with the provider's connection, which stays open at least until it is done. */
  using<Result>(
    provider: Provider,
    allowTo: AllowList | undefined,
    work: (line: Promise<Line>) => Promise<Result>,
  ): Promise<Result>;
  close(): Promise<void>;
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
  const limit = pLimit(sized(fewestCalls));
  let fastestMs = Infinity;
  return {
    connection,
    limit,
    noteAnswer(ms) {
      fastestMs = Math.min(fastestMs, connection.fastestMs?.() ?? ms);
      const calls = sized(Math.max(fewestCalls, Math.ceil(fastestMs * ampleCallsPerMs)));
      if (calls !== limit.concurrency) limit.concurrency = calls;
    },
  };
}

/** One stream's own connections, so that no lane ever queues behind another's calls. */
export function createConnections(ctx: Ctx): Connections {
  const entries = new Map<string, Entry>();

  async function closeUnused(since: number): Promise<void> {
    const unused = [...entries].filter(([, entry]) => entry.users === 0 && entry.lastUsedAt <= since);
    for (const [key] of unused) entries.delete(key);
    await Promise.allSettled(unused.map(async ([, entry]) => (await entry.line).connection.close()));
  }

  function open(key: string, provider: Provider, allowTo: AllowList | undefined): Entry {
    // A provider that was changed or removed leaves its old connection behind.
    void closeUnused(performance.now() - idleMs);
    const line = connectProvider(ctx, provider, allowTo).then(lineTo);
    line.catch(() => entries.delete(key));
    const entry = { line, users: 0, lastUsedAt: 0 };
    entries.set(key, entry);
    return entry;
  }

  return {
    async using(provider, allowTo, work) {
      const key = `${provider.id} ${provider.updatedAt.getTime()} ${allowTo?.join() ?? ""}`;
      const entry = entries.get(key) ?? open(key, provider, allowTo);
      entry.users += 1;
      try {
        return await work(entry.line);
      } finally {
        entry.users -= 1;
        entry.lastUsedAt = performance.now();
      }
    },
    close: () => closeUnused(Infinity),
  };
}

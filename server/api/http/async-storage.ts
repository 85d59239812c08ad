import asyncHooks from "node:async_hooks";

// Next and React keep each page's context in an `AsyncLocalStorage`. Once one has been used, Node runs a hook for
// every promise of the process until it is disabled, and that takes a tenth of the API's time.

/** For what Next still does after it has answered. */
const lingerMs = 2000;

/**
 * Call it before Next is loaded. The storages that are made from then on are disabled whenever nothing has run through
 * the function that it returns for a while. A storage enables itself again when it is next used.
 */
export function restStoragesWhenIdle(): (work: () => Promise<unknown>) => Promise<void> {
  const enabled = new Set<asyncHooks.AsyncLocalStorage<unknown>>();
  class Storage extends asyncHooks.AsyncLocalStorage<unknown> {
    override run<Result>(store: unknown, work: (...args: unknown[]) => Result, ...args: unknown[]): Result {
      enabled.add(this);
      return super.run(store, work, ...args);
    }
  }
  Object.assign(asyncHooks, { AsyncLocalStorage: Storage });

  function rest(): void {
    for (const storage of enabled) storage.disable();
    enabled.clear();
  }

  let running = 0;
  let timer: NodeJS.Timeout | undefined;
  return async (work) => {
    running++;
    clearTimeout(timer);
    try {
      await work();
    } finally {
      if (--running === 0) timer = setTimeout(rest, lingerMs).unref();
    }
  };
}

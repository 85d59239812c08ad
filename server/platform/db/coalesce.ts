import { isDatabaseOutage } from "./outage.ts";

interface Waiter<Item, Result> {
  item: Item;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

/**
 * Lets calls that arrive together share one run, and so one commit. A call that finds nothing running starts
 * at once; the others go together when it ends. `run` returns one result for each item, in order.
 */
export function coalesce<Item, Result>(
  run: (items: Item[]) => Promise<Result[]>,
  maxItems = 500,
): (item: Item) => Promise<Result> {
  const waiting: Waiter<Item, Result>[] = [];
  let running = false;

  async function serve(group: Waiter<Item, Result>[]): Promise<void> {
    try {
      const results = await run(group.map((waiter) => waiter.item));
      for (const [index, waiter] of group.entries()) waiter.resolve(results[index] as Result);
    } catch (error) {
      // One item's fault must not fail the strangers who shared its run.
      if (group.length > 1 && !isDatabaseOutage(error)) for (const waiter of group) await serve([waiter]);
      else for (const waiter of group) waiter.reject(error);
    }
  }

  async function drain(): Promise<void> {
    while (waiting.length > 0) await serve(waiting.splice(0, maxItems));
    running = false;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject });
      if (running) return;
      running = true;
      queueMicrotask(() => void drain());
    });
}

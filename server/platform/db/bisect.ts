import { isDatabaseOutage } from "./outage.ts";

/**
 * Does `work` for all the items together or, if that fails, for ever smaller parts, so that one bad item holds up no
 * other. Each item that fails alone goes to `setAside`. An outage is no item's fault, and is thrown.
 */
export async function bisect<Item>(
  items: Item[],
  work: (part: Item[]) => Promise<unknown>,
  setAside: (culprit: Item, error: unknown) => Promise<void>,
): Promise<void> {
  if (items[0] === undefined) return;
  try {
    await work(items);
  } catch (error) {
    if (isDatabaseOutage(error)) throw error;
    if (items.length === 1) return setAside(items[0], error);
    const half = Math.ceil(items.length / 2);
    await bisect(items.slice(0, half), work, setAside);
    await bisect(items.slice(half), work, setAside);
  }
}

/**
 * For a transaction that chooses its own items: if it fails it gives them back, and the next would choose the same.
 * So `work` reports what it `took`, and after a failure is run on ever smaller parts of that, given as `chosen`.
 * `split` may break the items up first. Resolves to how many were taken.
 */
export async function takeAndBisect<Item>(
  work: (took: (items: Item[]) => void, chosen?: Item[]) => Promise<unknown>,
  setAside: (culprit: Item, error: unknown) => Promise<void>,
  split?: (taken: Item[]) => Promise<Item[]>,
): Promise<number> {
  let taken: Item[] = [];
  try {
    await work((items) => (taken = items));
  } catch (error) {
    if (taken.length === 0 || isDatabaseOutage(error)) throw error;
    await bisect(split ? await split(taken) : taken, (part) => work(() => {}, part), setAside);
  }
  return taken.length;
}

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

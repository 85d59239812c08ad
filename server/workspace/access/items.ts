// Requests that hold many items, of which each is accepted or refused alone.
import { z } from "zod";
import { BelfryError } from "#server/platform/base/errors.ts";
import { documentedAs } from "#server/platform/text/schemas.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import { checkedByItem, parseOrRefuse } from "#server/platform/base/validation.ts";

const maxItems = 1000;

/** An input that is one list, under `field`. Its items, described by `component`, are left to `parseItems`. */
export function itemsSchema<Field extends string>(
  field: Field,
  component: string,
): z.ZodType<Record<Field, unknown[]>, Record<Field, unknown[]>> {
  const schema = z.strictObject({ [field]: z.array(documentedAs(component)).min(1).max(maxItems) });
  checkedByItem.add(schema);
  return schema as z.ZodType as z.ZodType<Record<Field, unknown[]>, Record<Field, unknown[]>>;
}

const parsedAhead = new WeakMap<object, unknown>();

export function parseItems<Item>(schema: z.ZodType<Item>, given: unknown[]): (Item | BelfryError)[] {
  return given.map(
    (item) => (parsedAhead.get(item as object) as Item | undefined) ?? parseOrRefuse(schema, item),
  );
}

/** As `parseItems`, for a request's fingerprint. Its operation then has no need to parse them again. */
export function parseItemsAhead<Item>(schema: z.ZodType<Item>, given: unknown[]): (Item | BelfryError)[] {
  const items = parseItems(schema, given);
  for (const [index, item] of given.entries()) if (isRecord(item)) parsedAhead.set(item, items[index]);
  return items;
}

/** Hands the valid items to `work` together, and puts its results back among the refusals. */
export async function mapValid<Item, Result>(
  items: (Item | BelfryError)[],
  work: (valid: Item[]) => Promise<Result[]>,
): Promise<(Result | BelfryError)[]> {
  const results = (await work(items.filter((item): item is Item => !(item instanceof BelfryError)))).values();
  return items.map((item) => (item instanceof BelfryError ? item : (results.next().value as Result)));
}

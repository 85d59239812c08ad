import { z } from "zod";
import { invalidField } from "#server/platform/base/errors.ts";
import { dataSchema, type Definition } from "../definition/definition.ts";
import { maxDigestItems, sampleDigestSize } from "../definition/timing.ts";

type Data = z.output<typeof dataSchema>;

export const sampleItemsSchema = z
  .array(dataSchema)
  .min(1)
  .max(maxDigestItems)
  .optional()
  .describe("For a template with a digest, the `data` of each send, in place of `data`.");

/** The sends that a preview or a test stands for. Given none, a digest shows its sample data a few times over. */
export function sampleItems(
  { digest, sampleData = {} }: Definition,
  { data, items }: { data?: Data; items?: Data[] },
): Data[] {
  if (items && !digest) throw invalidField("items", "This template has no digest. Give `data`.");
  if (items && data) throw invalidField("items", "Give either `data` or `items`.");
  return items ?? (data ? [data] : Array.from({ length: digest ? sampleDigestSize : 1 }, () => sampleData));
}

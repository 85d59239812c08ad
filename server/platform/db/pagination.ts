import { z } from "zod";

export interface Page<Item> {
  data: Item[];
  nextCursor: string | null;
}

/** The `limit` and `cursor` fields of a list's input. `position` is what the cursor holds. */
export function pageFields<Position extends z.ZodType>(
  position: Position,
): {
  limit: z.ZodDefault<z.ZodCoercedNumber<number | string>>;
  cursor: z.ZodOptional<z.ZodNullable<z.ZodType<z.output<Position>, string>>>;
} {
  return {
    limit: z.coerce
      .number<number | string>()
      .int()
      .min(1)
      .max(1000)
      .default(50)
      .describe("The most items to return."),
    cursor: z
      .string()
      .transform((cursor, check): z.output<Position> => {
        try {
          return position.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()));
        } catch {
          check.addIssue("Pass the `nextCursor` of the previous page, unchanged.");
          return z.NEVER;
        }
      })
      .nullish()
      .describe("The `nextCursor` of the previous page."),
  };
}

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ data: z.ZodArray<Item>; nextCursor: z.ZodNullable<z.ZodString> }> {
  return z.object({
    data: z.array(item),
    nextCursor: z.string().nullable().describe("Pass it as `cursor` for the next page. Null on the last."),
  });
}

export function toCursor(position: unknown): string {
  return Buffer.from(JSON.stringify(position)).toString("base64url");
}

/** Makes a page from up to `limit + 1` rows: the extra one shows that there is more. */
export function toPage<Row, Item>(
  rows: Row[],
  limit: number,
  present: (row: Row) => Item,
  positionOf: (row: Row) => unknown,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    data: rows.slice(0, limit).map((row) => present(row)),
    nextCursor: last === undefined ? null : toCursor(positionOf(last)),
  };
}

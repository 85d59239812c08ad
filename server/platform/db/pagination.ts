import { z } from "zod";
import { invalidField } from "../base/errors.ts";
import { type Sql, sql } from "./sql.ts";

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

/** The name of an order, with a minus before it if it descends. */
export type Sort<Name extends string = string> = Name | `-${Name}`;

type SortField<Name extends string> = z.ZodDefault<z.ZodEnum<{ [Value in Sort<Name>]: Value }>>;

export function sortField<const Name extends string>(
  names: readonly Name[],
  usual: NoInfer<Sort<Name>>,
): SortField<Name> {
  const sorts = names.flatMap((name) => [name, `-${name}`]);
  return z
    .enum(
      sorts,
      `Use ${names.length > 1 ? "one of " : ""}${names.join(", ")}. A minus before it reverses the order.`,
    )
    .default(usual)
    .describe("The order. A minus reverses it.") as unknown as SortField<Name>;
}

/** The pieces of a statement that reads an index one way or the other. */
export interface Direction {
  descends: boolean;
  /** `asc` or `desc`. */
  order: Sql;
  /** The operator for "comes later in this order". */
  after: Sql;
  /** Its opposite. */
  upTo: Sql;
}

export const ascending: Direction = { descends: false, order: sql`asc`, after: sql`>`, upTo: sql`<=` };
export const descending: Direction = { descends: true, order: sql`desc`, after: sql`<`, upTo: sql`>=` };

export function directionOf(sort: Sort): Direction {
  return sort.startsWith("-") ? descending : ascending;
}

export function nameOf<Name extends string>(sort: Sort<Name>): Name {
  return sort.replace(/^-/, "") as Name;
}

const valueSchema = z.union([z.string(), z.number()]);
const placeSchema = z.object({ sort: z.string(), value: valueSchema.nullable(), id: valueSchema });
type Value = z.output<typeof valueSchema>;
type Place = z.output<typeof placeSchema>;

// Postgres may have no collation but C, which puts "Zoe" before "ada" and "Issue 10" before "Issue 2".
const collator = new Intl.Collator("en", { numeric: true });

function compareExactly(a: Value, b: Value): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

function compare(a: Place, b: Place): number {
  const blanksLast = Number(a.value === null) - Number(b.value === null);
  const byValue =
    typeof a.value === "string" && typeof b.value === "string"
      ? collator.compare(a.value, b.value)
      : compareExactly(a.value ?? 0, b.value ?? 0);
  return blanksLast || (byValue || compareExactly(a.id, b.id)) * (directionOf(a.sort).descends ? -1 : 1);
}

interface Orders<Row, Name extends string> {
  /** `sort`, `limit` and `cursor`, for the list's input. */
  fields: { sort: SortField<Name> } & ReturnType<typeof pageFields<typeof placeSchema>>;
  sorted<One extends Row>(rows: One[], sort: Sort<Name>): One[];
  /** `rows` must hold all that could be on the page, in any order. */
  page<One extends Row>(
    rows: One[],
    wanted: { sort: Sort<Name>; limit: number; cursor?: Place | null },
  ): Page<One>;
}

/**
 * The orders of a list that is small enough to sort in memory. Rows without a value come last either way,
 * and `idOf` breaks ties, so a cursor keeps its place even if its row goes.
 */
export function orders<Row, Name extends string>(
  idOf: (row: Row) => Value,
  values: Record<Name, (row: Row) => Value | Date | null | undefined>,
  usual: NoInfer<Sort<Name>>,
): Orders<Row, Name> {
  function placed<One extends Row>(rows: One[], sort: Sort<Name>): (Place & { row: One })[] {
    const valueOf = values[nameOf(sort)];
    const places = rows.map((row) => {
      const value = valueOf(row) ?? null;
      return { row, sort, value: value instanceof Date ? value.getTime() : value, id: idOf(row) };
    });
    return places.toSorted(compare);
  }

  return {
    fields: { sort: sortField(Object.keys(values) as Name[], usual), ...pageFields(placeSchema) },
    sorted: (rows, sort) => placed(rows, sort).map(({ row }) => row),
    page(rows, { sort, limit, cursor }) {
      if (cursor && cursor.sort !== sort) {
        throw invalidField("cursor", "It is from another order. Give every page the same `sort`.");
      }
      return toPage(
        placed(rows, sort).filter((place) => !cursor || compare(place, cursor) > 0),
        limit,
        ({ row }) => row,
        ({ value, id }): Place => ({ sort, value, id }),
      );
    },
  };
}

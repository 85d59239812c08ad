import { z } from "zod";
import { type CsvCell, csvResponse } from "#server/platform/text/csv.ts";
import { inWords } from "#server/platform/text/field-words.ts";
import { type ActorCtx, type Operation, operation } from "./operation.ts";
import type { Page } from "#server/platform/db/pagination.ts";

type List<Item> = Pick<Operation, "permission"> & { input: z.ZodObject } & ((
    ctx: ActorCtx,
    input: never,
  ) => Promise<Page<Item>>);

type PlainField<Item> = {
  [Name in keyof Item & string]: Item[Name] extends CsvCell ? Name : never;
}[keyof Item & string];

/** One of the item's own fields, or a name and how to fill it. Its heading is that name in words. */
export type CsvColumn<Item> = PlainField<Item> | [name: string, cell: (item: Item) => CsvCell];

/** Reads the page at `cursor`, or the first, and says where the next one starts if there is one. */
type PageReader<Item, Cursor> = (cursor?: Cursor) => Promise<{ data: Item[]; next?: Cursor }>;

export function csvOfPages<Item, Cursor>(
  fileName: string,
  columns: readonly NoInfer<CsvColumn<Item>>[],
  readPage: PageReader<Item, Cursor>,
): Response {
  const header = columns.map((column) => inWords(Array.isArray(column) ? column[0] : column));
  const cellsOf = (item: Item): CsvCell[] =>
    columns.map((column) => (Array.isArray(column) ? column[1](item) : (item[column] as CsvCell)));

  async function* pages(): AsyncGenerator<CsvCell[][]> {
    let cursor: Cursor | undefined;
    do {
      const { data, next } = await readPage(cursor);
      yield data.map(cellsOf);
      cursor = next;
    } while (cursor);
  }
  return csvResponse(fileName, header, pages());
}

const pageSize = 1000;

/** Every page of `list` as CSV, under the list's own permission, filters and sort. */
export function listExport<Item>(
  name: string,
  list: List<Item>,
  columns: NoInfer<CsvColumn<Item>>[],
): Operation<z.ZodObject, z.ZodType<Response>> {
  return operation({
    permission: list.permission,
    input: list.input.omit({ limit: true, cursor: true }),
    output: z.instanceof(Response),
    audit: { action: `${name}.exported` },
    run: async (ctx, filter) =>
      csvOfPages(`${name}.csv`, columns, async (cursor?: string) => {
        const { data, nextCursor } = await list(ctx, { ...filter, limit: pageSize, cursor } as never);
        return { data, next: nextCursor ?? undefined };
      }),
  });
}

import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { expect, it } from "vitest";
import { RowSplitter } from "./csv.ts";
import type { RawRow } from "./sheet.ts";
import { guessFormat, readValue } from "../columns/values.ts";

function split(text: string, pieceLength: number, delimiter = ","): RawRow[] {
  const splitter = new RowSplitter(delimiter);
  const rows: RawRow[] = [];
  for (let at = 0; at < text.length; at += pieceLength)
    rows.push(...splitter.push(text.slice(at, at + pieceLength)));
  return [...rows, ...splitter.end()];
}

const awkward = fc.string({
  unit: fc.constantFrom("a", "é", " ", '"', ",", ";", "\t", "\n", "\r\n"),
  maxLength: 6,
});

it("reads back any table, wherever the stream is cut", () => {
  fc.assert(
    fc.property(
      fc.array(fc.array(awkward, { minLength: 2, maxLength: 4 }), { maxLength: 6 }),
      fc.constantFrom(",", ";", "\t"),
      fc.constantFrom("\n", "\r\n", "\r"),
      fc.integer({ min: 1, max: 20 }),
      (table, delimiter, ending, pieceLength) => {
        const text = stringify(table, { delimiter, record_delimiter: ending, quoted_match: /[\r\n]/ });
        expect(split(text, pieceLength, delimiter)).toEqual(
          table.map((cells, index) => ({ row: index + 1, cells })),
        );
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

it("splits any text the same way, wherever the stream is cut", () => {
  fc.assert(
    fc.property(fc.array(awkward, { maxLength: 8 }), fc.integer({ min: 1, max: 9 }), (parts, pieceLength) => {
      expect(split(parts.join(""), pieceLength)).toEqual(split(parts.join(""), 1000));
    }),
    { seed: 1, numRuns: 300 },
  );
});

it("loses only the line with the broken quote", () => {
  expect(split('"Bob,b\nAnn,"a"\nRob "Bob" Roy,r\nx, "y, z" \n', 7)).toMatchObject([
    { row: 1, fault: expect.stringContaining("never closed") },
    { row: 2, cells: ["Ann", "a"] },
    { row: 3, cells: ['Rob "Bob" Roy', "r"] },
    { row: 4, cells: ["x", "y, z"] },
  ]);
});

it("refuses an endless line without holding it, and carries on", () => {
  expect(split(`a\n${"x".repeat(1_000_000)}\r\nb`, 32_768)).toMatchObject([
    { row: 1, cells: ["a"] },
    { row: 2, cells: [], fault: expect.stringContaining("longer than") },
    { row: 3, cells: ["b"] },
  ]);
});

it.each([
  [["03/04/2027", "25/12/2026"], "2027-04-03"],
  [["03/04/2027", "12/25/26"], "2027-03-04"],
  [["3.4.2027"], "2027-04-03"],
  [["3-Apr-27", "April 3, 2027"], "2027-04-03"],
  [["4/25/2027 2:05 PM"], "2027-04-25 14:05:00"],
  [["1.234,5", "7"], "1234.5"],
  [["1,234", "1,000.25"], "1234"],
  [["1,234", "0,5"], "1.234"],
  [["01234", "02134"], "01234"],
  [["1.2.10", "2.0.11"], "1.2.10"],
  [["1.234", "0.5"], "1.234"],
  [["TRUE"], true],
])("reads the first of the cells %j as %j", (cells, expected) => {
  const { format, ambiguous } = guessFormat("column", cells, {});
  expect([readValue(cells[0] ?? "", { format }), ambiguous]).toEqual([expected, undefined]);
});

it.each([
  [["03/04/2027"]],
  [["1,234", "5"]],
  [["1.200", "12.000", "800"]],
  [["01/02/2027", "25/12/2026", "12/25/2026"]],
  [["25/12/2026", "12/25/2026"]],
])("does not guess at %j", (cells) => expect(guessFormat("column", cells, {}).ambiguous).toBe(cells[0]));

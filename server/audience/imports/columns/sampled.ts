import { recognise, simplify } from "../files/headers.ts";
import type { Column } from "../files/options.ts";
import type { ColumnOption } from "./questions.ts";
import type { RawRow } from "../files/sheet.ts";
import { cleanCell } from "./values.ts";
import { limits } from "../files/vocabulary.ts";

/** A column, while its meaning is worked out from a sheet's first rows. */
export interface Sampled extends Column {
  /** The filled ones. */
  cells: string[];
  /** How the option `columns` names it: by its header, unless that is missing or repeated. */
  reference: string | number;
  /** What that option says of it. */
  stated: Omit<ColumnOption, "column">;
}

/** An attribute that the workspace already has keeps its spelling, so that `Plan` and `plan` are one. */
function attributeName(header: string, index: number, knownAttributes: string[]): string {
  if (/^attributes\../.test(header)) return header.slice("attributes.".length, 200);
  const name = header.replaceAll(/\s+/g, " ").slice(0, 200) || `column${index + 1}`;
  if (knownAttributes.includes(name) || simplify(name) === "") return name;
  return knownAttributes.find((known) => simplify(known) === simplify(name)) ?? name;
}

export function sampleColumns(headers: string[], data: RawRow[], knownAttributes: string[]): Sampled[] {
  const width = headers.length > 0 ? headers.length : Math.max(0, ...data.map((row) => row.cells.length));
  const [names, spellings] = [new Set<string>(), new Set([""])];
  return Array.from({ length: Math.min(width, limits.columns + 1) }, (_, index) => {
    const header = headers[index] ?? "";
    const name = attributeName(header, index, knownAttributes);
    const attribute = names.has(name) ? `${name} ${index + 1}` : name;
    if (!recognise(header)) names.add(name);
    const reference = spellings.has(simplify(header)) || !/^.{1,200}$/.test(header) ? index + 1 : header;
    spellings.add(simplify(header));
    const cells = data.map((row) => cleanCell(row.cells[index] ?? "")).filter(Boolean);
    return { header, target: "attribute", attribute, format: "text", cells, reference, stated: {} };
  });
}

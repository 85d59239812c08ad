import type { Figure } from "./row.ts";
import { reference, type Target } from "./targets.ts";

/** The other build, and its value for the same figure if it gave one. */
export interface Compared {
  name: string;
  value: number | undefined;
}

const widths = [10, 60, 10, 16, 7, 10, 12, 8];
/** The columns of a comparison follow the figure. */
const comparedAt = 3;

function line(cells: string[], compared: string[]): string {
  const padded = widths.map((width, index) => (cells[index] ?? "").padEnd(width));
  return `| ${padded.toSpliced(comparedAt, 0, ...compared.map((cell) => cell.padEnd(10))).join(" | ")} |`;
}

export function amount(value: number, unit: string): string {
  const precise = Math.abs(value) < 1 || unit === "×";
  const digits = value.toLocaleString("en", { maximumFractionDigits: precise ? 2 : value < 100 ? 1 : 0 });
  return /^\p{L}/u.test(unit) ? `${digits} ${unit}` : `${digits}${unit}`;
}

export function counted(count: number): string {
  return count.toLocaleString("en");
}

function cpu(micros: number): string {
  return micros < 10_000 ? amount(micros, "µs") : amount(micros / 1000, "ms");
}

/** Empty when it depends on R, which was not measured. */
export function reached({ value, unit, targets }: Figure, compared?: Compared): string {
  if (!targets) return "";
  const r = compared?.name === reference ? compared.value : undefined;
  function meets(target: Target): boolean | undefined {
    const bound = typeof target === "number" ? target : r && r * target.timesR;
    if (bound === undefined) return undefined;
    return unit === "/s" ? value >= bound : value <= bound;
  }
  const must = meets(targets.must);
  if (must === undefined) return "";
  if (!must) return "NEITHER";
  return meets(targets.aim) ? "aim" : "must";
}

export function headerFor(other?: string): string {
  const compared = other === undefined ? [] : [other, "Ratio"];
  const titles = ["Row", "Work", "Figure", "Must, aim", "Reached", "Belfry CPU", "Postgres CPU", "Memory"];
  const rule = line(
    widths.map((width) => "-".repeat(width)),
    compared.map(() => "-".repeat(10)),
  );
  return `${line(titles, compared)}\n${rule}`;
}

/** A row of a Markdown table. */
export function formatFigure(row: string, figure: Figure, compared?: Compared): string {
  const { label, value, unit, targets, usage } = figure;
  const wanted = (targets ? [targets.must, targets.aim] : []).map((target) =>
    typeof target === "number" ? amount(target, unit) : `${target.timesR}× R`,
  );
  const theirs = compared?.value;
  return line(
    [
      `\`${row}\``,
      label,
      amount(value, unit),
      wanted.join(", "),
      reached(figure, compared),
      ...(usage ? [cpu(usage.belfryMicros), cpu(usage.postgresMicros), amount(usage.peakMb, "MB")] : []),
    ],
    compared
      ? [theirs === undefined ? "" : amount(theirs, unit), theirs ? amount(value / theirs, "×") : ""]
      : [],
  );
}

import { providerRows } from "./providers.ts";
import type { Bench, Figure, Row } from "./row.ts";

export interface PlannedRow {
  name: string;
  /** When it runs without being named: "full" leaves it out of `--quick`. */
  when: "always" | "full" | "never";
  needsPages?: boolean;
  /** Each build has one turn, because the installation takes long to fill or the figures hardly vary. */
  once?: boolean;
  /** It is not run on another build. */
  alone?: boolean;
  run(bench: Bench): ReturnType<Row> | Promise<AsyncIterable<Figure> | Figure[]>;
}

/** The `run` of the file of that name in rows/. */
function row(name: string, when: PlannedRow["when"], more?: Partial<PlannedRow>): PlannedRow {
  const load = (): Promise<{ run: Row }> => import(`./rows/${name}.ts`);
  return { name, when, run: async (bench) => (await load()).run(bench), ...more };
}

/** The rows, in the order in which they run. Those of one stage share an installation, which the last may spoil. */
export const plan: PlannedRow[][] = [
  ...providerRows.map(({ name, main, run }): PlannedRow[] => [{ name, when: main ? "always" : "full", run }]),
  [row("mix", "always")],
  [row("latency", "always")],
  [row("first", "full")],
  [row("idle", "always", { needsPages: true, once: true })],
  [row("disk", "always", { once: true })],
  [row("api", "always", { needsPages: true })],
  [row("webhooks", "always", { needsPages: true })],
  [row("import", "always")],
  [row("kill", "always")],
  [row("start", "always", { needsPages: true })],
  [row("sizes", "full")],
  [row("bodies", "full")],
  [row("slow", "full")],
  [row("trouble", "full", { alone: true })],
  [row("fifty", "full")],
  [row("outbox", "full")],
  [row("outbound", "full")],
  [row("tracking", "full")],
  [row("inbox", "full")],
  [row("million", "always"), row("backlog", "full")],
  [
    row("segments", "always", { once: true }),
    row("exports", "full", { once: true }),
    row("person", "always", { once: true }),
    row("ledger", "full", { once: true }),
    row("pages", "always", { needsPages: true, once: true }),
  ],
  [row("chaos", "never", { once: true, alone: true })],
  [row("soak", "never", { once: true, alone: true })],
];

import { type Belfry, until } from "#e2e/belfry.ts";
import type { Import } from "#server/audience/imports/imports.ts";
import { p95Of, rateOf } from "../measure.ts";
import type { Bench, Figure, Row } from "../row.ts";
import { growth, memoryOf } from "../scaling.ts";
import { counted } from "../table.ts";
import { targets } from "../targets.ts";

const plans = ["free", "pro", "team"];

/** Addresses and numbers come in no order, as in a real file, so that the indexes get no easy ride. */
function fileOf(rows: number): string {
  const lines = Array.from({ length: rows }, (_, index) => {
    const scattered = Math.imul(index, 2_654_435_761) >>> 0;
    const phone = `+4474${String((index * 48_271) % 100_000_000).padStart(8, "0")}`;
    return `${scattered.toString(36)}.${index}@example.com,First${index} Last${scattered % 9973},${phone},en,${plans[index % 3]},Bath\n`;
  });
  return `email,name,phone,locale,plan,city\n${lines.join("")}`;
}

/** From the upload's first byte to the last row committed. */
async function measureImport(belfry: Belfry, rows: number): Promise<Figure> {
  const file = fileOf(rows);
  const rate = await rateOf(belfry, rows, async () => {
    const { id } = await belfry.api<Import>("POST", "/imports?list=bench", file, {
      "content-type": "text/csv",
    });
    const { created } = await until(
      "the import has ended",
      async () => {
        const found = await belfry.api<Import>("GET", `/imports/${id}`);
        return found.state !== "running" && found;
      },
      { timeoutMs: 600_000 },
    );
    if (created !== rows) throw new Error(`${created} of ${rows} rows went in.`);
  });
  return { label: `CSV import of ${counted(rows)}`, ...rate, targets: targets.import };
}

/** Each search with the number of people on its first page. Those that find few have to look at everyone. */
const searches: [query: string, found: number][] = [
  ["q=.17%40example", 1],
  ["q=first4242+last", 1],
  ["q=07400+048271", 1],
  ["q=example.com", 50],
  ["q=nobody+at+all", 0],
  ["q=zq-", 0],
  ["q=first4242+last&list=bench", 1],
  ["list=bench", 50],
  ["list=bench&state=unsubscribed", 0],
];

function measureSearch(belfry: Belfry, rows: number, rounds: number): Promise<Figure> {
  return p95Of(belfry, `recipient search in ${counted(rows)}`, rounds * searches.length, async (index) => {
    const [query, found] = searches[index % searches.length] ?? [];
    const { data } = await belfry.api<{ data: unknown[] }>("GET", `/recipients?${query}`);
    if (data.length !== found) throw new Error(`${query} found ${data.length}, not ${found}.`);
  });
}

/** Each size has a new installation, so that every row of the file is a new person. */
async function importAndSearch(bench: Bench, rows: number): Promise<[imported: Figure, searched: Figure]> {
  const belfry = await bench.startBelfry();
  const imported = await measureImport(belfry, rows);
  const searched = await measureSearch(belfry, rows, bench.quick ? 3 : 8);
  await belfry.stop();
  return [imported, searched];
}

export const run: Row = async function* (bench) {
  const rows = bench.quick ? 50_000 : 1_000_000;
  const tenth = await importAndSearch(bench, rows / 10);
  yield* tenth;
  const [imported, searched] = await importAndSearch(bench, rows);
  yield* [imported, ...growth(tenth[0], imported), ...memoryOf(imported, targets.importMb), searched];
};

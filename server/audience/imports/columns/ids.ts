// A spreadsheet's "ID" is often its own numbering, and the next file starts again from 1.
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { type Identity, isSomeoneElse } from "../../people/same-person.ts";
import { type Entry, entryReader } from "./entries.ts";
import type { Layout } from "./layout.ts";
import type { Options } from "../files/options.ts";
import type { Question } from "./questions.ts";
import type { RawRow } from "../files/sheet.ts";
import { cleanCell } from "./values.ts";
import type { Target } from "../files/vocabulary.ts";

const rowsAtOnce = 4000;

interface Holder extends Identity {
  /** Set if it is the file that gave them the id. */
  row?: number;
}

interface Clash {
  entry: Entry;
  holder: Holder;
}

async function findClashes(db: Queryable, entries: Entry[]): Promise<Clash[]> {
  const ids = JSON.stringify(entries.map(({ change }) => change.id));
  const known = await db.query<Identity & { id: string }>(sql`
    select external_id as id, email, phone, name from belfry.recipients
    where external_id = any(array(select json_array_elements_text(${ids}::json)))`);
  const holders = new Map<string | undefined, Holder>(known.map((person) => [person.id, person]));
  return entries.flatMap((entry) => {
    const { id, email, phone, name } = entry.change;
    const holder = holders.get(id);
    if (!holder) holders.set(id, { email, phone, name, row: entry.row });
    return holder && isSomeoneElse(holder, entry.change) ? { entry, holder } : [];
  });
}

function describe({ name, email, phone }: Identity): string {
  const address = email ?? phone;
  return name && address ? `${name} (${address})` : (name ?? address ?? "");
}

interface IdQuestion extends Question {
  /** The ids and addresses that it names. */
  about: string[];
}

function ask({ entry: { row, change }, holder }: Clash, count: number): IdQuestion {
  const where = holder.row ? `row ${holder.row}` : "Belfry";
  const others = count > 1 ? ` In all, ${count.toLocaleString("en")} rows would change who someone is.` : "";
  return {
    message: `Row ${row} gives the id "${change.id}" to ${describe(change)}, but in ${where} it belongs to ${describe(holder)}.${others} Whoever has an id gets its messages and its history. Are they the same people?`,
    answers: [
      { label: "No, leave the ids out and match by address", options: { ids: "ignore" } },
      { label: "Yes, change their details", options: { ids: "samePeople" } },
    ],
    about: [change.id, change.email, change.phone, holder.email, holder.phone].flatMap((text) => text ?? []),
  };
}

/** Most rows have a new id, or the address that their id already has. They can be passed over without being read. */
async function worthReading(db: Queryable, { columns }: Layout, rows: RawRow[]): Promise<RawRow[]> {
  const cellsOf = (wanted: Target): string => {
    const index = columns.findIndex(({ target }) => target === wanted);
    return JSON.stringify(rows.map(({ cells }) => cleanCell(cells[index] ?? "")));
  };
  const found = await db.query<{ place: number }>(sql`
    select place from rows from (
      json_array_elements_text(${cellsOf("id")}::json), json_array_elements_text(${cellsOf("email")}::json)
    ) with ordinality as given (id, email, place)
    where exists (
      select from belfry.recipients r where r.external_id = given.id and r.email is distinct from lower(given.email) offset 0)
    order by place`);
  return found.map(({ place }) => rows[place - 1] as RawRow);
}

/** Asks if a row has an id that belongs to someone else: in Belfry, or for the rows of `sample`, further up in it. */
export async function askOfIds(
  db: Queryable,
  layout: Layout,
  options: Options,
  sample: RawRow[],
  all?: AsyncIterable<RawRow[]>,
): Promise<IdQuestion | undefined> {
  if (options.ids || !layout.columns.some(({ target }) => target === "id")) return undefined;
  const read = entryReader(layout, options);
  let first: Clash | undefined;
  let count = 0;
  async function check(rows: RawRow[]): Promise<void> {
    const entries = rows.flatMap((raw) => read(raw) ?? []).filter((result) => "change" in result);
    const doubted = entries.filter(({ change }) => change.id && change.doubtId);
    const clashes = doubted.length > 0 ? await findClashes(db, doubted) : [];
    first ??= clashes[0];
    count += clashes.length;
  }

  await check(sample);
  const lastSampled = sample.at(-1)?.row ?? 0;
  let waiting: RawRow[] = [];
  for await (const rows of all ?? []) {
    waiting.push(...rows.filter(({ row }) => row > lastSampled));
    if (waiting.length < rowsAtOnce) continue;
    await check(await worthReading(db, layout, waiting));
    waiting = [];
  }
  if (waiting.length > 0) await check(await worthReading(db, layout, waiting));
  return first && ask(first, count);
}

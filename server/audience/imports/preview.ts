import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { type Entry, entryReader, lacksCountry, type Rejection, rejectUnsaved } from "./columns/entries.ts";
import { requireDraft, settleOptions } from "./imports.ts";
import { inspect, openSheets } from "./inspect.ts";
import { columnSchema, optionFields, type Options, questionSchema } from "./files/options.ts";
import { inWords } from "./columns/questions.ts";
import { openFile } from "./files/upload.ts";
import { cleanCell } from "./columns/values.ts";
import { fileStatuses, type Status, statuses } from "./files/vocabulary.ts";
import { recipientSchema } from "../people/fields.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { SuppressionReason } from "../consent/consent.ts";
import { hashAddress } from "../consent/erased-addresses.ts";
import type { Person, Saved } from "../people/matching.ts";
import { previewRecipients } from "../recipients/save.ts";
import { graver, suppressionReasons } from "./columns/status.ts";

interface Standing {
  leftMarketing: boolean;
  leftList: boolean;
  membership: string | null;
  suppressions: SuppressionReason[];
}

/** By the addresses that they will have, which may be ones that another id, or someone since erased, refused at. */
function readStandings(ctx: Ctx, people: Person[], list: string | null): Promise<Standing[]> {
  const given = people.map(({ id, email, phone }, place) => {
    const hashes = [email, phone].flatMap((address) => (address ? hashAddress(ctx, address) : []));
    return { place, id, email, phone, hashes };
  });
  return ctx.db.query<Standing>(sql`
    select m.state as membership,
      coalesce(r.preferences -> 'allMarketing' = 'false' or erased.opted_out, false)
        or exists (select from belfry.marketing_opt_outs where address in (p.email, p.phone)) as left_marketing,
      coalesce(m.state = 'unsubscribed' or erased.left_list, false) or m.state is null and exists (
        select from belfry.recipients twin join belfry.list_members tm on tm.recipient_id = twin.id
        where twin.email = p.email and tm.list_id = l.id and tm.state = 'unsubscribed' offset 0) as left_list,
      array(select reason::text from belfry.suppressions where address = coalesce(p.email, p.phone))
        || array(
          select unnest(suppressions) from belfry.erased_addresses where hash = p.hashes[1] and successor_id is null
        ) as suppressions
    from json_to_recordset(${JSON.stringify(given)}) as p (place int, id bigint, email text, phone text, hashes text[])
    left join belfry.lists l on l.key = ${list}
    left join lateral (select preferences from belfry.recipients where id = p.id offset 0) r on true
    left join lateral (select state from belfry.list_members where list_id = l.id and recipient_id = p.id offset 0) m on true
    cross join lateral (
      select bool_or(opted_out) as opted_out, bool_or(l.id = any(left_list_ids)) as left_list
      from belfry.erased_addresses where hash = any(p.hashes) and successor_id is null) erased
    order by place`);
}

function statusOf(said: Status, { leftMarketing, leftList, membership, suppressions }: Standing): Status {
  const held: Status[] = statuses.filter((status) =>
    suppressions.some((reason) => reason === suppressionReasons[status]),
  );
  if (leftMarketing) held.push("unsubscribed");
  if (leftList) held.push("left_list");
  if (membership === "pending") held.push("pending");
  // A member stays subscribed when a file says that they are pending.
  return held.reduce(graver, said === "pending" && membership === "subscribed" ? "subscribed" : said);
}

interface Forecast {
  /** The first row of each person, with the status that they will have. */
  people: Entry[];
  duplicates: number;
  rejections: Rejection[];
}

/** What a file says of someone is only half of how they arrive: an import lifts nothing that Belfry knows. */
async function forecast(ctx: Ctx, entries: Entry[], options: Options): Promise<Forecast> {
  const changes = entries.map(({ change }) => change);
  const results = await previewRecipients(ctx.db, changes);
  const firsts = new Map<Person, Entry>();
  const rejections: Rejection[] = [];
  for (const [index, entry] of entries.entries()) {
    const result = results[index] as Saved | BelfryError;
    if (result instanceof BelfryError) rejections.push(rejectUnsaved(entry, result));
    else {
      const first = firsts.get(result.person) ?? entry;
      firsts.set(result.person, { ...first, status: graver(first.status, entry.status) });
    }
  }
  const standings = await readStandings(ctx, [...firsts.keys()], options.list ?? null);
  const people = [...firsts.values()];
  for (const [index, entry] of people.entries())
    entry.status = statusOf(entry.status, standings[index] as Standing);
  return { people, duplicates: entries.length - rejections.length - people.length, rejections };
}

const rowsShown = 5;
const examplesShown = 3;

const previewSchema = z.object({
  sheets: z.array(z.string()),
  sheet: z.string().nullable(),
  status: z.enum(fileStatuses),
  defaultCountry: z.string().nullable(),
  columns: z.array(columnSchema.extend({ examples: z.array(z.string()) })),
  /** While there is one, the import would fail. */
  questions: z.array(questionSchema),
  /** The same, as sentences. */
  problems: z.array(z.string()),
  /** What would become of the file's first rows. */
  sample: z.object({
    rows: z.number(),
    /** Whether the file has no more rows than these. */
    whole: z.boolean(),
    /** How many people would have each status afterwards, with what they have refused before. */
    statuses: z.partialRecord(z.enum(statuses), z.number()),
    duplicates: z.number(),
    rejected: z.number(),
    /** The phone number of a rejected row that cannot be read without `defaultCountry`. */
    nationalPhone: z.string().nullable(),
    errors: z.array(z.object({ row: z.number(), message: z.string() })),
    people: z.array(
      recipientSchema
        .omit({ guest: true, createdAt: true, updatedAt: true })
        .extend({ row: z.number(), id: z.string().nullable(), status: z.enum(statuses) }),
    ),
  }),
});
type Preview = z.output<typeof previewSchema>;

/** Reads a draft's first rows with the importing code, and changes nothing. */
export const previewImport = operation({
  permission: "recipients:write",
  input: z.strictObject({ id: z.string(), ...optionFields }),
  output: previewSchema,
  audit: { none: "It changes nothing." },
  async run(ctx, { id, ...given }): Promise<Preview> {
    const draft = await requireDraft(ctx.db, id);
    const options = await settleOptions(ctx.db, draft, given);
    const sheets = await openSheets(openFile(ctx.db, id, draft.bytes), options);
    const { layout, questions, sample, whole } = await inspect(ctx, draft, sheets, options);

    const read = entryReader(layout, options);
    const results = sample.flatMap((row) => read(row) ?? []);
    const entries = results.filter((result) => "change" in result);
    const { people, duplicates, rejections } = await forecast(ctx, entries, options);
    const errors = [...results, ...rejections]
      .flatMap(({ row, fault }) => (fault ? { row, message: fault } : []))
      .toSorted((one, other) => one.row - other.row);
    const counts: Preview["sample"]["statuses"] = {};
    for (const { status } of people) counts[status] = (counts[status] ?? 0) + 1;
    const phoneColumn = layout.columns.findIndex(({ target }) => target === "phone");
    const nationalPhone = results
      .flatMap(({ cells, fault }) => (fault ? cleanCell(cells[phoneColumn] ?? "") : []))
      .find((cell) => lacksCountry(cell, options));
    const examplesOf = (index: number): string[] =>
      [...new Set(results.map(({ cells }) => cleanCell(cells[index] ?? "").slice(0, 100)))]
        .filter(Boolean)
        .slice(0, examplesShown);

    return {
      sheets: sheets.flatMap(({ name }) => name ?? []),
      sheet: layout.sheet,
      status: options.status ?? "subscribed",
      defaultCountry: options.defaultCountry ?? null,
      columns: layout.columns.map((column, index) => Object.assign(column, { examples: examplesOf(index) })),
      questions,
      problems: questions.map((question) => inWords(question)),
      sample: {
        rows: results.length,
        whole,
        statuses: counts,
        duplicates,
        rejected: errors.length,
        nationalPhone: nationalPhone?.slice(0, 50) ?? null,
        errors: errors.slice(0, rowsShown),
        people: people.slice(0, rowsShown).map(({ row, change, status }) => ({
          row,
          id: change.id ?? null,
          email: change.email ?? null,
          phone: change.phone ?? null,
          name: change.name ?? change.defaults?.name ?? null,
          locale: change.locale ?? null,
          timeZone: change.timeZone ?? null,
          attributes: change.attributes ?? {},
          status,
        })),
      },
    };
  },
});

import { z } from "zod";
import { isRecord } from "#server/platform/base/merge.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { noInput } from "#server/platform/text/schemas.ts";
import { sql } from "#server/platform/db/sql.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { sampleOfRecipients } from "./values.ts";

const maxAttributes = 200;
const maxSuggestions = 20;
const maxCampaigns = 200;

const attributeSchema = z.object({
  name: z.string(),
  /** A guess, which only decides what the builder offers first. */
  kind: z.enum(["text", "number", "date", "boolean"]),
  /** The commonest values. */
  suggestions: z.array(z.string()),
});
type Attribute = z.output<typeof attributeSchema>;

const looks = {
  boolean: /^(true|false|yes|no)$/i,
  date: /^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d? [a-z]{3,9} \d{4}|[a-z]{3,9} \d\d?, \d{4})(\D|$)/i,
  number: /^-?[$€£¥]?(?!0\d)\d[\d.,\s]*[€%]?$/,
} as const;

function* leaves(value: unknown, name: string): Generator<[name: string, value: string]> {
  if (Array.isArray(value)) {
    for (const item of value) if (typeof item !== "object") yield* leaves(item, name);
  } else if (isRecord(value)) {
    for (const [key, member] of Object.entries(value)) yield* leaves(member, name ? `${name}.${key}` : key);
  } else if (value !== null && value !== "") {
    yield [name, typeof value === "string" ? value.slice(0, 100) : JSON.stringify(value)];
  }
}

function describe(name: string, counts: Map<string, number>): Attribute {
  const values = [...counts].toSorted(([, one], [, other]) => other - one).map(([value]) => value);
  const kind = (["boolean", "date", "number"] as const).find(
    (candidate) => values.filter((value) => looks[candidate].test(value)).length > values.length * 0.6,
  );
  // Postcodes look like numbers until one has a leading zero.
  const isCode = kind === "number" && values.some((value) => /^0\d/.test(value));
  return { name, kind: isCode ? "text" : (kind ?? "text"), suggestions: values.slice(0, maxSuggestions) };
}

/** What a filter can be built from. The attributes are those of a sample of recipients. */
export const getSegmentCatalogue = operation({
  permission: "read",
  input: noInput,
  output: z.object({
    timeZone: z.string(),
    attributes: z.array(attributeSchema),
    lists: z.array(z.object({ key: z.string(), name: z.string() })),
    campaigns: z.array(z.object({ id: z.number(), name: z.string() })),
  }),
  async run({ db }) {
    const [{ timeZone }, sample, lists, campaigns] = await Promise.all([
      readSettings(db),
      db.query<{ attributes: unknown }>(sql`select attributes from ${sampleOfRecipients}`),
      db.query<{ key: string; name: string }>(sql`select key, name from belfry.lists order by name`),
      db.query<{ id: number; name: string }>(sql`
        select id, name from belfry.campaigns where state <> 'draft' and series_id is null
        order by id desc limit ${maxCampaigns}`),
    ]);
    const seen = new Map<string, Map<string, number>>();
    for (const [name, value] of sample.flatMap((row) => [...leaves(row.attributes, "")])) {
      if (!seen.has(name) && seen.size < maxAttributes) seen.set(name, new Map());
      const counts = seen.get(name);
      counts?.set(value, (counts.get(value) ?? 0) + 1);
    }
    const attributes = [...seen].map(([name, counts]) => describe(name, counts));
    attributes.sort((a, b) => a.name.localeCompare(b.name));
    return { timeZone, attributes, lists, campaigns };
  },
});

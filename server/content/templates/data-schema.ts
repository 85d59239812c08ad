import { z } from "zod";
import { pathOfKey } from "../definition/timing.ts";
import type { Schema } from "#server/platform/text/openapi.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { sql } from "#server/platform/db/sql.ts";
import { aside } from "../rendering/aside.ts";
import type { Definition } from "../definition/definition.ts";
import { eachItem, type Use } from "../liquid/uses.ts";

/** A use, with what is left of its path below the value being described. */
interface Reading extends Pick<Use, "path"> {
  /** Rendering fails if the nearest list has an item without it, or if there is no list and the send lacks it. */
  required: boolean;
}

const listProperties: unknown[] = ["size", "first", "last"];
const timeSchema = z.iso.datetime({ offset: true });

const isItem = (key: unknown): boolean => key === eachItem || typeof key === "number";
const below = (reading: Reading): Reading => ({ ...reading, path: reading.path.slice(1) });

function describeObject(readings: Reading[], samples: Record<string, unknown>[]): Schema {
  const named = readings.filter(({ path }) => path.length > 0 && path[0] !== eachItem);
  const byName = groupBy(named, ({ path }) => String(path[0]));
  const names = [
    ...new Set([...byName.keys(), ...samples.flatMap((sample) => Object.keys(sample))]),
  ].toSorted();
  const required = names.filter((name) =>
    byName.get(name)?.some((reading) => reading.required && !reading.path.includes(eachItem)),
  );
  const properties = names.map((name): [string, Schema] => {
    const values = samples.flatMap((sample) => (Object.hasOwn(sample, name) ? [sample[name]] : []));
    const schema = describe(byName.get(name)?.map(below) ?? [], values);
    if (!schema) return [name, required.includes(name) ? { not: { type: "null" } } : {}];
    return [name, required.includes(name) ? schema : { anyOf: [schema, { type: "null" }] }];
  });
  // A value that is looped over, or handed whole to a filter, may have any fields.
  const additionalProperties = named.length < readings.length;
  return { type: "object", properties: Object.fromEntries(properties), required, additionalProperties };
}

/** Its shape comes from how the template reads it, and its type from the sample data. Undefined: neither tells. */
function describe(readings: Reading[], given: unknown[]): Schema | undefined {
  const samples = given.filter((sample) => sample !== null);
  const keys = readings.flatMap(({ path }) => path[0] ?? []);
  if (samples.some(isRecord)) return describeObject(readings, samples.filter(isRecord));
  if (samples.some(Array.isArray) || keys.some(isItem)) {
    const items = readings.filter(({ path }) => isItem(path[0]));
    const each = items.map((item) => ({
      ...below(item),
      required: item.required && item.path[0] === eachItem,
    }));
    return { type: "array", items: describe(each, samples.flat()) ?? {} };
  }
  if (keys.some((key) => !listProperties.includes(key))) return describeObject(readings, []);
  if (samples.length === 0) return undefined;
  const isTime = samples.every((sample) => timeSchema.safeParse(sample).success);
  const type = [...new Set(samples.map((sample) => typeof sample))];
  return { type, format: isTime ? "date-time" : undefined };
}

/** The JSON Schema of the `data` that a send of this definition takes. */
export async function dataSchemaOf(definition: Definition): Promise<Schema> {
  const readings = (await aside("uses", definition))
    .filter(({ path }) => path[0] === "data")
    .map(({ path, needed, inBranch }) => ({
      path: path.slice(1),
      required: needed === "always" || (needed === "sometimes" && !inBranch && path.includes(eachItem)),
    }));
  const digestKey = pathOfKey(definition.digest?.key ?? "");
  if (digestKey) readings.push({ path: digestKey, required: false });
  return describeObject(readings, [definition.sampleData ?? {}]);
}

export const listDataSchemas = operation({
  permission: "read",
  input: z.strictObject(pageFields(z.string())),
  output: pageOf(
    z.object({
      template: z.string(),
      version: z.number(),
      schema: (z.looseObject({}) as z.ZodType<Schema>).describe("A JSON Schema of its `data`."),
    }),
  ),
  async run(ctx, { limit, cursor }) {
    const rows = await ctx.db.query<{ template: string; version: number; definition: Definition }>(sql`
      select t.key as template, v.number as version, v.definition
      from belfry.templates t join belfry.template_versions v on v.id = t.published_version_id
      where t.archived_at is null and t.key > ${cursor ?? ""} order by t.key limit ${limit + 1}`);
    const schemas = [];
    for (const { definition, ...row } of rows)
      schemas.push({ ...row, schema: await dataSchemaOf(definition) });
    return toPage(
      schemas,
      limit,
      (row) => row,
      (row) => row.template,
    );
  },
});

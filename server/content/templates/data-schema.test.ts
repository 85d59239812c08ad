import { expect, it } from "vitest";
import { interfaceOf } from "#bin/schema-types/index.ts";
import type { Schema } from "#server/platform/text/openapi.ts";
import { dataSchemaOf } from "./data-schema.ts";

async function typeOf(schema: Schema): Promise<string | undefined> {
  const source = await interfaceOf("T", { data: schema }, { isSent: () => true });
  return /data: (.*); }/.exec(source.replaceAll(/\s*\/\*.*\*\//g, "").replaceAll(/\s+/g, " "))?.[1];
}

it.each([
  ["Hi", undefined, "Record<string, never>"],
  ["{{ data.id }} {{ data.note | default: '' }}", undefined, "{ id: NonNullable<unknown>; note?: unknown; }"],
  ["{{ data.id }}", { id: 7, spare: true }, "{ id: number; spare?: boolean | null; }"],
  ["{{ data.at }}", { at: "2027-03-01T09:00:00Z" }, "{ at: string | Date; }"],
  ["{{ data.order['ship to'] }}", undefined, '{ order: { "ship to": NonNullable<unknown>; }; }'],
  [
    "{{ data.tags.size }} {{ data.box.size }}",
    { box: { size: "L" } },
    "{ box: { size: string; }; tags: NonNullable<unknown>; }",
  ],
  ["{{ data.names[0] }}", { names: ["Ada", 2] }, "{ names: readonly (string | number)[]; }"],
  ["{{ data.rows[0][0] }}", { rows: [[1]] }, "{ rows: readonly (readonly number[])[]; }"],
  [
    "Hi",
    { $ref: "a", enum: 1, type: true },
    "{ $ref?: string | null; enum?: number | null; type?: boolean | null; }",
  ],
  [
    "{{ data.map | json }}",
    { map: { a: 1 } },
    "{ map: { a?: number | null; } & { [key: string]: unknown; }; }",
  ],
  [
    "{% for item in data.items %}{{ item.name }}{% if item.sale %}{{ item.was }}{% endif %}{% endfor %}",
    { items: [{ name: "Bell" }] },
    "{ items?: readonly { name: string; sale?: unknown; was?: unknown; }[] | null; }",
  ],
  ["{% if data.gift %}{{ data.giver }}{% endif %}", undefined, "{ gift?: unknown; giver?: unknown; }"],
])("types the data of %s", async (body, sampleData, type) => {
  const schema = await dataSchemaOf({
    category: "transactional",
    sampleData,
    content: { en: { sms: { body } } },
  });
  expect(await typeOf(schema)).toBe(type);
});

it("types one send of a digest, with its key", async () => {
  const content = { en: { sms: { body: "{% for item in digest.items %}{{ item.name }}{% endfor %}" } } };
  const digest = { windowSeconds: 60, key: "post" };
  const schema = await dataSchemaOf({ category: "transactional", digest, content });
  expect(await typeOf(schema)).toBe("{ name: NonNullable<unknown>; post?: unknown; }");
});

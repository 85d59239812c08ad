import { expect, it } from "vitest";
import { typeOf } from "#server/platform/text/schema-types.ts";
import { dataSchemaOf } from "./data-schema.ts";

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
  ["{{ data.names[0] }}", { names: ["Ada", 2] }, "{ names: ReadonlyArray<string | number>; }"],
  ["{{ data.map | json }}", { map: { a: 1 } }, "{ map: { a?: number | null; [name: string]: unknown; }; }"],
  [
    "{% for item in data.items %}{{ item.name }}{% if item.sale %}{{ item.was }}{% endif %}{% endfor %}",
    { items: [{ name: "Bell" }] },
    "{ items?: ReadonlyArray<{ name: string; sale?: unknown; was?: unknown; }> | null; }",
  ],
  ["{% if data.gift %}{{ data.giver }}{% endif %}", undefined, "{ gift?: unknown; giver?: unknown; }"],
])("types the data of %s", async (body, sampleData, type) => {
  const schema = await dataSchemaOf({
    category: "transactional",
    sampleData,
    content: { en: { sms: { body } } },
  });
  expect(typeOf(schema, "sent").replaceAll(/\s+/g, " ")).toBe(type);
});

it("types one send of a digest, with its key", async () => {
  const content = { en: { sms: { body: "{% for item in digest.items %}{{ item.name }}{% endfor %}" } } };
  const digest = { windowSeconds: 60, key: "post" };
  const schema = await dataSchemaOf({ category: "transactional", digest, content });
  expect(typeOf(schema, "sent").replaceAll(/\s+/g, " ")).toBe(
    "{ name: NonNullable<unknown>; post?: unknown; }",
  );
});

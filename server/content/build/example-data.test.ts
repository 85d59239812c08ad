import { expect, it } from "vitest";
import { exampleData } from "./example-data.ts";
import { usesIn } from "./checks.ts";

it.each([
  ["{{ data.id }} {{ data.note | default: '' }}", undefined, { id: "…" }],
  ["{{ data.who.name }} {{ data.who.id }}", { who: { id: 0 } }, { who: { id: 0, name: "…" } }],
  ["{{ data.lines[1]['ship to'] }}", undefined, { lines: [{ "ship to": "…" }, { "ship to": "…" }] }],
  ["{{ data.tags.size }}{% for i in data.items %}{{ i.sku }}{% endfor %}", { tags: [1] }, { tags: [1] }],
])("gives an example of all that %s needs", (body, sample, example) => {
  const uses = usesIn({ category: "transactional", content: { en: { sms: { body } } } });
  expect(exampleData(uses, sample)).toEqual(example);
});

import { describe, expect, it } from "vitest";
import type { Rendering } from "../definition/version.ts";
import { secretMask } from "#server/platform/text/mask.ts";
import { compile, links } from "../publishing/testing.ts";

const numbers = (count: number, from = 0): number[] => Array.from({ length: count }, (_, at) => from + at);
const data = {
  ids: numbers(11_000),
  seen: numbers(11_000, 50_000),
  rows: numbers(5000).map((id) => ({ id })),
  spaces: `a${" ".repeat(200_000)}b`,
  letters: "a".repeat(200_000),
  secret: secretMask,
};

async function sms(body: string, cpuLimitMs?: number): Promise<Rendering<"sms">> {
  const template = await compile({ secretVariables: ["secret"], content: { en: { sms: { body } } } });
  return template.render("sms", "en", { recipient: {}, data, links, now: new Date(0), cpuLimitMs });
}

const tooSlow = { error: "The template takes too long to render.", tooSlow: true };
const repeat = (tags: string): string => `{% for n in (1..50000) %}${tags}{% endfor %}`;

describe("the limit on a message's processor time", () => {
  // Unchecked, each of these would run for far longer than a test may.
  it.each([
    ...["where", "reject", "group_by", "has", "find", "find_index"].map(
      (name) => `{{ data.ids | ${name}_exp: "i", "data.seen contains i" | size }}`,
    ),
    `{{ data.ids | has_exp: "i", "data.ids | has_exp: 'j', 'false'" }}`,
    '{{ data.spaces | split: " " | size }}',
    '{{ data.letters | append: data.spaces | append: data.spaces | split: " " | size }}',
    '{% assign end = data.letters | append: "b" %}{{ data.letters | append: data.letters | remove_last: end | size }}',
    '{{ (1..1000000) | join | split: " " | sort_natural | size }}',
    "{% assign a = (1..2000000) %}{% for n in (1..999) %}{% if a contains 0 %}{% endif %}{% endfor %}",
    repeat("{% if data.ids == data.ids %}{% endif %}"),
    repeat("{% case data.ids %}{% when data.ids %}{% endcase %}"),
    repeat("{% assign a = data.rows | find: 'id', -1 %}"),
    repeat("{% assign a = data.rows | where: 'id', -1 %}"),
    repeat("{% assign a = data.ids | sum %}"),
    repeat("{% assign a = data.letters | url_encode %}"),
    repeat("{% assign a = data.letters | slugify %}"),
  ])("stops %s", async (source) => {
    const rendering = await sms(source, 15);
    // One that fills the memory first is stopped just as well.
    if (!("error" in rendering && rendering.error.includes("memory"))) expect(rendering).toEqual(tooSlow);
  });

  it("holds without being asked for, and cannot be raised", async () => {
    expect(await sms('{{ data.ids | where_exp: "i", "data.seen contains i" | size }}', 1e9)).toEqual(tooSlow);
  });

  it("is not forgiven along with the mistakes that a masked secret causes", async () => {
    expect(await sms('{{ data.absent }}{{ data.spaces | split: " " | size }}', 15)).toEqual(tooSlow);
  });

  it.each(["push: a", "unshift: a", "concat: a"])("refuses a list that doubles by %s", async (filter) => {
    const source = `{% assign a = data.letters | split: "," %}{% for n in (1..20) %}{% assign a = a | ${filter} %}{% endfor %}`;
    const template = await compile({ content: { en: { sms: { body: `${source}{{ a | sort | size }}` } } } });
    expect(template.render("sms", "en", { recipient: {}, data, links, now: new Date(0) })).toEqual({
      error: "The list is too large.",
    });
  });

  it("lets large work through that fits", async () => {
    const loop =
      "{% for row in data.rows limit: 100 %}{{ data.rows | where: 'id', row.id | size }}{% endfor %}";
    expect(await sms(`${loop} {{ data.letters | upcase | size }} {{ data.ids | sort | last }}`)).toEqual({
      content: { body: `${"1".repeat(100)} 200000 10999` },
    });
  });
});

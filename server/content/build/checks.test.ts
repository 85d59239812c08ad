import { expect, it } from "vitest";
import { checkDefinition } from "./checks.ts";
import { definitionSchema, type LocaleContent, type Problem } from "../definition/definition.ts";
import { compile, workspace } from "../publishing/testing.ts";

function problemsOf(en: LocaleContent): Problem[] {
  return checkDefinition(definitionSchema.parse({ category: "marketing", content: { en } }));
}

it.each([
  ["Hi\n  {% if data.a %}x", 2, 3, "not closed"],
  ["Hi\n\n{{ data.a ", 3, 1, "not closed"],
  ["a {{ data.a | upcsae }}", 1, 3, "upcsae"],
  ["a\n{% endif %}", 2, 1, "endif"],
  ["Hi {{ data.first name }}", 1, 4, "a name with spaces"],
  ["{% if data.a == %}x{% endif %}", 1, 1, "Something is missing"],
  ["{{ data.a | default: “there” }}", 1, 22, "straight quotes"],
  ["{% if data.a == “b” %}x{% endif %}", 1, 18, "straight quotes"],
  ['{% if data.a = "b" %}x{% endif %}', 1, 15, "two equals signs"],
  ["{% if data.a && data.b %}x{% endif %}", 1, 15, 'the words "and"'],
  ["{{ data.a | default: there }}", 1, 22, 'no variable "there"'],
  ["[Go](https://a.example/%7B%7B%20data.id%20%7D%7D)", 1, 24, "percent-encoded"],
  ["Hi *|FNAME|*", 1, 4, "another tool"],
  ["Hi *|IF:FNAME != x|*", 1, 4, "another tool"],
  ["Hi *|ELSE:|*", 1, 4, "another tool"],
  [`Hi *|INTERESTED:Topics:${"Gardening,".repeat(8)}Tea|*`, 1, 4, "another tool"],
  ["[Go](https://a.example/?to=*%7CEMAIL%7C*)", 1, 28, "another tool"],
  ["1\\. \\*|FNAME|\\*", 1, 5, "*|FNAME|* is another"],
  ["Hi %%first_name%%", 1, 4, "another tool"],
  ["Hi [firstname,fallback=there]", 1, 4, "another tool"],
  ["Hi {{ .Subscriber.Name }}", 1, 4, "another tool"],
  ["Hi {{#if name}}", 1, 4, "another tool"],
  ["Hi {{ first_name }}", 1, 7, "data.first_name"],
  ["Hi {{ recipient.firstName }}", 1, 7, "recipient has id, name"],
  ["{{ links.unsubscrib }}", 1, 4, "links has"],
])("finds the mistake in %j", (markdown, line, column, words) => {
  const problem = { severity: "error", field: "content.en.email.markdown", line, column };
  const message: unknown = expect.stringContaining(words);
  expect(problemsOf({ email: { subject: "s", markdown } })).toEqual([{ ...problem, message }]);
});

it.each([
  "50%OFF% is not a tag, nor is https://a.example/%E3%83%AB%CAFE%20 or 20%-30%",
  "{% raw %}*|FNAME|* {{ x }}{% endraw %}",
  "{% for i in data.a %}{{ forloop.index }}{{ i.b }}{% endfor %}{% increment n %}{{ n }}",
  "|*a*|*b*|\n|-|-|",
])("finds none in %j", (markdown) => {
  expect(problemsOf({ email: { subject: "s", markdown } })).toEqual([]);
});

it("names the block at fault, and warns of a name with no default", () => {
  const blocks = [
    { type: "text" as const, markdown: "{% assign n = 1 %}{{ recipient.name }}" },
    { type: "columns" as const, columns: [[{ type: "button" as const, text: "{{ n }}", url: "" }], []] },
    { type: "image" as const, src: "logo.png", alt: "", showIf: "data.a | nope" },
  ];
  expect(
    problemsOf({ email: { subject: " ", blocks } })
      .map(({ severity, field }) => `${severity} ${field}`)
      .toSorted(),
  ).toEqual([
    "error content.en.email.blocks.1.columns.0.0.url",
    "error content.en.email.blocks.2.showIf",
    "error content.en.email.blocks.2.src",
    "error content.en.email.subject",
    "warning content.en.email.blocks.0.markdown",
  ]);
});

it("warns of each value that someone on that channel may lack", () => {
  const body = "{{ recipient.id }} {{ recipient.timeZone }} {{ recipient.email }} {{ recipient.locale }}";
  expect(
    problemsOf({ email: { subject: "s", html: body }, sms: { body } }).map(
      ({ field, message }) => `${field} ${/recipient\.\w+/.exec(message)?.[0]}`,
    ),
  ).toEqual([
    "content.en.email.html recipient.locale",
    "content.en.sms.body recipient.email",
    "content.en.sms.body recipient.locale",
  ]);
});

it("follows the fallback chain per channel, however a tag is spelled", async () => {
  const sms = { body: "x" };
  const push = { title: "t", body: "b" };
  const template = await compile({
    defaultLocale: "DE",
    content: {
      fr_ca: { sms },
      FR: { sms, push },
      de: { sms },
      es: { push },
      en: { push },
      "zh-hant": { sms },
      zh: { sms },
    },
  });
  const choose = (
    channel: "sms" | "push" | "email",
    wanted: string | null,
    defaultLocale = "es",
  ): string | undefined => template.chooseLocale(channel, wanted, { ...workspace, defaultLocale });
  expect(
    ["fr-CA", "FR_ca.UTF-8", "fr-BE", "zh-TW", "zh-CN", "it", "?", null].map((tag) => choose("sms", tag)),
  ).toEqual(["fr-CA", "fr-CA", "fr", "zh-Hant", "zh", "de", "de", "de"]);
  expect([
    choose("push", "fr-CA"),
    choose("push", "it"),
    choose("push", "it", "nl"),
    choose("email", "fr"),
  ]).toEqual(["fr", "es", "en", undefined]);
  await expect(compile({ content: { "fr-CA": { sms }, fr_ca: { sms } } })).rejects.toThrow("given twice");
});

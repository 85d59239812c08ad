import type { JSONContent } from "@tiptap/core";
import fc from "fast-check";
import { Parser } from "htmlparser2";
import { describe, expect, it } from "vitest";
import { markdownToHtml as markdownAsSent } from "#server/content/build/markdown.ts";
import { Placeholders } from "#server/content/liquid/placeholders.ts";
import { completeAddress, labelOf } from "./liquid.ts";
import { fitsRichText, toEditorHtml, toMarkdown } from "./markdown.ts";

const elements = { bold: "strong", italic: "em", strike: "del", link: "a" };
type Mark = keyof typeof elements;

function text(words: string, ...marks: Mark[]): JSONContent {
  const attrs = { href: "https://example.com/a (b)" };
  return {
    type: "text",
    text: words,
    marks: marks.map((type) => (type === "link" ? { type, attrs } : { type })),
  };
}
const paragraph = (...content: JSONContent[]): JSONContent => ({ type: "paragraph", content });
const item = (...content: JSONContent[]): JSONContent => ({ type: "listItem", content });
const write = (...content: JSONContent[]): string => toMarkdown({ content });

/** Each visible character, with the elements around it. */
function charactersOf(html: string): string[] {
  const open: string[] = [];
  const found: string[] = [];
  new Parser({
    onopentag: (name) => open.push(name),
    onclosetag: () => open.pop(),
    ontext: (words) =>
      found.push(...(words.match(/\S/gu) ?? []).map((char) => `${char} ${open.toSorted().join()}`)),
  }).end(html);
  return found;
}

describe("rich text as Markdown", () => {
  it("reaches the reader with every character and its formatting, whatever the punctuation", () => {
    const pieces = [
      ..."*_~`[]()<>!#|\\&-+=:.\"' \t語「a1".split(""),
      "    ",
      "&amp;",
      "<b>",
      "1. ",
      "---",
      "~~",
      "x_y",
    ];
    const run = fc.record({
      words: fc
        .array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 5 })
        .map((parts) => parts.join("")),
      marks: fc.subarray<Mark>(["bold", "italic", "strike", "link"], { maxLength: 3 }),
      breaks: fc.boolean(),
    });
    fc.assert(
      fc.property(fc.array(run, { maxLength: 6 }), (runs) => {
        const nodes = runs.flatMap(({ words, marks, breaks }) => [
          text(words, ...marks),
          ...(breaks ? [{ type: "hardBreak" }] : []),
        ]);
        const markdown = write(paragraph(...nodes));
        const typed = runs.flatMap(({ words, marks }) =>
          (words.match(/\S/gu) ?? []).map(
            (char) => `${char} ${["p", ...marks.map((mark) => elements[mark])].toSorted().join()}`,
          ),
        );
        expect(charactersOf(markdownAsSent(markdown, new Placeholders(markdown)))).toEqual(typed);
        expect(fitsRichText(markdown)).toBe(true);
      }),
      { seed: 4, numRuns: 500 },
    );
  });

  it("is written as a person would write it", () => {
    const nested = { type: "bulletList", content: [item(paragraph(text("inner")))] };
    const list = {
      type: "orderedList",
      attrs: { start: 1 },
      content: [item(paragraph(text("one")), nested), item(paragraph(text("two")))],
    };
    const intro = paragraph(
      text("Note:", "bold"),
      text(" see https://example.com/~a_b_/c and "),
      text("this", "link"),
    );
    expect(write(intro, paragraph(), list)).toBe(
      "**Note:** see https://example.com/~a_b_/c and [this](https://example.com/a%20%28b%29)\n\n1. one\n   - inner\n2. two",
    );
  });

  it("leaves Liquid as it is, in text and in addresses", () => {
    const source = '{{ data.list[0] | default: "*<x>*" }}';
    const link = { type: "link", attrs: { href: "https://example.com/?q={{ data.q | url_encode }}" } };
    const markdown = write(
      paragraph({ type: "liquid", attrs: { source }, marks: [link] }, text(" {% if a_ < b %}")),
    );
    expect(markdown).toBe(`[${source}](${link.attrs.href}) {% if a_ < b %}`);
    expect(toEditorHtml(markdown)).toContain(
      `<a href="${link.attrs.href}"><span data-liquid="{{ data.list[0] | default: &quot;*&lt;x&gt;*&quot; }}"></span></a>`,
    );
  });

  it.each([
    "| a |\n|---|\n| b |",
    "{% for x in data.xs %}\n- {{ x }}\n{% endfor %}",
    "# Title",
    "![a](https://example.com/a.png)",
    '<p style="color:red">a</p>',
    "<!-- a -->",
    "`a`",
  ])("keeps %j as source, since rich text would lose some of it", (markdown) =>
    expect(fitsRichText(markdown)).toBe(false),
  );
});

it.each([
  [" example.com/offer ", "https://example.com/offer"],
  ["help@example.com", "mailto:help@example.com"],
  ["medium.com/@acme", "https://medium.com/@acme"],
  ["tel:+15550100", "tel:+15550100"],
  ["{{ data.url }}", "{{ data.url }}"],
])("completes the address %j", (typed, address) => expect(completeAddress(typed)).toBe(address));

it("names a chip by what it prints or tests", () => {
  const tags = [
    '{{- recipient.name | default: "you" -}}',
    "{% if recipient.attributes.vip %}",
    "{% endif %}",
  ];
  expect(tags.map(labelOf)).toEqual(["name", "if vip", "end if"]);
});

it.each([
  ["https://example.com/a_b_", "https://example.com/a_b_", ""],
  ["https://example.com/a_b_", "https://example.com/a_b_", "."],
  ["https://example.com/a", "https://example.com/a", "*]"],
  ["www.example.com/a_b_/c", "http://www.example.com/a_b_/c", ""],
  ["www.example.com/a_b_", "http://www.example.com/a_b_", ","],
])("keeps backslashes out of the bare link %s", (address, href, after) => {
  const markdown = toMarkdown({
    content: [{ type: "paragraph", content: [text(`See ${address}${after} now`)] }],
  });
  expect(toEditorHtml(markdown)).toBe(`<p>See <a href="${href}">${address}</a>${after} now</p>\n`);
});

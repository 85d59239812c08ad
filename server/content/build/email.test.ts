import fc from "fast-check";
import { DomUtils, parseDocument } from "htmlparser2";
import { describe, expect, it } from "vitest";
import { contrast, light, themeFor } from "#emails/theme.ts";
import type { Content } from "#server/channels/registry.ts";
import { brandSchema, type EmailDefinition } from "../definition/definition.ts";
import { compile, links, render, type Values } from "../publishing/testing.ts";

type Email = Partial<EmailDefinition>;

async function email(
  given: Email,
  data: Values["data"] = {},
  category = "transactional",
): Promise<Content["email"]> {
  const template = await compile({ category, content: { en: { email: { subject: "Hello", ...given } } } });
  return render(template, "email", { data });
}

function elements(
  html: string,
  name = "*",
): { name: string; attribs: Record<string, string>; text: string }[] {
  return DomUtils.findAll(
    (element) => name === "*" || element.name === name,
    parseDocument(html).children,
  ).map((element) => ({ name: element.name, attribs: element.attribs, text: DomUtils.textContent(element) }));
}

describe("text stays text", () => {
  const awkward = fc
    .array(
      fc.oneof(
        fc.constantFrom(
          ...`<b> </p> " ' & &amp; ** _ [a](b) ) \` # | \\ {{data.v}} {%raw%} $& lq0z0z ? % = \r\nBcc:a@b.c`.split(
            " ",
          ),
        ),
        fc.string({ unit: "grapheme", maxLength: 4 }),
      ),
      { maxLength: 6 },
    )
    .map((pieces) => `x${pieces.join("")}x`);
  const link = "https://shop.example/find?q={{ data.v }}&page=1";

  it.each<Email>([
    { html: `<p title='{{ data.v }}'><strong>{{ data.v }}</strong> <a href="${link}">Find</a></p>` },
    { markdown: `**{{ data.v }}** [Find](${link})` },
    {
      blocks: [
        { type: "text", markdown: "{% capture v %}**{{ data.v }}**{% endcapture %}{{ v }}" },
        { type: "button", text: "{{ data.v | escape }}", url: link },
      ],
    },
  ])("in any body (%#)", async (body) => {
    const written = { subject: "{{ data.v }}", preheader: "{{ data.v }}", ...body };
    const template = await compile({ content: { en: { email: written, sms: { body: "{{ data.v }}" } } } });
    const shape = (html: string): string[] =>
      elements(html).map(({ name, attribs }) => `${name} ${Object.keys(attribs).join()}`);
    const plain = shape(render(template, "email", { data: { v: "x" } }).html);

    fc.assert(
      fc.property(awkward, (v) => {
        const { subject, html, text } = render(template, "email", { data: { v } });
        expect(shape(html)).toEqual(plain);
        expect(elements(html, "strong")[0]?.text).toBe(v);
        const href = elements(html, "a")[0]?.attribs.href ?? "";
        expect([...new URL(href).searchParams]).toEqual([
          ["q", v],
          ["page", "1"],
        ]);
        expect(text).toContain(v);
        expect(text).toContain(href);
        expect(subject).toBe(v.replaceAll(/(\r\n)+/g, " "));
        expect(render(template, "sms", { data: { v } }).body).toBe(v);
      }),
      { seed: 4, numRuns: 100 },
    );
  });

  it.each([
    ["{{ data.v }}", "https://a.example/é?x=1&y=%20", "https://a.example/é?x=1&y=%20"],
    ["{{ data.v }}", "shop://orders/1", "shop://orders/1"],
    ["https://a.example{{ data.v }}", "/a b?c=1", "https://a.example/a%20b?c=1"],
    ["https://a.example/o/{{ data.v }}/track", "#1?x", "https://a.example/o/%231%3Fx/track"],
    ["https://{{ data.v }}.a.example/", "eu-1", "https://eu-1.a.example/"],
    ["https://{{ data.v }}/x", "a.example:8443", "https://a.example:8443/x"],
    ["https://a.example{{ data.v }}{{ data.v | slice: 1 }}", "/a", "https://a.example/aa"],
    ["https://a.example/blog/{{ data.v }}", "2027/v1..2", "https://a.example/blog/2027/v1..2"],
    ["mailto:{{ data.v }}", "a@b.example?bcc=c", "mailto:a@b.example%3Fbcc=c"],
    ["https://a.example/?q={{ data.v | url_encode }}", "a&b", "https://a.example/?q=a%26b"],
    ["{% assign q = data.v | url_encode %}https://a.example/?q={{ q }}", "a&b", "https://a.example/?q=a%26b"],
    [
      "{% if data.x %}https://a.example/?a=1{% else %}{{ data.v }}{% endif %}",
      "https://b.example/?b",
      "https://b.example/?b",
    ],
  ])("in the link %s", async (url, v, expected) => {
    const en = {
      email: { subject: "s", html: `<a href="${url}">Go</a>` },
      push: { title: "t", body: "b", url },
    };
    const template = await compile({ content: { en } });
    expect(elements(render(template, "email", { data: { v } }).html, "a")[0]?.attribs.href).toBe(expected);
    expect(render(template, "push", { data: { v } }).url).toBe(expected);
  });

  it.each([
    ["https://{{ data.v }}.a.example/", "b.example/", "host name"],
    ["https://app-{{ data.v }}.a.example/", "x@b.example#", "host name"],
    ["https://a.example{{ data.v }}", ".b.example/", "change the link's host"],
    ["https://a.example{{ data.v }}", "@b.example", "change the link's host"],
    ["https://a.example/o/{{ data.v }}/track", "../../logout", "out of the link's path"],
    ["https://a.example/o/{{ data.v }}/track", "1/%2E%2e", "out of the link's path"],
    ["{{ data.v }}", ["java", ["script:x"]], "not a safe address"],
  ])("in the link %s, refuses %j, which would lead elsewhere", async (url, v, words) => {
    await expect(email({ markdown: `[Go](${url})` }, { v })).rejects.toThrow(words);
  });

  it("refuses a value that would make a link run code, and a place where escaping cannot help", async () => {
    for (const v of ["javascript:alert(1)", " Java\tScript:alert(1)", "data:text/html,x"]) {
      await expect(email({ markdown: "[Go]({{ data.v }})" }, { v })).rejects.toThrow("not a safe address");
    }
    await expect(email({ html: "<a href={{ data.v }}>Go</a>" })).rejects.toThrow(
      "inside an attribute's quotes",
    );
    await expect(email({ html: "<p {{ data.v }}>Go</p>" })).rejects.toThrow("inside an attribute's quotes");
  });

  it("never lets a value name an element, or pass for a capture", async () => {
    const v = "img src=x onerror=alert(1)";
    for (const body of ["html", "markdown"]) {
      const { html, text } = await email({ [body]: "Ada <{{ data.v }}>" }, { v });
      expect([elements(html, "img"), text]).toEqual([[], `Ada <${v}>`]);
    }
    await expect(email({ html: "<h{{ data.v }}>Hi</h1>" })).rejects.toThrow("inside an attribute's quotes");
    const captured = "{% capture c %} <b>x</b> {% endcapture %}{{ c | strip }}{{ data.v }}";
    expect((await email({ html: captured }, { v: "<b>x</b>" })).html).toBe("<b>x</b>&lt;b&gt;x&lt;/b&gt;");
  });

  it("prints HTML only when asked, and keeps it out of the text part", async () => {
    const body = "<p>{{ data.v | raw }}</p><p>{{ data.n | newline_to_br }}</p><p>{% cycle data.n, 1 %}</p>";
    expect(await email({ html: body }, { v: "<i>A &amp; B</i>", n: "1<\n2" })).toMatchObject({
      html: "<p><i>A &amp; B</i></p><p>1&lt;<br />\n2</p><p>1&lt;\n2</p>",
      text: "A & B\n\n1<\n2\n\n1<\n2",
    });
  });

  it("never reads the brand, a raw block or an entity as Liquid", async () => {
    const en = { email: { subject: "s", markdown: "{% raw %}{{ a }}{% endraw %} &#123;&#123; b }}" } };
    const template = await compile({ content: { en } }, { name: "{{ data.x }} <Co> {% if %}" });
    expect(render(template, "email").text).toBe("{{ a }} {{ b }}\n\n{{ data.x }} <Co> {% if %}");
  });
});

describe("bodies", () => {
  it("sends html as given, with a text part made from it", async () => {
    const html = `<!DOCTYPE html><html><head>{% assign who = data.who %}<title>{{ who }}</title><style>p{color:red}</style></head>
<body><h1 {% if data.who %}class=big{% endif %}>Hi {{- who }}</h1><table>{% for i in (1..2) %}<tr><td>Row</td><td>{{ i }}</td></tr>{% endfor %}</table>
<a href='https://a.example'>https://a.example</a></body></html>`;
    const sent = await email({ html }, { who: "Ada" });
    expect(sent.html).toBe(`<!DOCTYPE html><html><head><title>Ada</title><style>p{color:red}</style></head>
<body><h1 class=big>HiAda</h1><table><tr><td>Row</td><td>1</td></tr><tr><td>Row</td><td>2</td></tr></table>
<a href='https://a.example'>https://a.example</a></body></html>`);
    expect(sent.text).toBe("HiAda\n\nRow 1\nRow 2\n\nhttps://a.example");
  });

  it("makes a text part of HTML that branches inside its markup", async () => {
    const html = `{% if data.a %}<a href="https://a.example">{% else %}<a href="https://b.example">{% endif %}Go</a><ul>{% for i in (1..2) %}<li>{{ i }}</li>{% endfor %}</ul>`;
    expect((await email({ html })).text).toBe("( https://b.example ) Go\n\n- 1\n- 2\n");
  });

  it("counts from the start in each part", async () => {
    const html = "{% increment n %}{% increment n %}";
    expect(await email({ html })).toMatchObject({ html: "01", text: "01" });
  });

  it("gives an email that is all picture a text part too", async () => {
    expect((await email({ html: '<img src="https://a.example/a.png" alt="Half price">' })).text).toBe(
      "Half price",
    );
    expect((await email({ html: '<img src="https://a.example/a.png">' })).text).toBe("Hello");
  });

  it("repeats only the list items and table rows that a loop encloses", async () => {
    const loop = (line: string): string => `{% for i in data.items %}\n${line}\n{% endfor %}`;
    const markdown = `Before\n${loop("- {{ i }}")}\n\n| A | B |\n|---|---|\n${loop("| {{ i }} | b |")}\n\n{% if data.no %}\nHidden\n{% endif %}\nAfter`;
    const { html, text } = await email({ markdown }, { items: ["x", "y"] });
    expect(elements(html, "ul")).toHaveLength(1);
    expect(elements(html, "li").map((item) => item.text)).toEqual(["x", "y"]);
    expect(elements(html, "p").map((item) => item.text)).toEqual(["Before", "After"]);
    expect(text).toBe("Before\n\n- x\n- y\n\nA | B\nx | b\ny | b\n\nAfter");
  });

  it("leaves out a block whose condition is false, from both parts", async () => {
    const blocks: Email["blocks"] = [
      { type: "heading", text: "Gold", showIf: 'data.tier == "gold" and data.n > 1' },
      { type: "text", markdown: "Everyone" },
    ];
    expect((await email({ blocks }, { tier: "gold", n: 2 })).text).toBe("Gold\n\nEveryone");
    const { html, text } = await email({ blocks });
    expect([text, elements(html, "h1")]).toEqual(["Everyone", []]);
  });

  it("puts the preheader first and hidden, and takes the sender from the template or else the brand", async () => {
    const given = {
      subject: "s",
      html: "<body><p>Hi</p></body>",
      preheader: "A & B",
      from: "Acme, Inc. <a@example.com>",
    };
    const template = await compile(
      { content: { en: { email: given } } },
      { from: "b@example.com", replyTo: "c@example.com" },
    );
    const sent = render(template, "email");
    expect(sent).toMatchObject({ from: given.from, replyTo: "c@example.com", text: "Hi" });
    expect(sent.html).toMatch(/^<body><div style="display:none[^>]*>A &amp; B/);
    await expect(email({ html: "x", from: "a@example.com\r\nBcc: b@example.com" })).rejects.toThrow(
      "an address on one line",
    );
  });

  it("keeps links and buttons legible in any brand colour", () => {
    const colour = fc.stringMatching(/^#[\da-f]{6}$/);
    fc.assert(
      fc.property(colour, colour, (accentColor, page) => {
        const theme = themeFor(brandSchema.parse({ accentColor }), page, "en");
        const ratios = [
          contrast(theme.link, light.card),
          contrast(theme.onAccent, theme.accent),
          contrast(theme.onPage, page),
        ];
        expect(Math.min(...ratios)).toBeGreaterThanOrEqual(4.5);
      }),
      { seed: 4 },
    );
  });
});

describe("a marketing email", () => {
  const anchor = '<a href="{{ links.unsubscribe }}">Leave</a>';

  it.each([
    "<html><body><p>Sale</p></body></html>",
    `<p>Sale</p><!-- ${anchor} -->`,
    `<p>Sale</p><div style="display: none">${anchor}</div>`,
    `<p>Sale</p>{% if data.never %}${anchor}{% endif %}`,
    `<p>Sale</p>{% comment %}${anchor}{% endcomment %}`,
    '<p>Sale</p><a href="{{ links.unsubscribe }}"> </a>',
  ])("gains a visible unsubscribe link: %s", async (html) => {
    const sent = await email({ html, text: "Sale" }, {}, "marketing");
    expect(elements(sent.html, "a").at(-1)).toMatchObject({
      text: "Unsubscribe",
      attribs: { href: links.unsubscribe },
    });
    expect(sent.text).toBe(`Sale\n\nUnsubscribe: ${links.unsubscribe}`);
  });

  it("keeps the author's own link, also inside the font-size:0 cells that email builders make", async () => {
    for (const html of [anchor, `<div style="font-size:0px"><p style="font-size:13px">${anchor}</p></div>`]) {
      expect(elements((await email({ html }, {}, "marketing")).html, "a")).toHaveLength(1);
    }
  });

  it("gains the link inside its body, also after letters that are longer in lower case", async () => {
    const sent = await email({ html: "<html><body><p>İNDİRİM</p></body></html>" }, {}, "marketing");
    expect(sent.html).toMatch(/İNDİRİM<\/p><p .*Unsubscribe<\/a><\/p><\/body><\/html>$/);
  });

  it("cannot lose the link to an unclosed comment or a stray break", async () => {
    await expect(email({ html: "<p>Sale</p><!-- oops" }, {}, "marketing")).rejects.toThrow("would be hidden");
    await expect(
      email({ markdown: "Sale{% if data.a %}{% break %}{% endif %}" }, {}, "marketing"),
    ).rejects.toThrow("loop");
  });
});

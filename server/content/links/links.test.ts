import fc from "fast-check";
import { decodeHTML } from "entities";
import { describe, expect, it } from "vitest";
import { type CompiledContent, compileContent } from "../rendering/compiled.ts";
import { secretMask } from "#server/platform/text/mask.ts";
import { compile, render } from "../publishing/testing.ts";

type Data = Record<string, unknown>;

/** One template that has `link` in every place where a link can be written. `setup` comes before it. */
async function everywhere(link: string, setup = ""): Promise<(data: Data) => Record<string, string>> {
  const sentence = `${setup}Open ${link} today`;
  const html = `${setup}<a class=x href="${link}">Go</a><img alt="" SRC='${link}'>
    <!--[if mso]><v:roundrect href="${link}"><![endif]--><p>Or paste<br>${link}</p><a href="${link}">${link}</a>`;
  const template = await compile({
    content: {
      en: {
        email: { subject: "s", html },
        sms: { body: sentence },
        push: { title: "t", body: sentence, url: setup + link },
      },
      de: {
        email: { subject: "s", markdown: `${setup}\n\n[Go](${link})\n\nOr ${link} today`, text: sentence },
      },
      fr: { email: { subject: "s", blocks: [{ type: "button", text: "Go", url: setup + link }] } },
    },
  });
  return (data) => {
    const [en, de, fr] = ["en", "de", "fr"].map((locale) =>
      render(template, "email", { data, recipient: { locale } }),
    );
    const push = render(template, "push", { data });
    const inHtml = (pattern: RegExp, text = en?.html): string =>
      decodeHTML(pattern.exec(text ?? "")?.[1] ?? "?");
    const inText = (pattern: RegExp, text = ""): string => pattern.exec(text)?.[1] ?? "?";
    return {
      href: inHtml(/href="(.*?)"/),
      src: inHtml(/SRC='(.*?)'/),
      vml: inHtml(/roundrect href="(.*?)"/),
      pasted: inHtml(/<br>(.*?)<\/p>/),
      label: inHtml(/">([^<>]*)<\/a>$/),
      madeText: inText(/Go \( (\S*) \)/, en?.text),
      pastedInText: inText(/Or paste\n(.*)/, en?.text),
      markdown: inHtml(/href="(.*?)"/, de?.html),
      autolink: inHtml(/Or (?:<a[^>]*>)?(.*?)(?:<\/a>)? today/, de?.html),
      ownText: inText(/Open (.*) today/, de?.text),
      button: inHtml(/href="(.*?)"/, fr?.html),
      sms: inText(/Open (.*) today/, render(template, "sms", { data }).body),
      pushBody: inText(/Open (.*) today/, push.body),
      pushUrl: push.url ?? "?",
    };
  };
}

function expectEverywhere(found: Record<string, unknown>, expected: unknown): void {
  expect(found).toEqual(Object.fromEntries(Object.keys(found).map((place) => [place, expected])));
}

const awkward = fc
  .array(
    fc.oneof(
      fc.constantFrom(
        ..."+ & = # ? % %20 / \\ ' \" <b> &amp; ( ) . , ; @ https://a.example/?b=1 \n".split(" "),
        " ",
      ),
      fc.string({ unit: "grapheme", minLength: 1, maxLength: 2 }),
    ),
    { minLength: 1, maxLength: 5 },
  )
  .map((pieces) => pieces.join(""));

const start = "https://shop.example/a?e=";

describe("a URL parser gets a value back", () => {
  it.each<[link: string, setup?: string]>([
    [`${start}{{ data.v }}&z=1`],
    [`${start}{% echo data.v %}&z=1`],
    [`${start}{{ data.none | default: data.v }}&z=1`],
    [`${start}{{ data.v | url_encode }}&z=1`],
    [`${start}{{ data.v | cgi_escape | escape }}&z=1`],
    [`${start}{{ data.v | uri_escape }}&z=1`],
    [`${start}{{ data.v | escape }}&z=1`],
    [`${start}{{ data.v | escape | url_encode }}&z=1`],
    [`${start}{{ data.v | url_encode | replace: '+', '%20' }}&z=1`],
    [`${start}{{ data.v | append: '&z=1' }}`],
    ["https://shop.example/a?{% if data.v %}e={{ data.v }}{% else %}no{% endif %}&z=1"],
    ["https://shop.example/a?{% for p in data.pairs %}{{ p[0] }}={{ p[1] }}&{% endfor %}z=1"],
    ["{{ data.base }}?e={{ data.v }}&z=1"],
    ["{{ data.base }}&e={{ data.v }}&z=1"],
    ["{{ data.base | append: '?z=1' }}?e={{ data.v }}"],
    ["{{ data.withQuery }}?e={{ data.v }}"],
    ["{{ data.open }}{{ data.v }}"],
    ["{{ data.base | append: '?e=' | append: data.v | append: '&z=1' }}"],
    ["{{ data.v | prepend: '?z=1&e=' | prepend: data.base }}"],
    ["{{ data.pattern | replace: 'VALUE', data.v }}"],
    [`${start}{{ data.v | replace: '+', '%2B' | replace: ' ', '+' }}&z=1`],
    [
      "https://shop.example/a?{{ all | join: '&' }}",
      "{% assign e = 'e=' | append: data.v %}{% assign all = '' | split: '' | push: e | push: 'z=1' %}",
    ],
    ["myapp://open?e={{ data.v }}&z=1"],
    ["mailto:help@shop.example?z=1&e={{ data.v | url_encode }}"],
    [`${start}{{ e }}&z=1`, "{% assign e = data.v %}"],
    [`${start}{{ f }}&z=1`, "{% assign e = data.v | url_encode %}{% assign f = e %}"],
    [`${start}{{ e }}&z=1`, "{% assign e = data.v | url_encode %}{% assign e = data.v %}"],
    [`${start}{{ e }}&z=1`, "{% assign e = data.v | escape %}"],
    [`${start}{{ e }}&z=1`, "{% capture e %}{{ data.v }}{% endcapture %}"],
    [`${start}{{ e }}&z=1`, "{% capture e %}{{ data.v | url_encode }}{% endcapture %}"],
    ["{{ u }}", `{% capture u %}${start}{{ data.v }}&z=1{% endcapture %}`],
    ["{{ u | strip }}", `{% capture u %}\n${start}{{ data.v }}&z=1\n{% endcapture %}`],
    ["{{ u }}&z=1", `{% assign u = '${start}' | append: data.v %}`],
    ["{{ u }}&z=1", `{% assign e = data.v | url_encode %}{% assign u = '${start}' | append: e %}`],
    ["{{ data.none | default: u }}&z=1", `{% assign u = '${start}' | append: data.v %}`],
    ["https://shop.example/a?{{ q }}", "{% capture q %}e={{ data.v }}&z=1{% endcapture %}"],
    ["https://shop.example/a{{ mark }}e={{ data.v }}&z=1", "{% assign mark = '?' %}"],
  ])("from %s (%#)", async (link, setup) => {
    const linksFor = await everywhere(link, setup);
    const base = "https://shop.example/a";
    const given = { base, withQuery: `${base}?z=1`, open: `${base}?z=1&e=`, pattern: `${start}VALUE&z=1` };
    fc.assert(
      fc.property(awkward, (v) => {
        const found = Object.entries(linksFor({ v, pairs: [["e", v]], ...given })).map(([place, url]) => [
          place,
          /\s/.test(url) || !URL.canParse(url) ? url : Object.fromEntries(new URL(url).searchParams),
        ]);
        expectEverywhere(Object.fromEntries(found) as Data, { e: v, z: "1" });
      }),
      { seed: 16, numRuns: 30, examples: [["jo+shop@example.com"]] },
    );
  });

  it.each([
    ["{{ u }}", `{% capture u %}${start}{{ data.v }}&z=1{% endcapture %}`],
    ["{{ u | url_encode }}", `{% capture u %}${start}{{ data.v }}&z=1{% endcapture %}`],
    ["{{ u }}", "{% assign u = '/a?e=' | append: data.v | append: '&z=1' %}"],
  ])("from a link within a link: %s %s", async (inner, setup) => {
    const linksFor = await everywhere(`https://login.example/?next=${inner}`, setup);
    fc.assert(
      fc.property(awkward, (v) => {
        const found = Object.entries(linksFor({ v })).map(([place, url]) => [
          place,
          Object.fromEntries(new URL(new URL(url).searchParams.get("next") ?? "", start).searchParams),
        ]);
        expectEverywhere(Object.fromEntries(found) as Data, { e: v, z: "1" });
      }),
      { seed: 16, numRuns: 30 },
    );
  });
});

it.each([
  ["{{ data.v }}", "https://a.example/b?c=1%2B1&d=é#e", "https://a.example/b?c=1%2B1&d=é#e"],
  ["{{ data.v | escape }}", "https://a.example/?c=1&d=2", "https://a.example/?c=1&d=2"],
  ["https://a.example/u/{{ data.v }}", "Zoë 50% #1?", "https://a.example/u/Zo%C3%AB%2050%25%20%231%3F"],
  ["https://a.example/{{ data.v }}/edit", "a#b", "https://a.example/a%23b/edit"],
  ["https://a.example/u/{{ data.v | url_encode }}", "a b/c", "https://a.example/u/a%20b%2Fc"],
  ["https://a.example/app{{ data.v }}", "/orders?page=2", "https://a.example/app/orders?page=2"],
  ["{{ data.base }}{{ data.v }}", "/orders?page=2", "https://a.example/app/orders?page=2"],
  ["https://a.example/?q={{ data.v | append: ' & co' }}", "Al", "https://a.example/?q=Al%20%26%20co"],
  ["https://a.example/?q={{ data.no | default: 'a&b=c' }}", "", "https://a.example/?q=a%26b%3Dc"],
  ["https://a.example/t/{{ data.v | replace: ' ', '+' }}", "a b", "https://a.example/t/a+b"],
  ["https://a.example/#{{ data.v }}", "a b", "https://a.example/#a%20b"],
  ["sms:+15550100?body={{ data.v | url_encode }}", "a b", "sms:+15550100?body=a%20b"],
  ["https://a.example/?{{ data.v }}", "a=1&b=x%20y", "https://a.example/?a=1&b=x%20y"],
  ["https://a.example/?c=3&{{ data.v }}&d=4", "a=1&b=2", "https://a.example/?c=3&a=1&b=2&d=4"],
  ["https://a.example/?{{ data.v }}=3", "a=1&b", "https://a.example/?a%3D1%26b=3"],
  ["https://a.example/?{{ data.v }}=3", "a=1&b=2", "https://a.example/?a%3D1%26b%3D2=3"],
  ["https://a.example/?q=why?{{ data.v }}", "a=1&b=2", "https://a.example/?q=why?a%3D1%26b%3D2"],
  ["https://a.example/?{{ data.v | raw }}", "a=1", "https://a.example/?a=1"],
  ["https://a.example/?t={{ data.v }}", secretMask, `https://a.example/?t=${secretMask}`],
])("writes %s of %j the same way everywhere", async (link, v, expected) => {
  expectEverywhere((await everywhere(link))({ v, base: "https://a.example/app" }), expected);
});

function sms(body: string): Promise<CompiledContent> {
  return compile({ content: { en: { sms: { body } } } });
}

describe("in a sentence", () => {
  const v = "Jo & Al+1";

  it.each([
    "https://a.example/?b=1 @",
    "https://a.example/?b=1\n@",
    "(https://a.example/?b=1)@",
    "https://a.example/b,@",
    "https://a.example.@",
    "https://a.example/?b=1。@",
    "https://a.example/bをご覧ください@",
    "Tel:@ Code:@ Node.js/@ and/or/@ a=@ Why?@ 5.00/@",
  ])("leaves a value that is no part of a link as it is: %j", async (shape) => {
    const template = await sms(shape.replaceAll("@", "{{ data.v }}"));
    expect(render(template, "sms", { data: { v } }).body).toBe(shape.replaceAll("@", v));
  });

  it.each([
    "a.example/r?e=@",
    "www.A.example?e=@",
    "See:https://a.example/?e=@.",
    "[Go](https://a.example/?e=@)",
  ])("knows %s for a link", async (shape) => {
    const template = await sms(shape.replace("@", "{{ data.v }}"));
    expect(render(template, "sms", { data: { v } }).body).toBe(shape.replace("@", "Jo%20%26%20Al%2B1"));
  });

  it.each([
    ["https://a.example{{ data.v }}", "@b.example", "change the link's host"],
    ["https://{{ data.v }}.a.example/", "b.example/", "host name"],
    ["https://a.example/o/{{ data.v }}/track", "../../logout", "out of the link's path"],
    ["{{ 'https://a.example/o/' | append: data.v }}", "..", "out of the link's path"],
  ])("refuses in %s the value %s", async (body, value, words) => {
    const template = await sms(body);
    expect(() => render(template, "sms", { data: { v: value } })).toThrow(words);
  });

  it("encodes neither a label, nor an address or a number that is there to be read", async () => {
    const html = `{% assign e = data.e | escape %}<a href="${start}{{ e }}" title="{{ e }}">{{ e }}</a>
      <a href="mailto:{{ e }}">{{ e }}</a> <a href="tel:{{ data.phone }}">Call</a> ${start}1&nbsp;{{ e }}`;
    const template = await compile({ content: { en: { email: { subject: "s", html } } } });
    const sent = render(template, "email", { data: { e: "o'jo+1@a.example", phone: "+1 555" } });
    expect(sent.text).toBe(
      `o'jo+1@a.example ( ${start}o%27jo%2B1%40a.example ) o'jo+1@a.example Call ( +1 555 ) ${start}1\u00A0o'jo+1@a.example`,
    );
    expect(sent.html).toContain('title="o&#39;jo+1@a.example">o&#39;jo+1@a.example</a>');
    expect(sent.html).toContain('href="tel:+1%20555"');
  });

  it("ends a link where the author's own words or markup go on", async () => {
    const html = `${start}1{{ ' for ' | append: data.v }} <a href="${start}2">${start}2</a>{{ data.v }}`;
    const template = await compile({ content: { en: { email: { subject: "s", html } } } });
    expect(render(template, "email", { data: { v } }).text).toBe(`${start}1 for ${v} ${start}2 ${v}`);
  });

  it("ends a Markdown link before the end of the condition around it", async () => {
    const markdown = `{% if data.v %}${start}{{ data.v }}{% else %}None{% endif %}`;
    const template = await compile({ content: { en: { email: { subject: "s", markdown } } } });
    expect(render(template, "email", { data: { v: "+" } }).text).toBe(`${start}%2B`);
    expect(render(template, "email").text).toBe("None");
  });
});

it.each([
  "{{ data.a }}{{ data.b }}",
  "{{ data.a | append: data.b }}",
  "{% capture u %} {{ data.a }}{{ data.b }}{% endcapture %}{{ u }}",
  "{{ 'javascript:' | append: data.a }}",
])("refuses an unsafe address that %s puts together", async (link) => {
  const html = `<script>a<b; c="</script><!-- <a b=" --><a href="${link}">Go</a>`;
  const template = await compile({ content: { en: { email: { subject: "s", html, text: "t" } } } });
  expect(() => render(template, "email", { data: { a: "java", b: "script:x" } })).toThrow(
    "not a safe address",
  );
});

it("keeps values escaped in a capture that a loop adds to many times", async () => {
  const html = `{% capture rows %}{% endcapture %}{% for n in (1..300) %}{% capture rows %}{{ rows }}<a href="${start}{{ data.v }}">{{ data.v }}</a>{% endcapture %}{% endfor %}{{ rows }}`;
  const template = await compile({ content: { en: { email: { subject: "s", html, text: "t" } } } });
  expect(render(template, "email", { data: { v: "<" } }).html).toBe(
    `<a href="${start}%3C">&lt;</a>`.repeat(300),
  );
});

it("builds a link from a long list", async () => {
  const setup = `{% assign u = '${start}' %}{% for v in data.all %}{% assign u = u | append: v | append: '&e=' %}{% endfor %}`;
  const all = Array.from({ length: 200 }, (_, index) => `a&${index}`);
  const { body } = render(await sms(`${setup}{{ u }}`), "sms", { data: { all } });
  expect(new URL(body).searchParams.getAll("e")).toEqual([...all, ""]);
});

it("renders a version that was stored with filters for its links", () => {
  const link = "{{ data.base | link_start }}/u/{{ data.v | link_path }}?e={{ data.v | link_query }}";
  const email = {
    subject: "s",
    html: `<a href="${link}">Go</a> ${start}{{ data.v }}`,
    text: `Go ( ${link} ) ( help@a.example?subject=Order {{ data.v | link_query }} ) ( {{ data.v | link_segment }} )`,
  };
  const stored = compileContent({ lane: "standard", secretVariables: [], sources: { en: { email } } });
  const url = "https://a.example/u/a%20+?e=a%20%2B";
  expect(render(stored, "email", { data: { base: "https://a.example", v: "a +" } })).toMatchObject({
    html: `<a href="${url}">Go</a> ${start}a%20%2B`,
    text: `Go ( ${url} ) ( help@a.example?subject=Order a%20%2B ) ( a + )`,
  });
});

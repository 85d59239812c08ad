import { expect, it } from "vitest";
import { sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { previewTemplate } from "#server/sending/previews/preview.ts";
import { putTemplate } from "../publishing/publish.ts";
import { compile, render } from "../publishing/testing.ts";

async function textOf(html: string, data = {}): Promise<string> {
  return render(await compile({ content: { en: { email: { subject: "s", html } } } }), "email", { data })
    .text;
}

const padding = "&#847;&zwnj;&nbsp;&#8199;&shy;&#65279; ".repeat(20);

it.each([
  ...[
    "display:none",
    "color:red; DISPLAY : none !important",
    "visibility:hidden",
    "opacity:0",
    "max-height:0px;overflow:hidden",
    "height:0;width:0;overflow:hidden",
    "position:absolute;left:-9999px",
    "font-size:0",
    "font-size:1px;line-height:1px;color:#fff",
    "color:transparent",
  ].map((style) => `<div style="${style}">Preview <b>{{ data.absent | default: 1 }}</b>${padding}</div>`),
  "<span hidden>Preview</span>",
  '<span class="preheader" style="mso-hide:all">Preview</span>',
  '<style>/* a */ td, .pre { display: none !important }</style><div class="a pre">Preview</div>',
  '<style>span#pre{opacity:0}</style><span id="pre">Preview</span>',
  '<table style="display:none"><tr><td>Preview<td><img alt="Logo" src="https://a.example/"></table>',
  '<p style="display:none">Preview',
  '<img alt="Pixel" style="display:none" src="https://a.example/">',
  `<div>${padding}</div>`,
  "<title>Preview</title><style>p{color:red}</style><template>Preview</template>",
  "<html><head><title>Preview</title><body>",
  "<!--[if mso]><p>Hello</p><![endif]--><xml><o:PixelsPerInch>96</o:PixelsPerInch></xml>",
])("leaves out of the text part %s", async (hidden) => {
  expect(await textOf(`${hidden}<p>Hello</p>`)).toBe("Hello");
});

it.each([
  '<!--[if !mso]><!--><p style="mso-hide:all">Hello</p><!--<![endif]-->',
  '<td style="font-size:0px"><div style="font-size:13px">Hello</div></td>',
  '<style>.a p{font-size:16px}</style><div class="a" style="font-size:0"><p>Hello</p></div>',
  '<style>@media (max-width:600px){.wide{display:none}}</style><p class="wide">Hello</p>',
  '<!--[if mso]><style>.a{display:none}</style><![endif]--><p class="a">Hello</p>',
  '<p style="opacity:0.5;line-height:0;min-height:0;overflow:hidden;background-color:transparent">Hello</p>',
  '<p style="{% if data.no %} display:none; {% endif %}">Hello</p>',
  "<div hidden>{% assign a = 'Hel' %}{% capture b %}lo{% endcapture %}</div>{{ a }}{{ b }}",
  "{{ '<title>Preview</title><i hidden>Preview</i>Hello' | raw }}",
])("keeps in the text part what %s shows", async (html) => {
  expect(await textOf(html)).toBe("Hello");
});

it("keeps the invisible characters that words and emoji need", async () => {
  const words = "می\u200Cخواهم 👩\u200D👩\u200D👧 Bahn\u00ADhof 5\u00A0€";
  expect(await textOf(`<p>${words}</p>`)).toBe(words);
});

it("takes the hidden text out of a version that was stored with it", async () => {
  const ctx = await testContext();
  const html = `<div style="display:none">Preview${padding}</div><a href="https://a.example/?e={{ data.e }}">Hello</a>`;
  const email = { subject: "s", preheader: "Own", html };
  const content = { en: { email }, de: { email: { ...email, text: "Preview" } } };
  await putTemplate(ctx, { key: "old", category: "marketing", content });
  await ctx.db.query(sql`
    update belfry.template_versions set built = jsonb_set(
      built::jsonb - 'skipsHidden', '{sources,en,email,text}', '"Preview Hello {{ links.unsubscribe }}"')`);
  const textIn = async (locale: string): Promise<string | undefined> =>
    (await previewTemplate(ctx, { key: "old", data: { e: "+" }, locale })).email?.text;
  expect(await textIn("en")).toMatch(
    /^Hello \( https:\/\/a.example\/\?e=%2B \)\n\nUnsubscribe \( http\S+ \)$/,
  );
  expect(await textIn("de")).toMatch(/^Preview\n/);
});

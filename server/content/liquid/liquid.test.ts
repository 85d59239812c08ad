import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { CompiledContent } from "../rendering/compiled.ts";
import { secretMask } from "#server/platform/text/mask.ts";
import { compile, render, type Values, workspace } from "../publishing/testing.ts";

function smsTemplate(body: string, category = "transactional"): Promise<CompiledContent> {
  return compile({ category, content: { en: { sms: { body } } } });
}

async function sms(body: string, values?: Values): Promise<string> {
  return render(await smsTemplate(body), "sms", values).body;
}

describe("a missing value", () => {
  it.each([
    "{{ data.code }}",
    "{{ data.code | upcase }}",
    "{{ data.code | plus: 0 }}",
    '{{ "#" | append: data.code }}',
    "{% assign c = data.code | strip %}{{ c }}",
    "{% assign d = data %}{{ d.code }}",
    "{% capture c %}{{ data.code }}{% endcapture %}{{ c }}",
    "{% echo data.code %}",
    "{% liquid\n echo data.code\n%}",
    '{{ data["code"] }}',
  ])("is refused at acceptance, and never printed: %s", async (source) => {
    const template = await smsTemplate(`Your code is ${source}`);
    for (const data of [{}, { code: null }]) {
      expect(template.missingData(data, ["sms"])).toEqual(["data.code"]);
      expect(() => render(template, "sms", { data })).toThrow("has no value");
    }
    expect(template.missingData({ code: 0 }, ["sms"])).toEqual([]);
  });

  it.each([
    ["{% if data.x %}{{ data.x }}{% else %}none{% endif %}", "none"],
    ["{% unless data.x.y %}none{% endunless %}", "none"],
    ['{{ data.x | default: "none" }}', "none"],
    ['{{ data.x.y | upcase | default: "none" }}', "none"],
    ["{% for item in data.x %}{{ item.name }}{% else %}none{% endfor %}", "none"],
    ["{% assign n = data.x | size %}{{ 'none' }}{% if n > 0 %}some{% endif %}", "none"],
  ])("is fine when it is tested or has a default: %s", async (source, expected) => {
    const template = await smsTemplate(source);
    expect(template.missingData({}, ["sms"])).toEqual([]);
    expect(render(template, "sms").body).toBe(expected);
  });

  it("fails at send time in a branch, in a loop, or of the recipient", async () => {
    await expect(sms("{% if data.a %}{{ data.b }}{% endif %}", { data: { a: 1 } })).rejects.toThrow(
      "{{ data.b }} has no value",
    );
    await expect(sms("{% for i in data.a %}{{ i.name }}{% endfor %}", { data: { a: [{}] } })).rejects.toThrow(
      "i.name",
    );
    await expect(sms("Hi {{ recipient.name }}", { recipient: { name: "" } })).rejects.toThrow(
      "recipient.name",
    );
    await expect(sms("{% if data.a %}x{% endif %}")).rejects.toThrow("The body is empty.");
  });

  it("is asked only of the channels that are sent, and includes an empty secret", async () => {
    const template = await compile({
      secretVariables: ["data.code"],
      content: {
        en: { sms: { body: "{{ data.code }}{{ data.note }}" }, push: { title: "{{ data.a.b }}", body: "" } },
      },
    });
    expect(template.missingData({ code: " ", note: "" }, ["sms"])).toEqual(["data.code"]);
    expect(template.missingData({ a: {} }, ["push"])).toEqual(["data.a.b"]);
  });

  it("never prints an object, or a sum that is not a number", async () => {
    await expect(sms("{{ data.a }}", { data: { a: {} } })).rejects.toThrow("is an object");
    await expect(sms("{{ data.a | join }}", { data: { a: [{}] } })).rejects.toThrow("is an object");
    await expect(sms("{{ data.a | money: 'EUR' }}", { data: { a: "free" } })).rejects.toThrow("not a number");
    await expect(sms("{{ data.a | format_date }}", { data: { a: "soon" } })).rejects.toThrow("not a date");
  });
});

describe("filters", () => {
  const at = "2027-03-28T01:30:00Z";
  it.each([
    ["{{ data.v | format_datetime }}", at, "de-DE", "Europe/Berlin", "28. März 2027 um 03:30"],
    ["{{ data.v | format_date }}", at, "en-US", "America/Los_Angeles", "March 27, 2027"],
    ["{{ data.v | format_date: 'short' }}", Date.parse(at), "en-GB", "UTC", "28/03/2027"],
    ["{{ data.v | format_time }}", Date.parse(at) / 1000, "ja", "Asia/Tokyo", "10:30"],
    ["{{ data.v | format_date }}", "2027-03-04", "en-US", "America/Los_Angeles", "March 4, 2027"],
    ["{{ data.v | format_date }}", 20280229, "en-US", "America/Los_Angeles", "February 29, 2028"],
    ["{{ data.v | format_time }}", "2027-03-04 09:15", "de", "Asia/Tokyo", "09:15"],
    ["{{ data.v | format_time }}", "2027-03-04T09:15:00.000+01:00", "de", "Asia/Tokyo", "17:15"],
    ["{{ data.v | format_time }}", "2027-03-04 09:15:00+01", "de", "Asia/Tokyo", "17:15"],
    ["{{ data.v | date: '%-d %B %H:%M' }}", at, "fr", "Europe/Paris", "28 mars 03:30"],
    ["{{ 'now' | date: '%F' }}", 0, "en", "Asia/Tokyo", "2027-03-02"],
    ["{{ data.v | format_number }}", 1234567.5, "de", "UTC", "1.234.567,5"],
    ["{{ data.v | format_number: 2 }}", "1234567.5", "en-IN", "UTC", "12,34,567.50"],
    ["{{ data.v | money: 'eur' }}", 1234.5, "de", "UTC", "1.234,50 €"],
    ["{{ data.v | money: 'JPY' }}", 1234, "en", "UTC", "¥1,234"],
    ["{{ data.v | minus: 2.2 }}", 10.1, "en", "UTC", "7.9"],
  ])("%s of %s in %s, %s", async (source, v, locale, timeZone, expected) => {
    expect(await sms(source, { data: { v }, recipient: { locale, timeZone } })).toBe(expected);
  });

  it.each(["04/03/2027", "2027-02-29", "2027-04-31T09:00:00Z"])(
    "refuses %s, which is not one day",
    async (v) => {
      await expect(sms("{{ data.v | format_date }}", { data: { v } })).rejects.toThrow("not a date");
    },
  );

  it("chooses a plural by the rules of the content's language", async () => {
    const template = await compile({
      content: {
        en: { sms: { body: '{{ data.n | plural: zero: "none", one: "# item", other: "# items" }}' } },
        pl: { sms: { body: '{{ data.n | plural: one: "# plik", few: "# pliki", other: "# plików" }}' } },
      },
    });
    const say = (locale: string, n: number): string =>
      render(template, "sms", { data: { n }, recipient: { locale } }).body;
    expect([0, 1, 2000].map((n) => say("en", n))).toEqual(["none", "1 item", "2,000 items"]);
    expect([1, 22, 25].map((n) => say("pl", n))).toEqual(["1 plik", "22 pliki", "25 plików"]);
    expect(say("ja", 1)).toBe("1 item");
  });
});

describe("the values kept on a delivery", () => {
  const person = {
    id: "u1",
    name: "Ada",
    email: "ada@example.com",
    locale: "fr",
    attributes: { plan: "pro", "first name": "A", città: "Roma", "a-b": 1, which: "plan", tags: ["x", "y"] },
  };

  it("are only those that the content uses", async () => {
    const template = await smsTemplate(
      "The recipient: {{ recipient.attributes.plan }} {{ 'now' | format_date }}",
    );
    expect(template.usedValues("sms", "en", person, { ...workspace, timeZone: "Asia/Tokyo" })).toEqual({
      locale: "fr",
      timeZone: "Asia/Tokyo",
      attributes: { plan: "pro" },
    });
  });

  it.each([
    ["{{ recipient.attributes['first name'] }}{{recipient['name']}}", "AAda"],
    ["{{ recipient.attributes.città }}{{recipient.attributes.a-b-}}", "Roma1"],
    ["{{ recipient.attributes[recipient.attributes.which] }}", "pro"],
    ["{% assign r = recipient %}{{ r.email }}{{ r.attributes.plan }}", "ada@example.compro"],
    ["{% for pair in recipient.attributes limit: 1 %}{{ pair[0] }}{% endfor %}", "plan"],
    ["{{ recipient.attributes.size }}{{ recipient.attributes.tags.last }}", "6y"],
    ["{{ 'pro,free' | split: ',' | where_exp: 'p', 'p == recipient.attributes.plan' | join }}", "pro"],
    ["{% case recipient.id %}{% when 'u1' %}{% cycle recipient.name, 'b' %}{% endcase %}", "Ada"],
  ])("are enough for %s", async (source, expected) => {
    expect(await sms(source, { recipient: person })).toBe(expected);
  });
});

describe("a masked secret", () => {
  it.each([
    "{{ data.s | slice: 0, 3 }}",
    "{{ data.s.token | base64_decode }}",
    "{{ data.s | money: 'EUR' }}{{ data.s | format_date }}{{ data.s | divided_by: 0 }}",
    "{% for row in data.s %}{% for cell in row.cells %}{{ cell.a[0] }}{% endfor %}{% endfor %}",
    "{% assign price = 5 | money: data.s %}{{ price }}",
    "{% for i in (1..data.s) %}{{ i }}{% endfor %}",
    "{% if data.s == 'a' %}a{% else %}{{ data.absent }}{% endif %}",
    "{% if data.s == 'a' %}a{% endif %}",
  ])("renders through %s", async (source) => {
    const { body } = render(await smsTemplate(source, "security"), "sms", { data: { s: secretMask } });
    expect(body).toMatch(/^•+$/);
  });

  it("excuses nothing when it is an ordinary value", async () => {
    await expect(sms("{{ data.card }} {{ recipient.name }}", { data: { card: secretMask } })).rejects.toThrow(
      "no value",
    );
  });
});

describe("limits", () => {
  it.each([
    ["{% for a in (1..2000) %}{% for b in (1..2000) %}{% endfor %}{% endfor %}", "too long"],
    ["{% for a in (1..9999999999) %}x{% endfor %}", "memory"],
    ["{% assign s = 'ab' %}{% for a in (1..99) %}{% assign s = s | append: s %}{% endfor %}", "memory"],
    [
      "{% assign s = 'ab' %}{% for a in (1..99) %}{% capture s %}{{ s }}{{ s }}{% endcapture %}{% endfor %}",
      "longer than",
    ],
    [`{% for a in (1..9000) %}${"x".repeat(1000)}{% endfor %}`, "longer than"],
  ])("stop a runaway template (%#)", async (source, reason) => {
    await expect(sms(source)).rejects.toThrow(reason);
  });

  it("keeps files, prototypes and chance out of reach", async () => {
    for (const tag of ["include", "render", "layout"]) {
      await expect(smsTemplate(`{% ${tag} "package.json" %}`)).rejects.toThrow("cannot read other files");
    }
    await expect(smsTemplate("{{ data.a | sample }}")).rejects.toThrow("sample");
    await expect(sms("{{ data.constructor.name }}")).rejects.toThrow("no value");
    await expect(smsTemplate("{% if a %}".repeat(40) + "{% endif %}".repeat(40))).rejects.toThrow("nested");
  });

  it("reports any jumble of Liquid as a mistake or renders it, and throws nothing else", async () => {
    const fragments =
      "{{,}},{%,%},{{-, data.a ,|, upcase,:,',\n,[,],(1..2),<a href=','>,*,- ,<!--,`,{{ data.a }}".split(",");
    const tags =
      "if data.a,else,endif,for i in data.a,endfor,raw,endraw,comment,endcomment,echo,break,assign b = 1".split(
        ",",
      );
    const piece = fc.constantFrom(...fragments, ...tags.map((tag) => `{% ${tag} %}`));
    await fc.assert(
      fc.asyncProperty(
        fc.array(piece, { maxLength: 8 }),
        fc.constantFrom("html", "markdown"),
        async (pieces, body) => {
          const email = { subject: "s", [body]: pieces.join("") };
          const outcome = await compile({ category: "marketing", content: { en: { email } } }).then(
            (template) => template.missingData({ a: [1] }, ["email"]) && "published",
            (error: Error) => (error.name === "BelfryError" ? "refused" : error),
          );
          expect(["published", "refused"]).toContain(outcome);
        },
      ),
      { seed: 4, numRuns: 600 },
    );
  });
});

import fc from "fast-check";
import { Liquid } from "liquidjs";
import { SegmentedMessage } from "sms-segments-calculator";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import type { RecipientValues } from "../definition/version.ts";
import { compile, render } from "../publishing/testing.ts";

type Say = (data: Record<string, unknown>, recipient?: RecipientValues) => string;

async function printer(body: string, channel: "sms" | "push" = "push"): Promise<Say> {
  const template = await compile({ content: { en: { sms: { body }, push: { title: "t", body } } } });
  return (data, recipient) => render(template, channel, { data, recipient }).body;
}

describe("date", () => {
  it.each([
    ["pl", "%-d %B", "25 kwietnia"],
    ["pl", "%B %Y", "kwiecień 2027"],
    ["pl", "%A, %e %^B; %OB", "niedziela, 25 KWIETNIA; kwiecień"],
    ["pl", "%B %Y: %-d %B", "kwiecień 2027: 25 kwietnia"],
    ["pl", "%B %Y (%d.%m)", "kwiecień 2027 (25.04)"],
    ["pl", "%-d (%A) %B", "25 (niedziela) kwietnia"],
    ["ru", "%d %B", "25 апреля"],
    ["uk", "%-d %B", "25 квітня"],
    ["cs", "%-d. %B, %b", "25. dubna, dub"],
    ["el", "%-d %B", "25 Απριλίου"],
    ["el", "%B", "Απρίλιος"],
    ["fi", "%-d. %B, %b", "25. huhtikuuta, huhti"],
    ["lt", "%B %-d", "balandžio 25"],
    ["lt", "%b", "bal."],
    ["ca", "%-d %B", "25 d’abril"],
    ["ca", "%-d de %B de %Y", "25 d’abril de 2027"],
    ["es", "%-d de %B de %Y", "25 de abril de 2027"],
    ["de", "%-d. %b. %x", "25. Apr. 25.4.2027"],
    ["ja", "%B%-d日 %p", "4月25日 午前"],
    ["fa", "%-d %B %Y", "25 آوریل 2027"],
    ["ar-SA", "%-d %B %Y", "25 أبريل 2027"],
    ["en-GB", "%-d%q %B, %-l %p, 100%% %Q", "25th April, 12 AM, 100% %Q"],
  ])("in %s gives %s as %s", async (locale, format, expected) => {
    const say = await printer(`{{ "2027-04-25" | date: "${format}" }}`);
    expect(say({}, { locale, timeZone: "America/Los_Angeles" })).toBe(expected);
  });

  it.each([
    ["2027-03-28T00:59:00Z", "Europe/Berlin", "2027-03-28 01:59 +01:00"],
    ["2027-03-28T01:00:00Z", "Europe/Berlin", "2027-03-28 03:00 +02:00"],
    ["2027-03-14T01:30:00Z", "Europe/Berlin", "2027-03-14 02:30 +01:00"],
    ["2027-12-31T18:20:00Z", "Asia/Kathmandu", "2028-01-01 00:05 +05:45"],
    ["2027-01-01T03:00:00Z", "America/St_Johns", "2026-12-31 23:30 -03:30"],
  ])("shows %s in %s, whatever the server's zone", async (v, timeZone, expected) => {
    // Here the clocks skip from 02:00 to 03:00 on 14 March.
    vi.stubEnv("TZ", "America/New_York");
    onTestFinished(() => void vi.unstubAllEnvs());
    expect((await printer('{{ data.v | date: "%F %R %:z" }}'))({ v }, { timeZone })).toBe(expected);
  });

  it("never moves a day that has no zone", async () => {
    const say = await printer(
      '{{ data.v | date: "%F", "Pacific/Honolulu" }} {{ data.v | date: "%s" | plus: 86400 | date: "%F" }}',
    );
    for (const timeZone of ["America/Los_Angeles", "Pacific/Kiritimati"])
      expect(say({ v: "2027-04-25" }, { timeZone })).toBe("2027-04-25 2027-04-26");
  });

  it("agrees with Liquid's own in English", async () => {
    const codes = "aAbBCdDeFgGhHIjklLmMNpPqrRsStTuUVwWyYz".split("");
    const format = ["", "-", "_", "^", "#", "012"]
      .flatMap((flag) => codes.map((code) => `%${flag}${code}`))
      .join("|");
    const source = `{{ data.v | date: "${format.replace("%012z", "")}" }} {{ data.v | date }} {{ data.v | date_to_rfc822 }}
      {{ data.v | date_to_xmlschema }} {{ data.v | date_to_string }} {{ data.v | date_to_long_string: "ordinal", "US" }}`;
    const say = await printer(source);
    const stock = new Liquid({ locale: "en", timezoneOffset: "Asia/Kolkata" });
    vi.stubEnv("TZ", "UTC");
    onTestFinished(() => void vi.unstubAllEnvs());
    fc.assert(
      fc.property(fc.integer({ min: 100_000_000_000, max: 4_000_000_000_000 }), (ms) => {
        const data = { v: new Date(ms).toISOString() };
        expect(say(data, { timeZone: "Asia/Kolkata" })).toBe(stock.parseAndRenderSync(source, { data }));
      }),
      { seed: 16, numRuns: 100 },
    );
  });
});

describe("arithmetic", () => {
  it.each([
    ["19.99 | times: 100 | floor", "1999"],
    ["'1.1' | times: 100 | ceil", "110"],
    ["0.3 | divided_by: 0.1 | floor", "3"],
    ["0.3 | modulo: 0.1", "0"],
    ["1000000.1 | minus: 1000000", "0.1"],
    ["1 | divided_by: 3 | times: 3 | floor", "1"],
    ["10 | divided_by: 3 | times: 3 | ceil", "10"],
    ["1.15 | times: 3 | round: 1", "3.5"],
    ["data.noisy | floor", "1999"],
    ["data.rows | sum: 'price' | times: 10 | ceil", "3"],
    ["1.005 | money: 'USD'", "$1.01"],
    ["2.01 | times: 0.5 | money: 'USD'", "$1.01"],
    ["-0.001 | money: 'USD'", "$0.00"],
  ])("%s is %s", async (expression, expected) => {
    const say = await printer(`{{ ${expression} }}`);
    expect(say({ noisy: 19.99 * 100, rows: [{ price: 0.1 }, { price: "0.2" }, {}] })).toBe(expected);
  });

  it("agrees with whole cents, also in a comparison", async () => {
    const say = await printer(`{% assign total = data.a | times: data.n | plus: data.b | minus: data.c -%}
      {{ total | times: 100 | floor }} {{ total | times: 100 | ceil }} {% if total == data.total %}equal{% endif %}`);
    const cents = fc.integer({ min: -100_000_000, max: 100_000_000 });
    fc.assert(
      fc.property(cents, cents, cents, fc.nat(999), (a, b, c, n) => {
        const total = a * n + b - c;
        expect(say({ a: a / 100, b: b / 100, c: c / 100, n, total: total / 100 })).toBe(
          `${total} ${total} equal`,
        );
      }),
      { seed: 16, numRuns: 500 },
    );
  });
});

describe("in an SMS", () => {
  const numbers = `{{ -12345.5 | money: "EUR" }} {{ -12345.5 | format_number }} {{ 12345 | plural: other: "# x" }}`;
  const times = `{{ "now" | format_time }} {{ "now" | format_date: "short" }} {{ "now" | date: "%X %p" }}`;

  it.each(["de", "de-CH", "de-AT", "fr", "fr-CA", "sv", "fi", "nb", "nl", "es", "pt-BR", "en-US", "en-ZA"])(
    "numbers and times in %s stay in GSM-7",
    async (locale) => {
      const body = (await printer(`${numbers} ${times}`, "sms"))({}, { locale });
      expect(new SegmentedMessage(body).getNonGsmCharacters()).toEqual([]);
    },
  );

  it("direction marks go unless the script needs them, and other channels keep their typography", async () => {
    const [inSms, inPush] = [await printer(numbers, "sms"), await printer(numbers)];
    expect(inSms({}, { locale: "he" })).toBe("-12,345.50 € -12,345.5 12,345 x");
    expect(inSms({}, { locale: "ar-EG" })).toContain("\u200F");
    expect(inPush({}, { locale: "de" })).toContain("-12.345,50\u00A0€");
  });
});

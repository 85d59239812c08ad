import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decodeXML } from "entities";
import fc from "fast-check";
import { getCountries, getExampleNumber, parsePhoneNumberFromString } from "libphonenumber-js";
import examples from "libphonenumber-js/mobile/examples";
import { expect, it } from "vitest";
import { packageRoot } from "#server/platform/base/package-root.ts";
import { normalizeEmail, normalizePhone } from "./addresses.ts";

it.each([
  " ADA@Example.com\t",
  "mailto:ada@example.com",
  "Ada Lovelace <ada@example.com>",
  "\u200Bada@example.com\u00A0",
  "ａｄａ＠example.com",
])("reads %j as one address", (typed) => expect(normalizeEmail(typed)).toBe("ada@example.com"));

it("gives an international domain one spelling", () => {
  expect(normalizeEmail("ada@Bücher.example")).toBe("ada@xn--bcher-kva.example");
  expect(normalizeEmail("ada@xn--bcher-kva.example")).toBe("ada@xn--bcher-kva.example");
});

it.each([
  "ada@gmail",
  "a@example.com, b@example.com",
  "a@example.com\nBcc: b@example.com",
  "a b@example.com",
])("refuses %j", (typed) => expect(normalizeEmail(typed)).toBeUndefined());

it("leaves a normal address as it is", () => {
  fc.assert(
    fc.property(fc.string({ unit: "grapheme", maxLength: 3 }), fc.emailAddress(), (noise, address) => {
      const normal = normalizeEmail(noise + address) ?? "ada@example.com";
      expect(normalizeEmail(normal)).toBe(normal);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

it.each([
  ["+44 (0)20 7946 0958", undefined, "+442079460958"],
  ["(+44) 20-7946-0958", undefined, "+442079460958"],
  ["0044 20 7946 0958", undefined, "+442079460958"],
  ["020 7946 0958", "GB", "+442079460958"],
  ["2079460958", "GB", "+442079460958"],
  ["442079460958", "GB", "+442079460958"],
  ["14155550100", "GB", "+14155550100"],
  ["(415) 555-0100", "US", "+14155550100"],
  ["020 7946 0958", undefined, undefined],
  ["4.42079E+11", "GB", undefined],
  ["+44 20 7946 0958 ext. 12", undefined, undefined],
] as const)("reads the number %s in %s as %s", (typed, country, expected) => {
  expect(normalizePhone(typed, country)).toBe(expected);
});

it("reads a number as the library does, whichever numbers it read before", () => {
  const tail = fc.stringMatching(/^\d{9}$/);
  fc.assert(
    fc.property(fc.constantFrom(...getCountries()), fc.array(tail, { minLength: 4 }), (country, tails) => {
      const example = getExampleNumber(country, examples);
      for (const typed of [example?.number ?? "", example?.formatNational().replaceAll(/\D/g, "") ?? ""]) {
        if (/^(00|[1-9]\d{10})/.test(typed)) continue;
        for (const digits of tails) {
          const number = typed.slice(0, 6) + digits.slice(0, Math.max(typed.length - 6, 0));
          const parsed = parsePhoneNumberFromString(number, country);
          expect(normalizePhone(number, country), number).toBe(
            parsed?.isPossible() ? parsed.number : undefined,
          );
        }
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

const isemail = join(packageRoot, "../shared/samples/isemail/tests.xml");

it.skipIf(!existsSync(isemail))("accepts isemail's valid addresses and refuses its errors", () => {
  const pattern = /<test id.*?<address(?:\/>|>(.*?)<\/address>).*?<category>(\w+)</gs;
  const cases = [...readFileSync(isemail, "utf8").matchAll(pattern)].map(([, written = "", category]) => ({
    address: decodeXML(written).replaceAll(/[\u2400-\u241F]/g, (symbol) =>
      String.fromCodePoint(Number(symbol.codePointAt(0)) - 0x2400),
    ),
    category,
  }));
  const accepted = (wanted: string): boolean[] =>
    cases
      .filter(({ category }) => category === wanted)
      .map(({ address }) => Boolean(normalizeEmail(address)));
  expect(accepted("ISEMAIL_VALID_CATEGORY")).toEqual(Array.from({ length: 14 }, () => true));
  expect(accepted("ISEMAIL_ERR")).toEqual(Array.from({ length: 66 }, () => false));
});

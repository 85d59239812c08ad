import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { strToU8, zipSync } from "fflate";
import { describe, expect } from "vitest";
import { packageRoot } from "#server/platform/base/package-root.ts";
import { sql } from "#server/platform/db/sql.ts";
import { RowSplitter } from "./files/csv.ts";
import { importFile, people } from "./testing.ts";
import { it } from "../testing.ts";

function workbook(sheets: Record<string, string>, level?: 0): Uint8Array {
  const names = Object.keys(sheets);
  const parts = {
    "xl/workbook.xml": `<workbook><sheets>${names.map((name) => `<sheet name="${name}" r:id="${name}"/>`).join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${names.map((name) => `<Relationship Id="${name}" Target="worksheets/${name}.xml"/>`).join("")}</Relationships>`,
    "xl/sharedStrings.xml": `<sst><si><t>email</t></si><si><r><t>Zoë </t></r><r><t>Brontë</t></r><rPh><t>hint</t></rPh></si></sst>`,
    "xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
    ...Object.fromEntries(
      names.map((name) => [
        `xl/worksheets/${name}.xml`,
        `<worksheet><sheetData>${sheets[name]}</sheetData></worksheet>`,
      ]),
    ),
  };
  return zipSync(
    Object.fromEntries(Object.entries(parts).map(([path, xml]) => [path, strToU8(xml)])),
    level === 0 ? { level } : {},
  );
}

const text = (value: string): string => `<c t="inlineStr"><is><t>${value}</t></is></c>`;
const sheet = `
  <row r="2"><c t="s"><v>0</v></c>${["name", "phone", "unused", "zip", "born"].map((name) => text(name)).join("")}</row>
  <row r="4">${text("zoe@example.com")}<c t="s"><v>1</v></c>${text("+442079460958")}
    <c r="E4" s="1"><v>2134</v></c><c r="F4" s="2"><v>32980</v></c></row>`;

const clean = "email,name,phone,zip,born\nzoe@example.com,Zoë Brontë,+442079460958,02134,1990-04-17\n";
const zoe = {
  email: "zoe@example.com",
  name: "Zoë Brontë",
  phone: "+442079460958",
  attributes: { zip: "02134", born: "1990-04-17" },
};

it("imports a file as people save it like a clean one", async ({ ctx }) => {
  const files = {
    clean,
    "Excel, in Germany":
      "\uFEFFsep=;\r\nE-Mail;Name;Telefon;zip;born;;\r\nZoe@Example.com;Zoë Brontë;0044 20 7946 0958;02134;17.04.1990;;\r\n;;;;;;\r\n",
    "Excel's Unicode text": Buffer.from(`\uFEFF${clean.replaceAll(",", "\t")}`, "utf16le"),
    "a title and gaps": `Email list, March\n\n${clean.replaceAll("\n", "\n\n")}${clean.split("\n")[0]}\n`,
    typed:
      'Email Address , Full Name, Mobile, zip, born\r <zoe@example.com>, "Zoë  Brontë" , +44 20 7946 0958, ="02134", 17 April 1990',
    xlsx: workbook({ Notes: `<row>${text("Read me")}</row>`, People: sheet }),
  };
  for (const [name, file] of Object.entries(files)) {
    await ctx.db.query(sql`delete from belfry.recipients`);
    const { created, errors } = await importFile(ctx, file);
    const [{ email, name: fullName, phone, attributes } = {}] = await people(ctx);
    expect({ created, errors, email, name: fullName, phone, attributes }, name).toEqual({
      created: 1,
      errors: [],
      ...zoe,
    });
  }
});

it("names the cause of what is ambiguous, and imports it once told", async ({ ctx }) => {
  const cases = [
    [Buffer.from(clean, "latin1"), /not UTF-8/, { encoding: "windows-1252" }],
    [
      clean.replace("+44", "0"),
      /country code.*Settings.*defaultCountry.*--default-country/,
      { defaultCountry: "gb" },
    ],
    [clean.replace("1990-04-17", "05/04/1990"), /day or the month/, { dates: "dayFirst" as const }],
    [workbook({ Old: sheet, New: sheet }), /"Old", "New"/, { sheet: "new" }],
    ["who,what\nu1,x\n", /No column holds/, { columns: [{ column: "Who", target: "id" as const }] }],
  ] as const;
  for (const [file, cause, remedy] of cases) {
    await ctx.db.query(sql`delete from belfry.recipients`);
    expect(await importFile(ctx, file)).toMatchObject({
      created: 0,
      errors: [{ message: expect.stringMatching(cause) }],
    });
    expect(await importFile(ctx, file, structuredClone(remedy) as object)).toMatchObject({
      created: 1,
      errors: [],
    });
  }
});

it("says what is wrong with a file that it cannot open", async ({ ctx }) => {
  const cases = [
    [Buffer.from("d0cf11e0a1b11ae1", "hex"), /old \.xls/],
    [zipSync({ "members.csv": strToU8(clean) }), /zip archive/],
    [workbook({ People: sheet }).subarray(0, 300), /damaged/],
    [workbook({ People: "<row><c></row>" }), /damaged/],
    ["\n\n", /empty/],
  ] as const;
  for (const [file, cause] of cases) {
    expect(await importFile(ctx, file)).toMatchObject({
      state: "failed",
      error: expect.stringMatching(cause),
    });
  }
  expect(await ctx.prisma.importChunk.count()).toBe(0);
});

it("imports nothing from a workbook that was damaged and still parses", async ({ ctx }) => {
  const rest = `<row>${text("bo@example.com")}</row>`.repeat(9000);
  for (const word of ["zoe@", "Brontë"]) {
    const file = Buffer.from(workbook({ People: sheet + rest }, 0));
    file.write("x", file.indexOf(word));
    expect(await importFile(ctx, file), word).toMatchObject({
      created: 0,
      error: expect.stringMatching("damaged"),
    });
  }
});

it("does not doubt the decimal point of a workbook's own numbers", async ({ ctx }) => {
  const withCell = (cell: string): Uint8Array =>
    workbook({
      People: `<row>${text("email")}${text("kg")}</row><row>${text("a@example.com")}${cell}</row>`,
    });
  expect((await importFile(ctx, withCell(text("1.234")))).error).toContain("decimal");
  await importFile(ctx, withCell("<c><v>1.234</v></c>"));
  expect(await people(ctx)).toMatchObject([{ attributes: { kg: "1.234" } }]);
});

it("does not take a row of totals for a person with an id", async ({ ctx }) => {
  const result = await importFile(ctx, "id,email,spent\nu1,,5\nTotal,,5");
  expect(result).toMatchObject({
    created: 1,
    errors: [{ row: 3, message: expect.stringContaining("foot") }],
  });
});

it("takes bare addresses, with no header", async ({ ctx }) => {
  expect(await importFile(ctx, "a@example.com\nb@example.com")).toMatchObject({ created: 2, errors: [] });
});

const samples = join(packageRoot, "../shared/samples");
const sample = (path: string): Buffer => readFileSync(join(samples, path));

describe.skipIf(!existsSync(samples))("outside samples", () => {
  it("splits csv-spectrum as it expects", () => {
    const names = readdirSync(join(samples, "csv-spectrum/csvs"));
    expect(names).toHaveLength(11);
    for (const name of names) {
      const splitter = new RowSplitter(",");
      const [header, ...rows] = [
        ...splitter.push(sample(`csv-spectrum/csvs/${name}`).toString()),
        ...splitter.end(),
      ];
      const records = rows.map(({ cells }) =>
        Object.fromEntries(cells.map((cell, index) => [header?.cells[index], cell])),
      );
      expect(records, name).toEqual(
        JSON.parse(sample(`csv-spectrum/json/${name.replace(".csv", ".json")}`).toString()),
      );
    }
  });

  it("imports listmonk's subscribers with their attributes", async ({ ctx }) => {
    expect(await importFile(ctx, sample("listmonk-subscribers/subs.csv"))).toMatchObject({
      created: 100,
      errors: [],
    });
    expect((await people(ctx))[0]).toMatchObject({
      email: "user0@mail.com",
      name: "First0 Last0",
      attributes: { age: 29, city: "Bangalore", clientId: "DAXX79" },
    });
  });

  it("imports Mailchimp's three files as subscribed, unsubscribed and bounced, without their names", async ({
    ctx,
  }) => {
    for (const name of ["subscribed", "unsubscribed", "cleaned"]) {
      const result = await importFile(ctx, sample(`mailchimp-export/${name}.csv`), { list: "news" });
      expect(result).toMatchObject({ created: 5, errors: [] });
    }
    const everyone = await people(ctx, "news");
    const fiveOf = (state: object): object[] => Array.from({ length: 5 }, () => state);
    expect(everyone).toMatchObject([
      ...fiveOf({ membership: "subscribed", leftMarketing: false, suppressions: [] }),
      ...fiveOf({ membership: "unsubscribed", leftMarketing: true, suppressions: [] }),
      ...fiveOf({ membership: "unsubscribed", suppressions: [{ channel: "email", reason: "hard_bounce" }] }),
    ]);
    expect(everyone[4]).toMatchObject({
      name: "Dolor Simet",
      attributes: { firstName: "Dolor", Company: "Lorem Co.", TAGS: ["Lorem Editors"] },
    });
  });
});

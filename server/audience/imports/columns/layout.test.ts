import { expect, it } from "vitest";
import { RowSplitter } from "../files/csv.ts";
import { entryReader } from "./entries.ts";
import { analyse } from "./layout.ts";
import { addressesIn } from "./mentions.ts";

/** What becomes of a file with semicolons, which is given the column of addresses that it needs. */
function read(header: string, ...cells: string[]): Record<"questions" | "rows" | "columns", object[]> {
  const splitter = new RowSplitter(";");
  const text = [`email;${header}`, ...cells.map((cell, index) => `p${index}@example.com;${cell}`)].join("\n");
  const sample = [...splitter.push(text), ...splitter.end()];
  const { layout, questions } = analyse(
    null,
    sample,
    {},
    { knownAttributes: [], today: new Date("2027-03-01") },
  );
  const readRow = entryReader(layout, {});
  return { questions, rows: sample.flatMap((row) => readRow(row) ?? []), columns: layout.columns };
}

it.each([
  ["Désabonné", "oui", "non"],
  ["De\u0301sinscrit(e)", "Oui", ""],
  ["Ne pas contacter", "VRAI", "FAUX"],
  ["Abonné à la newsletter", "non", "oui"],
  ["Abgemeldet", "ja", "nein"],
  ["Abgemeldet am", "14.03.2026", ""],
  ["Newsletter abbestellt", "x", ""],
  ["Newsletterabmeldung", "J", "N"],
  ["Keine Werbung", "WAHR", "FALSCH"],
  ["Werbeeinwilligung", "nein", "ja"],
  ["Opted out of marketing", "yes", "no"],
  ["marketing_opt_out", "1", "0"],
  ["isOptedOutOfEmail", "true", "false"],
  ["Don't email", "Y", ""],
  ["No marketing", "yes", "no"],
  ["Newsletter", "no", "yes"],
  ["Newsletter? (y/n)", "n", "y"],
  ["Newsletter (ja/nein)", "nein", "ja"],
  ["Newsletter opt-in", "0", "1"],
  ["Newsletter", "Opted out", "Subscribed"],
  ["Dado de baja", "sí", "no"],
  ["Acepta publicidad", "no", "si"],
  ["Disiscritto", "sì", "no"],
  ["Consenso marketing", "no", "sì"],
  ["Descadastrado", "sim", "não"],
  ["Afgemeld", "ja", "nee"],
  ["Nieuwsbrief", "nee", "ja"],
  ["Zgoda marketingowa", "nie", "tak"],
  ["Nyhetsbrev", "nej", "ja"],
  ["Statut", "désabonnée", "abonnée"],
  ["Stato", "disiscritto", "attivo"],
])("under %s, %j has left and %j has not", (header, left, stayed) => {
  expect(read(header, left, stayed)).toMatchObject({
    questions: [],
    rows: [{ status: "unsubscribed", leftMarketing: true }, { status: "subscribed" }],
  });
});

it.each([
  "VIP",
  "Kunde",
  "SMS consent",
  "Cookie consent",
  "Has email",
  "Paid subscriber",
  "attributes.Newsletter",
])("shows %s as a column of yes and no that stops nobody", (header) => {
  expect(read(header, "no", "yes")).toMatchObject({
    questions: [],
    rows: [{ status: "subscribed" }, { status: "subscribed" }],
    columns: [{}, { yesNo: true }],
  });
});

it.each([
  ["Newsletter", ["no", "yes"], "no"],
  ["OPTIN_TIME", ["2023-04-21 11:16:57", ""], "2023-04-21 11:16:57"],
  ["Newsletters", ["0", "5"], "0"],
  ["Marketing source", ["none", "search"], "none"],
  ["Birthday", ["14/03/45"], "1945-03-14"],
  ["Geburtsdatum", ["14.03.27"], "1927-03-14"],
  ["Date de naissance", ["14/02/27"], "2027-02-14"],
  ["Renews", ["14/03/29"], "2029-03-14"],
  ["price", ["1.200", "9.99"], "1.200"],
  ["IP", ["192.168.100.200"], "192.168.100.200"],
  [
    "note",
    ['"Call her.\nOr write to bob@example.com; soon"'],
    "Call her.\nOr write to bob@example.com; soon",
  ],
  ["note", ['"Also:\nbob@example.com"'], "Also:\nbob@example.com"],
])("keeps %s with %j as an attribute, with no question", (header, cells, value) => {
  const { questions, rows } = read(header, ...cells);
  expect([questions, rows[0]]).toMatchObject([[], { change: { attributes: { [header]: value } } }]);
});

it.each([
  ["Vorname;Name", "Jörg;von Bülow"],
  ["Vorname;Name", "Jörg;Jörg von Bülow"],
  ["Name;Surname", "Jörg;von Bülow"],
  ["Nome;Cognome", "Jörg;von Bülow"],
  ["Naam;Voornaam", "von Bülow;Jörg"],
  ["Nom;Prénom", "von Bülow;Jörg"],
])("makes a whole name of %s with %s", (header, cells) => {
  expect(read(header, cells).rows).toMatchObject([
    { change: { name: "Jörg von Bülow", attributes: { firstName: "Jörg" } } },
  ]);
});

it("takes the first of Google's several values, and keeps the others", () => {
  const cells = [
    ["E-mail 1 - Value", "Phone 1 - Value"],
    ["a@example.com ::: b@example.com", "+44 20 7946 0958 ::: 020 1"],
  ];
  const sample = cells.map((row, index) => ({ row: index + 1, cells: row }));
  const { layout } = analyse(null, sample, {}, { knownAttributes: [], today: new Date(0) });
  expect(entryReader(layout, {})(sample[1]!)).toMatchObject({
    change: {
      email: "a@example.com",
      phone: "+442079460958",
      attributes: { otherEmails: ["b@example.com"], otherPhones: ["020 1"] },
    },
  });
});

it.each([
  "b@example.com, A@example.com",
  "b@example.com;a@example.com",
  "b@example.com/a@example.com",
  "Bo <b@example.com>, Al <a@example.com>",
  "Write to 'a@example.com'.",
  "a @example.com",
  "a@example,com",
])("finds the address in %s", (cell) => expect(addressesIn([cell], undefined)).toContain("a@example.com"));

it("finds each number of a row that has no email address", () => {
  expect(addressesIn(["+44 20 7946 0958 / 020 7946 0959"], "GB")).toEqual(["+442079460958", "+442079460959"]);
});

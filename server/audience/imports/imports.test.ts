import fc from "fast-check";
import { expect } from "vitest";
import { sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { getPreferences, listConsentHistory } from "../consent/preferences.ts";
import { deleteRecipient } from "#server/insight/privacy/erase.ts";
import { exportRecipients } from "../recipients/export-csv.ts";
import { deleteList, getList, listLists, putList } from "../recipients/lists.ts";
import { getRecipient, putRecipient } from "../recipients/recipients.ts";
import { cancelImport, downloadRejections, getImport, startImport, type Upload } from "./imports.ts";
import { previewImport } from "./preview.ts";
import { runImport } from "./run.ts";
import { finish, importFile, people, previewOf, upload } from "./testing.ts";
import { deleteExpiredRows } from "#server/insight/privacy/retention.ts";
import { it } from "../testing.ts";

const list = "news";
const words = ["subscribed", "pending", "left_list", "unsubscribed", "bounced"];

const manyRows = (count: number): string =>
  `email,note\n${Array.from({ length: count }, (_, index) => `p${index}@example.com,${"x".repeat(120)}\n`).join("")}`;

it("reports each bad row by number, takes the good ones, and takes the mended download", async ({ ctx }) => {
  const file = [
    "email,name,phone,attributes",
    "a@example.com,A,,",
    "",
    "nope,=1+1,,",
    "c@example.com,C,4.42079E+11,",
    "d@example.com,Doe, Jo,,,x",
    ",E,,",
    "f@example.com,F,,[1]",
    String.raw`g@example.com,G,,"{""a"": ""\u0000""}"`,
    "h@example.com,H\0,,",
    `i@example.com,${"x".repeat(40_000)},,`,
    "A@example.com,A again,,",
  ].join("\n");
  const result = await importFile(ctx, file, { list });
  expect(result).toMatchObject({ state: "done", created: 1, updated: 0, duplicates: 1, rejected: 8 });
  const causes = [
    /not an email/,
    /lost its last digits/,
    /6 cells/,
    /no email/,
    /JSON/,
    /JSON/,
    /UTF-8/,
    /Cell 2/,
  ];
  expect(result.errors).toEqual(
    causes.map((cause, index) => ({ row: index + 4, message: expect.stringMatching(cause) })),
  );

  const download = await (await downloadRejections(ctx, { id: result.id })).text();
  expect(download).toContain('4,"""nope"" is not an email address.",nope,\'=1+1,,');
  expect(await importFile(ctx, download.replace(",nope,", ",b@example.com,"))).toMatchObject({ created: 1 });
  expect((await people(ctx))[1]).toEqual(expect.objectContaining({ name: "=1+1", attributes: {} }));
});

it("keeps the mended rows of a file of leavers from arriving as subscribers", async ({ ctx }) => {
  const { id } = await importFile(ctx, "email\nnope", { status: "unsubscribed" });
  const download = await (await downloadRejections(ctx, { id })).text();
  await importFile(ctx, download.replace(",nope", ",a@example.com"), { list });
  expect(await people(ctx, list)).toMatchObject([{ membership: "unsubscribed", leftMarketing: true }]);
});

it("keeps what was answered about consent in the download of rejected rows", async ({ ctx }) => {
  const { id } = await importFile(ctx, "email,Info\nada@example.com,x\nnope", {
    columns: [{ column: "Info", target: "subscribed" }],
    emptyConsent: "no",
  });
  const download = await (await downloadRejections(ctx, { id })).text();
  await importFile(ctx, download.replace(",nope", ",bob@example.com"));
  expect(await people(ctx)).toMatchObject([{ leftMarketing: false }, { leftMarketing: true }]);
});

it("blanks nothing for an empty cell, and keeps an attribute's spelling", async ({ ctx }) => {
  const known = { email: "a@example.com", phone: "+442079460958", name: "Ada Lovelace" };
  await putRecipient(ctx, { id: "u1", ...known, attributes: { plan: "pro", city: "Bath" } });
  await importFile(
    ctx,
    'EMAIL,PHONE,First name,Last name,PLAN,CITY,attributes\nA@example.com,,Ada,,,York,"{""plan"":null}"',
  );
  expect(await people(ctx)).toMatchObject([
    { id: "u1", ...known, attributes: { plan: "pro", city: "York" } },
  ]);
});

it("keeps out of marketing someone in both of an archive's files, whichever goes first", async ({ ctx }) => {
  const files = [
    { fileName: "nonsubscribed_members.csv" },
    { fileName: "subscribed_members.csv", list: "news" },
  ];
  for (const [n, order] of [files, files.toReversed()].entries())
    for (const options of order) await importFile(ctx, `Email Address\np${n}@example.com\n`, options);
  const members = await people(ctx, "news");
  expect(members).toHaveLength(2);
  for (const { id } of members) expect((await getPreferences(ctx, { id })).allMarketing).toBe(false);
});

it("never lifts what any earlier file said, in whatever order", async ({ ctx }) => {
  const status = fc.constantFrom(...words, "complained");
  let run = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(status, { minLength: 1, maxLength: 3 }), { minLength: 2, maxLength: 3 }),
      async (files) => {
        const key = `list${run++}`;
        for (const rows of files) {
          const lines = rows.map((word) => `${key}@example.com,${word}\n`).join("");
          await importFile(ctx, `email,subscription status\n${lines}`, { list: key });
        }
        const said = new Set<string>(files.flat());
        const [person] = await people(ctx, key);
        expect(person?.membership === "unsubscribed").toBe(
          [...said].some((word) => !/^(subscribed|pending)/.test(word)),
        );
        expect(person?.leftMarketing).toBe(said.has("unsubscribed") || said.has("complained"));
        expect(person?.suppressions).toHaveLength(
          Number(said.has("bounced")) + Number(said.has("complained")),
        );
      },
    ),
    { seed: 1, numRuns: 15 },
  );
});

it("does not bring an address back to a list under another id", async ({ ctx }) => {
  await importFile(ctx, "id,email,status\nu1,a@example.com,left_list", { list });
  await importFile(ctx, "id,email\nu2,a@example.com", { list });
  expect((await getList(ctx, { key: list })).counts).toEqual({ pending: 0, subscribed: 0, unsubscribed: 1 });
});

it("lets leavers arrive as such, however the file says it", async ({ ctx }) => {
  await importFile(ctx, "email,status,phone\na@example.com,blocklisted,junk\nb@example.com,enabled,", {
    list,
  });
  await importFile(ctx, "email,Accepts Marketing\nc@example.com,no\nd@example.com,yes", { list });
  await importFile(ctx, "email\ne@example.com", { list, fileName: "unsubscribed_members_export_1.csv" });
  await importFile(ctx, "email,status\nf@example.com,inactive", { list });
  const left = (await people(ctx, list)).map((person) => person.leftMarketing);
  expect(left).toEqual([true, false, true, false, true, false]);
  expect((await getRecipient(ctx, { id: "~6" })).attributes).toEqual({ status: "inactive" });

  await importFile(ctx, `email,status\n${"g@example.com,active\n".repeat(2100)}h@example.com,Unsubscribed`);
  expect((await people(ctx)).at(-1)).toMatchObject({ email: "h@example.com", leftMarketing: true });
});

it("keeps an imported subscription in the history after it ends", async ({ ctx }) => {
  await importFile(ctx, "id,email\nu1,a@example.com", { list });
  const joined = { value: "subscribed", source: "import", at: ctx.clock.now().toISOString() };
  ctx.clock.advance({ days: 1 });
  await importFile(ctx, "id,status\nu1,left_list", { list });
  expect((await listConsentHistory(ctx, { id: "u1" })).data).toMatchObject([
    { value: "unsubscribed" },
    joined,
  ]);
});

it("imports suppressions without adding recipients", async ({ ctx }) => {
  const file =
    "address,reason\na@example.com,hard_bounce\n+442079460958,sms_stop\nb@example.com,asked by phone";
  expect(await importFile(ctx, file, { status: "suppressed" })).toMatchObject({
    created: 3,
    suppressed: 3,
    errors: [],
  });
  expect(await ctx.db.query(sql`select address, reason from belfry.suppressions order by 2`)).toEqual([
    { address: "a@example.com", reason: "hard_bounce" },
    { address: "+442079460958", reason: "sms_stop" },
    { address: "b@example.com", reason: "manual" },
  ]);
  expect(await people(ctx)).toEqual([]);
});

it("previews a draft without changing anything, and starts it with another mapping", async ({ ctx }) => {
  const { id } = await upload(ctx, "Kunde,email,secret\nk1,a@example.com,x\nk2,nope,y", { draft: true });
  expect(await previewImport(ctx, { id })).toMatchObject({
    columns: [{ target: "attribute", examples: ["k1", "k2"] }, { target: "email" }, { target: "attribute" }],
    sample: { rows: 2, rejected: 1, statuses: { subscribed: 1 } },
  });
  expect(await people(ctx)).toEqual([]);
  await startImport(ctx, {
    id,
    columns: [
      { column: 1, target: "id" },
      { column: "secret", target: "ignore" },
    ],
  });
  await finish(ctx, { id });
  expect(await people(ctx)).toEqual([expect.objectContaining({ id: "k1", attributes: {} })]);
  await expect(startImport(ctx, { id })).rejects.toMatchObject({ code: "conflict" });
});

it("previews language and time zone, a number that lacks its country, and whether rows remain", async ({
  ctx,
}) => {
  const sampleOf = async (file: string, options?: Upload): Promise<unknown> =>
    (await previewOf(ctx, file, options)).sample;
  const file = "email,phone,Language,TIMEZONE\na@example.com,(212) 555-0100,German,europe/berlin";

  expect(await sampleOf(file)).toMatchObject({ nationalPhone: "(212) 555-0100" });
  expect(await sampleOf(file, { status: "unsubscribed" })).toMatchObject({ nationalPhone: null });
  expect(await sampleOf(file, { defaultCountry: "US" })).toMatchObject({
    nationalPhone: null,
    people: [{ locale: "de", timeZone: "Europe/Berlin" }],
  });
  expect(await sampleOf(manyRows(1999))).toMatchObject({ rows: 1999, whole: true });
  expect(await sampleOf(manyRows(2000))).toMatchObject({ rows: 1999, whole: false });
});

it("resumes where it stopped, and counts each row once however many workers run it", async ({ ctx }) => {
  const { id } = await upload(ctx, manyRows(9000), { list });
  await runImport(ctx, { id }, AbortSignal.abort());
  expect(await getImport(ctx, { id })).toMatchObject({ state: "running", created: 4000 });
  await Promise.all([finish(ctx, { id }), finish(ctx, { id })]);
  expect(await getImport(ctx, { id })).toMatchObject({
    state: "done",
    created: 9000,
    updated: 0,
    progress: 1,
  });
  expect((await getList(ctx, { key: list })).counts.subscribed).toBe(9000);
});

it("ends when it is cancelled or its list is deleted, and is forgotten in time", async ({ ctx }) => {
  const first = await upload(ctx, manyRows(2), { list });
  const second = await upload(ctx, manyRows(2), { list });
  await cancelImport(ctx, { id: first.id });
  await deleteList(ctx, { key: list });

  expect(await finish(ctx, first)).toMatchObject({ state: "cancelled", created: 0 });
  expect(await finish(ctx, second)).toMatchObject({ state: "failed", created: 0 });

  await upload(ctx, manyRows(1), { draft: true });
  ctx.clock.advance({ days: 2 });
  await deleteExpiredRows(ctx);
  expect([await ctx.prisma.import.count(), await ctx.prisma.importChunk.count()]).toEqual([2, 0]);
});

it("leaves no new list behind when it takes nobody, unless another import needs it", async ({ ctx }) => {
  const bad = "email\nnope";
  await putList(ctx, { key: "old", name: "Old" });
  for (const key of ["old", "rejected"]) await importFile(ctx, bad, { list: key });
  await importFile(ctx, "colour\nred", { list: "unreadable" });

  const { id } = await upload(ctx, bad, { draft: true });
  await startImport(ctx, { id, list, listName: "The news" });
  const good = await upload(ctx, manyRows(1), { list });
  for (const job of [{ id }, good]) await finish(ctx, job);
  expect((await listLists(ctx, {})).data).toMatchObject([
    { name: "The news", counts: { subscribed: 1 } },
    { name: "Old" },
  ]);
});

it("exports what another installation imports as the same people, with no formula in it", async () => {
  const [ctx, other] = [await testContext(), await testContext()];
  const rows = words.map((word) => `${word}@example.com,${word}`);
  await importFile(ctx, `email,status\n${rows.join("\n")}\nbounced@example.com,unsubscribed`, { list });
  const attributes = { email: "@home", zip: "01234", vip: false, note: "a;=1\n2", address: { city: "Bath" } };
  await putRecipient(ctx, {
    id: "-u1",
    email: "subscribed@example.com",
    phone: "+442079460958",
    name: "=SUM(1)",
    attributes,
  });

  const exported = await (await exportRecipients(ctx, { list, state: "any" })).text();
  expect(exported).toContain("'-u1,subscribed@example.com,'+442079460958,'=SUM(1)");
  expect(exported).toContain("bounced,true");
  expect(await importFile(other, exported, { list })).toMatchObject({ created: 5, errors: [] });
  const comparable = (all: Awaited<ReturnType<typeof people>>): object[] =>
    all.map((person) => ({ ...person, id: person.id.replace(/^~.*/, "") }));
  expect(comparable(await people(other, list)).toReversed()).toEqual(comparable(await people(ctx, list)));
});

it("forgets the rejected rows of someone who is deleted", async ({ ctx }) => {
  const rows = [
    "u1,ada@example.com,",
    ",ADA@example.com,12",
    "u1,ada@,",
    "x,y,z,Ada@example.com",
    ',"bob@example.com, ada@example.com",',
    "u1,y,z,extra",
    ",bob@example.com,12",
  ];
  const { id, rejected } = await importFile(ctx, ["id,email,phone", ...rows].join("\n"));
  expect(rejected).toBe(6);
  await deleteRecipient(ctx, { id: "u1" });
  expect((await getImport(ctx, { id })).errors).toMatchObject([{ row: 8 }]);
});

it("finds who left under other systems' headers, and asks where a column may mean either", async ({
  ctx,
}) => {
  const cases = [
    ["Email Subscription Status", "unsubscribed", "unsubscribed"],
    ["EMAIL_BLACKLISTED", "Yes", "unsubscribed"],
    ["Email Bounced Date", "2026-01-02", "unsubscribed"],
    ["Unsubscribe", "https://example.com/u/12345", "subscribed"],
    ["SMS Marketing Consent", "unsubscribed", "subscribed"],
    ["attributes.Offers", "unsubscribed", "subscribed"],
  ];
  for (const [index, [header, cell]] of cases.entries()) {
    await importFile(ctx, `email,${header}\np${index}@example.com,${cell}`, { list: "news" });
  }
  expect((await people(ctx, "news")).map(({ membership }) => membership)).toEqual(cases.map((row) => row[2]));

  const file =
    "email,Offers,zip,lat,GMTOFF,DSTOFF,class\nada@example.com,Opted out,'02134,'33.777,'1,'-5,'99";
  expect((await importFile(ctx, file)).error).toContain('The column "Offers" says "Opted out"');
  await importFile(ctx, file, { columns: [{ column: "Offers", target: "status" }] });
  expect((await people(ctx)).at(-1)).toMatchObject({
    leftMarketing: true,
    attributes: { zip: "02134", lat: "33.777", GMTOFF: "1", DSTOFF: "-5", class: "'99" },
  });
});

it("asks what an empty cell means in an opt-in column that only ever says yes", async ({ ctx }) => {
  const fileWith = (header: string, cell: string): string =>
    `email,${header}\nada@example.com,x\n\nbob@example.com,${cell}`;
  expect((await importFile(ctx, fileWith("Opt in", ""), { list: "news" })).error).toContain(
    "nothing of others",
  );
  expect(await people(ctx)).toEqual([]);
  expect(await importFile(ctx, fileWith("attributes.Opt in", ""))).toMatchObject({ created: 2 });
  await importFile(ctx, fileWith("Opt in", "no"), { list: "news" });
  expect(await people(ctx, list)).toMatchObject([
    { membership: "subscribed" },
    { membership: "unsubscribed" },
  ]);
});

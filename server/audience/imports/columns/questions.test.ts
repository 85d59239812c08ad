import fc from "fast-check";
import { expect } from "vitest";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { sql } from "#server/platform/db/sql.ts";
import { deleteRecipient } from "#server/insight/privacy/erase.ts";
import { listLists, putList } from "../../recipients/lists.ts";
import { getRecipient } from "../../recipients/recipients.ts";
import { downloadRejections, getImport, type Import, startImport, type Upload } from "../imports.ts";
import { previewImport } from "../preview.ts";
import { asFlags, asQuery } from "./questions.ts";
import { runImport } from "../run.ts";
import { Seen } from "../seen.ts";
import { finish, importFile, people, previewOf, upload } from "../testing.ts";
import { it } from "../../testing.ts";

const lines = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");

/** Starts an import again with one of its first question's answers. */
async function answer(ctx: ActorCtx, { id, questions }: Import, choice: number): Promise<Import> {
  return finish(ctx, await startImport(ctx, { id, ...questions[0]?.answers[choice]?.options }));
}

it("asks the same in the preview and the import, changes nothing until answered, and then takes the answer", async ({
  ctx,
}) => {
  const one = (header: string, ...cells: string[]): string =>
    `email;${header}\n${lines(cells.length, (index) => `p${index}@example.com;${cells[index]}`)}`;
  const left = { leftMarketing: true };
  const stayed = { leftMarketing: false };
  const firstLeft = [left, stayed];
  const bothStayed = [stayed, stayed];
  const cases: [file: string | Buffer, cause: string, answered: object[][], options?: Upload][] = [
    [
      one("n", "1.200", "12.000"),
      "1.200",
      [
        [{ attributes: { n: "1200" } }, { attributes: { n: "12000" } }],
        [{ attributes: { n: "1.200" } }, {}],
      ],
    ],
    [
      one("d", "14/03/45"),
      "century",
      [[{ attributes: { d: "1945-03-14" } }], [{ attributes: { d: "2045-03-14" } }]],
    ],
    [one("Product newsletter", "no", "yes"), "Product newsletter", [firstLeft, bothStayed]],
    [
      one("Newsletter", "weekly", "no"),
      '"no"',
      [[{ attributes: { Newsletter: "weekly" }, ...stayed }, left], bothStayed],
    ],
    [one("Abgemeldet", "per Brief", ""), "per Brief", [firstLeft, bothStayed]],
    [one("Newsletter", "x", ""), "empty cell", [[stayed, left], bothStayed]],
    [one("plan", "pro"), "Désabonnés", [[left], [stayed]], { fileName: "Désabonnés 2026.csv" }],
    [Buffer.from(one("name", "Jörg"), "latin1"), "Line 2", [[{ name: "Jörg" }], [{ name: "J\uFFFDrg" }]]],
    [Buffer.from(one("name", "René").trim(), "latin1"), "Line 2", [[{ name: "René" }]]],
    [Buffer.from(one("name", "Jo"), "utf16le"), "UTF-16", [[{ name: "Jo" }]]],
    [
      one("note", '"call back', "", 'TV 55"'),
      "opens in row 2 and closes in row 4",
      [
        [{ attributes: { note: '"call back' } }, {}, { attributes: { note: 'TV 55"' } }],
        [{ attributes: { note: expect.stringContaining("p2@") } }],
      ],
    ],
  ];
  for (const [file, cause, answered, options] of cases) {
    for (const [choice, expected] of answered.entries()) {
      await ctx.db.query(
        sql`with r as (delete from belfry.recipients), l as (delete from belfry.lists) delete from belfry.marketing_opt_outs`,
      );
      const asked = await importFile(ctx, file, { list: "news", ...options });
      expect(asked, cause).toMatchObject({
        state: "failed",
        questions: [{ message: expect.stringContaining(cause) }],
      });
      expect(asked.error).toContain(asQuery(asked.questions[0]!.answers[choice]!.options));
      expect((await previewImport(ctx, { id: asked.id })).questions).toEqual(asked.questions);
      expect([await people(ctx), (await listLists(ctx, {})).data]).toEqual([[], []]);

      expect(await answer(ctx, asked, choice), cause).toMatchObject({
        state: "done",
        questions: [],
        error: null,
      });
      expect(await people(ctx, "news"), cause).toMatchObject(expected);
    }
  }
});

it("asks about stray quotation marks beyond the rows of the preview, before anything is imported", async ({
  ctx,
}) => {
  const notes: Record<number, string> = { 5: '"two\nlines"', 2100: '"call back', 2102: 'TV 55"' };
  const file = `email,note\n${lines(2110, (index) => `p${index}@example.com,${notes[index] ?? ""}`)}`;
  const asked = await importFile(ctx, file);
  expect(asked).toMatchObject({
    created: 0,
    questions: [{ message: expect.stringContaining("opens in row 2102 and closes in row 2104") }],
  });
  expect(await answer(ctx, asked, 0)).toMatchObject({ state: "done", created: 2110, rejected: 0 });
});

it("spells an answer for a query and for a shell", () => {
  const options = { emptyConsent: "no", columns: [{ column: "Jo's & co", target: "subscribed" }] } as const;
  const given = structuredClone(options) as object;
  expect(asQuery(given)).toBe("emptyConsent=no&column=Jo's%20%26%20co=subscribed");
  expect(asFlags(given)).toBe(String.raw`--empty-consent no --column 'Jo'\''s & co=subscribed'`);
});

it("replaces nobody with an unrelated file that has the same ids, unless told that they are the same", async ({
  ctx,
}) => {
  await importFile(ctx, "ID;Name;Email\n1;Ada;ada@example.com\n2;Bob;bob@example.com\n3;Cy;cy@example.com");
  const before = await people(ctx);
  const other = "ID;Name;Email\n1;Xia;xia@example.com\n2;Yan;yan@example.com";
  const asked = await importFile(ctx, other);
  expect(asked.error).toMatch(
    /"1" to Xia.*belongs to Ada \(ada@example.com\).*2 rows.*ids=ignore.*ids=samePeople/,
  );
  expect(await people(ctx)).toEqual(before);

  expect(await answer(ctx, asked, 0)).toMatchObject({ created: 2, updated: 0 });
  expect((await people(ctx)).slice(0, 3)).toEqual(before);
  expect(await importFile(ctx, "id,name,email\n3,Cy,cy@new.example")).toMatchObject({ updated: 1 });
  expect(await importFile(ctx, other, { ids: "samePeople" })).toMatchObject({ updated: 2 });
  expect(await getRecipient(ctx, { id: "1" })).toMatchObject({ email: "xia@example.com" });
  expect((await importFile(ctx, "id,email\n7,a@example.com\n7,b@example.com")).error).toContain("in row 2");
});

it("forgets a question that names someone who is erased", async ({ ctx }) => {
  await importFile(ctx, "id,email\n1,ada@example.com");
  const { id } = await importFile(ctx, "id,email\n1,xia@example.com");
  await deleteRecipient(ctx, { id: "1" });
  expect(await getImport(ctx, { id })).toMatchObject({
    questions: [],
    error: expect.stringContaining("erased"),
  });
});

it("finds an id or a byte that is in doubt far down a file, before any row goes in", async ({ ctx }) => {
  await importFile(ctx, "id,email\nu1,ada@example.com");
  const start = `id,email,name\n${lines(4100, (index) => `p${index},p${index}@example.com,P`)}`;
  const file = `${start}u1,jo@example.com,Jörg`;
  const { id } = await upload(ctx, file);
  await runImport(ctx, { id }, AbortSignal.abort());
  expect(await getImport(ctx, { id })).toMatchObject({ state: "running", created: 0 });

  const ofEncoding = await importFile(ctx, Buffer.from(file, "latin1"));
  expect(ofEncoding.error).toContain("Line 4102");
  expect((await answer(ctx, ofEncoding, 0)).error).toContain('Row 4102 gives the id "u1" to Jörg');
  expect(await people(ctx)).toHaveLength(1);
});

it("rejects what only later rows put in doubt, and counts duplicates across batches and runs", async ({
  ctx,
}) => {
  await importFile(ctx, "email\np0@example.com");
  const start = lines(4000, (index) => `p${index},p${index}@example.com,`);
  const end = "p0,p0@example.com,\n,P1@example.com,\np2,other@example.com,";
  const { id } = await upload(ctx, `id,email,note\n${start}${end}`);
  await runImport(ctx, { id }, AbortSignal.abort());
  expect(await finish(ctx, { id })).toMatchObject({
    created: 3999,
    updated: 1,
    duplicates: 2,
    errors: [{ message: expect.stringMatching(/someone else/) }],
  });
  expect(await ctx.prisma.importBatch.count()).toBe(0);
  const blocked = await importFile(ctx, "email\na@example.com\nA@example.com", { status: "suppressed" });
  expect(blocked).toMatchObject({ created: 1, updated: 0, duplicates: 1, suppressed: 1 });
});

it("remembers exactly the people it has seen", () => {
  const ids = fc.array(fc.oneof(fc.integer({ min: 4080, max: 4110 }), fc.maxSafeNat()));
  fc.assert(
    fc.property(ids, ids, (added, asked) => {
      const seen = new Seen();
      seen.add(added);
      for (const id of [...added, ...asked]) expect(seen.has(id)).toBe(added.includes(id));
    }),
    { seed: 1 },
  );
});

it("makes no second list of a name, and proposes the list that the same file went into", async ({ ctx }) => {
  const [fileName, file] = ["spring.csv", "email\nada@example.com"];
  await importFile(ctx, "email,status\nada@example.com,left_list", {
    fileName,
    list: "spring",
    listName: "Spring",
  });
  const asked = await importFile(ctx, file, { fileName, list: "spring-2", listName: "spring " });
  expect(asked).toMatchObject({ usualList: "spring", error: expect.stringContaining("list=spring.") });
  await answer(ctx, asked, 0);
  expect((await listLists(ctx, {})).data).toMatchObject([{ name: "Spring", counts: { subscribed: 0 } }]);
});

it("previews people as they will be, with what they refused before, and each only once", async ({ ctx }) => {
  const said = {
    left: "unsubscribed",
    off: "left_list",
    dead: "bounced",
    asked: "pending",
    erased: "left_list",
  };
  const rows = Object.entries(said).map(([id, status]) => `${id},${id}@example.com,${status}`);
  await importFile(ctx, ["id,email,status", ...rows].join("\n"), { list: "news" });
  await deleteRecipient(ctx, { id: "erased" });
  await putList(ctx, { key: "other", name: "Other" });

  const emails = [...Object.keys(said), "new", "NEW"].map((name) => `,${name}@example.com`);
  const file = ["id,email", ...emails, "twin,off@example.com"].join("\n");
  const { sample } = await previewOf(ctx, file, { list: "news" });
  expect(sample.people.map(({ status }) => status)).toEqual(Object.values(said));
  expect(sample).toMatchObject({ duplicates: 1, statuses: { subscribed: 1, left_list: 3 } });
  expect((await previewOf(ctx, file, { list: "other" })).sample.statuses).toEqual({
    subscribed: 5,
    unsubscribed: 1,
    bounced: 1,
  });
});

it("downloads the rejected rows of a windows-1252 file with their accents", async ({ ctx }) => {
  const file = Buffer.from("email;name\nnope;Jörg\nzoe@example.com;Zoë", "latin1");
  const { id } = await answer(ctx, await importFile(ctx, file), 0);
  expect(await (await downloadRejections(ctx, { id })).text()).toContain("nope,Jörg");
});

import fc from "fast-check";
import { expect, it } from "vitest";
import { testContext } from "../runtime/testing.ts";
import { idArray, sql, unseen } from "./sql.ts";

it("passes every member of a list to Postgres as it is", async () => {
  const { db } = await testContext();
  const tricky = fc.constantFrom(
    "\\",
    '"',
    ",",
    "{",
    "}",
    "NULL",
    " ",
    "\n",
    "\t",
    "n",
    "u",
    "\u0001",
    "é",
    "😀",
  );
  const texts = fc.array(fc.option(fc.string({ unit: tricky, maxLength: 5 })), { maxLength: 4 });
  const numbers = fc.array(fc.option(fc.double().filter((number) => !Object.is(number, -0))), {
    maxLength: 4,
  });
  const property = fc.asyncProperty(texts, numbers, async (givenTexts, givenNumbers) => {
    expect(
      await db.one(
        sql`select ${unseen(givenTexts, "text[]")} as texts, ${givenNumbers}::float8[] as numbers`,
      ),
    ).toEqual({ texts: givenTexts, numbers: givenNumbers });
  });
  await fc.assert(property, { seed: 19, numRuns: 300 });
});

it.each([[[]], [[7]], [[7, 7, 7]], [[7, 7, 8]], [[2 ** 53 - 1, 2 ** 53 - 1]]])(
  "passes the ids %j",
  async (ids) => {
    const { db } = await testContext();
    expect(await db.one(sql`select ${idArray(ids)} as ids`)).toEqual({ ids });
  },
);

it("takes the last of two columns with one name", async () => {
  const { db } = await testContext();
  expect(await db.one(sql`select 1 as a, null as a, null as b, 2 as b`)).toEqual({ a: null, b: 2 });
});

import fc from "fast-check";
import { DateTime } from "luxon";
import { describe, expect } from "vitest";
import { testContext } from "#server/platform/runtime/testing.ts";
import { putRecipient } from "../recipients/recipients.ts";
import { updateSettings } from "#server/workspace/settings/settings.ts";
import type { Condition, Operator } from "./filter.ts";
import { previewSegment } from "./members.ts";
import { idsMatching, peopleWith } from "./testing.ts";
import { it } from "../testing.ts";

const x = (op: Operator, value?: Condition["value"]): Condition => ({ field: "attributes.x", op, value });

describe("numbers", () => {
  it("compares text as numbers, and passes over what is not one", async ({ ctx }) => {
    const notNumbers = ["n/a", "", null, true, "1e999999", "NaN"];
    await peopleWith(ctx, [9, "10", " 100 ", "99.5", "-200", "1e3", ...notNumbers]);
    expect(await idsMatching(ctx, x("gt", 9))).toEqual(["10", " 100 ", "99.5", "1e3"]);
    expect(await idsMatching(ctx, x("lte", "9"))).toEqual(["9", "-200"]);
    expect(await idsMatching(ctx, x("in", [1000, 10]))).toEqual(["10", "1e3"]);
    const { notes } = await previewSegment(ctx, { filter: x("gt", 9) });
    expect(notes).toEqual([expect.stringContaining("are not numbers")]);
  });

  it("reads a number however a spreadsheet wrote it", async ({ ctx }) => {
    const spellings = [
      "1234.5",
      "1,234.50",
      "1.234,50",
      "1 234,5",
      "1'234.5",
      "$1,234.50",
      "1234,50 €",
      "+1234.5",
    ];
    await peopleWith(ctx, [...spellings, "12,34,5", "1234.5.0"]);
    expect(await idsMatching(ctx, x("eq", 1234.5))).toEqual(spellings);
  });

  it("settles 1,234 by the other values, and else by the workspace's language, saying so", async ({
    ctx,
  }) => {
    await peopleWith(ctx, ["1,234", "1.235", "12,50"]);
    expect(await idsMatching(ctx, x("gt", 1000))).toEqual(["1.235"]);
    await peopleWith(ctx, ["1,234", "1.235"]);
    expect(await idsMatching(ctx, x("gt", 1000))).toEqual(["1,234"]);
    await updateSettings(ctx, { defaultLocale: "de" });
    expect(await idsMatching(ctx, x("gt", 1000))).toEqual(["1.235"]);
    expect((await previewSegment(ctx, { filter: x("gt", 1) })).notes).toEqual([
      "In x, “1,234” is read as 1.234, by the workspace's language.",
    ]);
    await peopleWith(ctx, [1.235]);
    expect(await idsMatching(ctx, x("lt", 2))).toEqual(["1.235"]);
  });
});

describe("dates", () => {
  it("reads a date however it was written, and no day that does not exist", async ({ ctx }) => {
    const spellings = [
      "2027-03-14",
      "2027/3/14",
      "14.3.2027",
      "14/03/2027",
      "3/14/27",
      "14 March 2027",
      "14th Mar 2027",
      "14-Mar-27",
      "March 14, 2027",
      "3/14/2027 11:59 PM",
      "2027-03-14 00:00:00",
      "2027-03-14T09:30:00.123Z",
    ];
    const notDays = ["2027-02-30", "2027-13-14", "14 Marzipan", "0000-00-00", 20_270_314];
    await peopleWith(ctx, [...spellings, ...notDays]);
    expect(await idsMatching(ctx, x("eq", "2027-03-14"))).toEqual(spellings);
    expect(await idsMatching(ctx, x("lt", "2100-01-01"))).toEqual(spellings);
  });

  it("counts days in the workspace's zone", async () => {
    const ctx = await testContext({ now: "2027-03-01T20:00:00Z" });
    await updateSettings(ctx, { timeZone: "Asia/Tokyo" });
    await peopleWith(ctx, ["2027-03-01T14:59:59Z", "2027-03-01T15:00:00Z", "2027-03-02 23:00", "2027-03-03"]);
    const today = ["2027-03-01T15:00:00Z", "2027-03-02 23:00"];
    expect(await idsMatching(ctx, x("eq", "2027-03-02"))).toEqual(today);
    expect(await idsMatching(ctx, x("withinDays", 0))).toEqual(today);
    expect(await idsMatching(ctx, x("withinNextDays", 1))).toEqual([...today, "2027-03-03"]);
    expect(await idsMatching(ctx, x("lt", "2027-03-01T16:00:00+01:00"))).toEqual(["2027-03-01T14:59:59Z"]);
    expect(await idsMatching(ctx, { field: "createdAt", op: "eq", value: "2027-03-02" })).toHaveLength(4);
    expect(await idsMatching(ctx, { field: "createdAt", op: "lte", value: "2027-03-01" })).toEqual([]);
  });

  it("settles 04/03/2027 by the other values, and else by the workspace's language, saying so", async ({
    ctx,
  }) => {
    await peopleWith(ctx, ["04/03/2027", "25/12/2026"]);
    expect(await idsMatching(ctx, x("eq", "2027-03-04"))).toEqual(["04/03/2027"]);
    await peopleWith(ctx, ["04/03/2027"]);
    expect(await previewSegment(ctx, { filter: x("eq", "2027-04-03") })).toMatchObject({
      count: 1,
      notes: ["In x, “04/03/2027” is read as month, day, year, by the workspace's language."],
    });
    await updateSettings(ctx, { defaultLocale: "en-GB" });
    expect(await idsMatching(ctx, x("eq", "2027-03-04"))).toEqual(["04/03/2027"]);
  });

  it("agrees with a calendar for any spelling, zone and comparison", async ({ ctx }) => {
    const format = fc.constantFrom(
      "yyyy-MM-dd",
      "dd/MM/yyyy",
      "d.M.yyyy",
      "MMM d, yyyy",
      "yyyy-MM-dd HH:mm:ss",
      "d/M/yyyy h:mm a",
      "yyyy-MM-dd'T'HH:mm:ssZZ",
    );
    const zones = fc.constantFrom("UTC", "Pacific/Kiritimati", "Pacific/Pago_Pago", "America/Santiago");
    const hours = fc.array(fc.integer({ min: -200, max: 200 }), { minLength: 5, maxLength: 40 });
    const tests = { eq: [0], lt: [-1], lte: [-1, 0], gt: [1], gte: [0, 1], neq: [-1, 1] };
    const ops = fc.constantFrom(...(Object.keys(tests) as (keyof typeof tests)[]));
    const property = fc.asyncProperty(
      format,
      zones,
      zones,
      hours,
      ops,
      async (spelling, zone, written, offsets, op) => {
        await updateSettings(ctx, { timeZone: zone, defaultLocale: "en-GB" });
        // Santiago has no midnight on this day.
        const pivot = DateTime.fromISO("2027-09-05T12:00", { zone, locale: "en-US" });
        const days = new Map(
          offsets.map((offset) => {
            const time = pivot.plus({ hours: offset });
            return [
              time.setZone(spelling.endsWith("ZZ") ? written : zone).toFormat(spelling),
              String(time.toISODate()),
            ];
          }),
        );
        await peopleWith(ctx, [...days.keys()]);
        const expected = [...days].filter(([, day]) => tests[op].includes(day.localeCompare("2027-09-05")));
        expect(await idsMatching(ctx, x(op, "2027-09-05"))).toEqual(expected.map(([text]) => text));
      },
    );
    await fc.assert(property, { seed: 5, numRuns: 60 });
  });
});

describe("text", () => {
  it("ignores letter case, keeps leading zeros, and takes wildcards and quotes literally", async ({
    ctx,
  }) => {
    const special = ["100%", "a_b", "axb", "'; drop table x; --"];
    await peopleWith(ctx, ["Pro", "PRO plus", "01234", "1234", "ÉTÉ", ...special]);
    expect(await idsMatching(ctx, x("eq", "pro"))).toEqual(["Pro"]);
    expect(await idsMatching(ctx, x("eq", "été"))).toEqual(["ÉTÉ"]);
    expect(await idsMatching(ctx, x("eq", "01234"))).toEqual(["01234"]);
    expect(await idsMatching(ctx, x("startsWith", "pro"))).toEqual(["Pro", "PRO plus"]);
    expect(await idsMatching(ctx, x("endsWith", "%"))).toEqual(["100%"]);
    expect(await idsMatching(ctx, x("contains", "a_b"))).toEqual(["a_b"]);
    expect(await idsMatching(ctx, x("contains", "'; DROP"))).toEqual(["'; drop table x; --"]);
  });

  it("reads yes and no, the items of a list, nested objects and names with dots", async ({ ctx }) => {
    await peopleWith(ctx, [true, "TRUE", "Yes", "no", ["VIP", 7], ["non-vip"], [], "[vip"]);
    expect(await idsMatching(ctx, x("eq", true))).toEqual(["true", "TRUE", "Yes"]);
    expect(await idsMatching(ctx, x("eq", false))).toEqual(["no"]);
    expect(await idsMatching(ctx, x("contains", "vip"))).toEqual(['["VIP", 7]', "[vip"]);
    expect(await idsMatching(ctx, x("eq", 7))).toEqual(['["VIP", 7]']);
    await putRecipient(ctx, { id: "nested", attributes: { home: { city: "Oslo" } } });
    await putRecipient(ctx, { id: "flat", attributes: { "home.city": "Oslo" } });
    expect(await idsMatching(ctx, x("notExists"))).toEqual(["[]", "nested", "flat"]);
    expect(await idsMatching(ctx, { field: "attributes.home.city", op: "eq", value: "oslo" })).toEqual([
      "nested",
      "flat",
    ]);
  });
});

it("never fails on a stored value, and a condition and its opposite divide everyone between them", async ({
  ctx,
}) => {
  const pieces = ["2027", "02", "31", "9", "0", "24", "60", "pm", "mar", ..."-/., T:e+Z".split("")];
  const noise = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(""));
  const almost = fc
    .tuple(fc.constantFrom("", "2027-03-01T", "1/3/27 12:00", "1 mar "), noise)
    .map((parts) => parts.join(""));
  await peopleWith(ctx, [...fc.sample(almost, { seed: 5, numRuns: 3000 }), null, {}, [[1]]]);
  await putRecipient(ctx, { id: "long", attributes: { x: `0.${"9".repeat(20_000)}` } });
  const everyone = await idsMatching(ctx, { all: [] });
  const pairs: [Condition, Condition][] = [
    [x("eq", 9), x("neq", 9)],
    [x("eq", "2027-03-01"), x("neq", "2027-03-01")],
    [x("withinDays", 30), x("notWithinDays", 30)],
    [x("contains", "mar"), x("notContains", "mar")],
    [x("in", ["z", 31]), x("notIn", ["z", 31])],
    [x("exists"), x("notExists")],
  ];
  for (const [condition, opposite] of pairs) {
    const [some, others] = [await idsMatching(ctx, condition), await idsMatching(ctx, opposite)];
    expect(some.length).toBeGreaterThan(0);
    expect([...some, ...others].toSorted()).toEqual(everyone.toSorted());
  }
});

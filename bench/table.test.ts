import { expect, it } from "vitest";
import { middleOf } from "./measure.ts";
import type { Figure } from "./row.ts";
import { formatFigure, headerFor, reached } from "./table.ts";
import { reference, targets } from "./targets.ts";

const r = { name: reference, value: 5000 };
const campaign = (value: number): Figure => ({
  label: "SMTP",
  value,
  unit: "/s",
  targets: targets.smtpCampaign,
});

it("grades a multiple of R against R, and against nothing else", () => {
  expect([9999, 10_000, 12_500].map((rate) => reached(campaign(rate), r))).toEqual([
    "NEITHER",
    "must",
    "aim",
  ]);
  expect(reached(campaign(20_000))).toBe("");
  expect(reached(campaign(20_000), { ...r, name: "1234567" })).toBe("");
  expect(reached(campaign(20_000), { ...r, value: undefined })).toBe("");
});

it("gives no aim to a figure that misses its must", () => {
  const mix: Figure = { ...campaign(9000), targets: targets.mix };
  expect([reached(mix, r), reached(mix, { ...r, value: 7000 })]).toEqual(["aim", "NEITHER"]);
});

it("grades an absolute target with or without another build", () => {
  const wait: Figure = { label: "p99", value: 60, unit: "ms", targets: targets.criticalMs };
  expect([reached(wait), reached({ ...wait, value: 101 }, r)]).toEqual(["must", "NEITHER"]);
});

it("puts the other build's figure and the ratio under their titles", () => {
  const cellsOf = (line: string): string[] =>
    line
      .split("|")
      .map((cell) => cell.trim())
      .slice(3, 8);
  expect(cellsOf(headerFor(reference))).toEqual(["Figure", reference, "Ratio", "Must, aim", "Reached"]);
  expect(cellsOf(formatFigure("smtp", campaign(10_250), r))).toEqual([
    "10,250/s",
    "5,000/s",
    "2.05×",
    "2× R, 2.5× R",
    "must",
  ]);
});

it("takes each figure's median, and the highest of a peak", () => {
  const runs = [3, 9, 1].map((value): Figure[] => [campaign(value), { label: "memory", value, unit: "MB" }]);
  expect(middleOf(runs).map(({ value }) => value)).toEqual([3, 9]);
});

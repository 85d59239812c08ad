import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Liquid } from "liquidjs";
import { expect, it } from "vitest";
import { packageRoot } from "#server/platform/base/package-root.ts";
import type { Scope } from "../definition/version.ts";
import { Budget } from "../links/budget.ts";
import { compileLiquid } from "./engine.ts";

interface Case {
  name: string;
  template: string;
  data?: object;
  result?: string;
  results?: string[];
  invalid?: boolean;
  templates?: object;
}

const suite = join(packageRoot, "../shared/samples/golden-liquid/golden_liquid.json");

function attempt(render: () => string): string | Error {
  try {
    return render();
  } catch (error) {
    return error as Error;
  }
}

function passes(
  { invalid, result, results = result === undefined ? [] : [result] }: Case,
  outcome: string | Error,
): boolean {
  return outcome instanceof Error ? invalid === true : results.includes(outcome);
}

const stock = new Liquid({ strictFilters: true, templates: {}, timezoneOffset: 0, locale: "en" });

function classify(sample: Case): string {
  const scope = { recipient: {}, data: {}, now: new Date(), ...sample.data } as Scope;
  const outcome = attempt(
    () => compileLiquid(sample.template, "text")({ scope, locale: "en", budget: new Budget() }).text,
  );
  if (passes(sample, outcome)) return "same";
  if (sample.templates) return "readsFiles";
  if (outcome instanceof Error && outcome.message.includes("has no value")) return "printsMissingValue";
  if (outcome instanceof Error && outcome.message.includes("is an object")) return "printsObject";
  if (
    passes(
      sample,
      attempt(() => String(stock.parseAndRenderSync(sample.template, sample.data))),
    )
  )
    return sample.name;
  return sample.invalid ? "liquidjsAccepts" : "liquidjsDiffers";
}

// docs/templates.md explains each kind. A case that only Belfry gets wrong would appear here under its own name.
it.skipIf(!existsSync(suite))("differs from Shopify's Liquid only in the documented ways", () => {
  const counts: Record<string, number> = {};
  for (const kind of (JSON.parse(readFileSync(suite, "utf8")) as { tests: Case[] }).tests.map(classify)) {
    counts[kind] = (counts[kind] ?? 0) + 1;
  }
  expect(counts).toEqual({
    same: 714,
    printsMissingValue: 124,
    printsObject: 8,
    readsFiles: 34,
    liquidjsAccepts: 85,
    liquidjsDiffers: 89,
  });
});

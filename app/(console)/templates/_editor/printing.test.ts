import { expect, it } from "vitest";
import type { Scope } from "#server/content/definition/version.ts";
import { Budget } from "#server/content/links/budget.ts";
import { compileLiquid } from "#server/content/liquid/engine.ts";
import { formats, liquidFor, plainPrinting, printingOf } from "./printing.ts";

it.each(formats)(
  "reads back what it wrote, and prints the fallback for a missing value: $label",
  ({ value }) => {
    for (const path of ["data.total", 'data["Größe (EU)"]']) {
      for (const fallback of ["", 'a "b" | c\\']) {
        const printing = { ...plainPrinting(path), format: value, fallback, required: false };
        expect(printingOf(liquidFor(printing))).toEqual(printing);
        const scope = { data: {}, recipient: {} } as Scope;
        expect(
          compileLiquid(liquidFor(printing), "text")({ scope, locale: "en", budget: new Budget() }).text,
        ).toBe(fallback);
      }
      const required = { ...plainPrinting(path), format: value };
      expect(printingOf(liquidFor(required))).toEqual(required);
    }
  },
);

it.each(["{{ recipient.name | upcase }}", "{{- data.a -}}", "{{ data.a | default: data.b }}", "{% else %}"])(
  "leaves %s to be edited as Liquid",
  (liquid) => expect(printingOf(liquid)).toBeUndefined(),
);

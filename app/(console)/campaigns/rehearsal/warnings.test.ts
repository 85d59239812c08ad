import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, it } from "vitest";
import { type Viewer, ViewerContext } from "#app/_ui/viewer.ts";
import type { Rehearsal } from "./use-rehearsal.ts";
import { Warnings } from "./warnings.tsx";

const rehearsal = {
  channels: [{ channel: "email", provider: "mail", sandbox: false, willSend: 5 }],
  errors: [],
  overlaps: [],
  smsBudget: null,
} as unknown as Rehearsal;

it.each([
  ["http://localhost:3000", true],
  ["http://192.168.1.20:3000", true],
  ["http://belfry:3000", true],
  ["https://belfry.shop.example", false],
])("tells whether the links of %s are closed to the internet", (url, warns) => {
  const value = { url, permissions: [] } as unknown as Viewer;
  const page = createElement(ViewerContext, { value }, createElement(Warnings, { id: 1, rehearsal }));
  expect(renderToStaticMarkup(page).includes("cannot be opened from the internet")).toBe(warns);
});

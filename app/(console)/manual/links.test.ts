import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { sections } from "#app/_ui/navigation.ts";
import { manualPageNames, readManualContents, readManualPage } from "#server/api/http/manual.ts";
import { providerTypes } from "#server/channels/adapters.ts";

const found = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map((match) => match[1]!);

const names = await manualPageNames();
const pages = new Map([["/manual", await readManualContents()]]);
for (const name of names) pages.set(`/manual/${name}`, (await readManualPage(name))!.html);

const links = [...pages].flatMap(([path, html]) =>
  found(html, / href="(?!https?:|mailto:)([^"]*)"/g).map((href) =>
    href.startsWith("#") ? path + href : href,
  ),
);
const places = new Set(
  [...pages].flatMap(([path, html]) => [path, ...found(html, / id="([^"]*)"/g).map((id) => `${path}#${id}`)]),
);

it("has every page and heading that it or the console links to", () => {
  const offered = readdirSync("app", { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".tsx"))
    .flatMap((file) => found(readFileSync(join("app", file), "utf8"), / manual="([^"]*)"/g));
  const providers = providerTypes.filter((type) => type !== "sandbox").map((type) => `providers/${type}`);
  const fromConsole = [...sections.map(({ manual }) => manual), ...offered, ...providers].map(
    (page) => `/manual/${page}`,
  );
  expect([...links, ...fromConsole].filter((link) => !places.has(link))).toEqual([]);
});

it("links to each of its pages", () => {
  expect(names.filter((name) => !links.includes(`/manual/${name}`))).toEqual([]);
});

it("names the files outside docs/ that it cannot link to, and they exist", () => {
  expect(pages.get("/manual/providers/webpush")).toContain(
    "the sample service worker (<code>examples/web-push/service-worker.js</code>)",
  );
  const files = names.flatMap((name) =>
    found(readFileSync(`docs/${name}.md`, "utf8"), /]\((\.\.[^)#]+)/g).map((path) =>
      join("docs", dirname(name), path),
    ),
  );
  expect(files.filter((file) => !existsSync(file))).toEqual([]);
});

it("serves no other file", async () => {
  expect(await readManualPage("../README")).toBeUndefined();
});

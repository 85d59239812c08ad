import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { layoutProblems } from "./layout.ts";

const importing = (...names: string[]): string =>
  names.map((name) => `import { x } from "${name}";`).join("\n");

it("accepts imports that point down, and any import in a test", () => {
  const sources = {
    "server/background.ts": importing("./api/rest/app.ts"),
    "server/api/rest/app.ts": importing("#server/ledger/rules/decide.ts", "../http/errors.ts", "hono"),
    "server/ledger/rules/decide.test.ts": importing("#server/api/rest/app.ts", "#worker/start.ts"),
    "server/ledger/testing.ts": importing("#e2e/belfry.ts"),
    "bin/demo/start.ts": importing("#e2e/emulators/all.ts", "#worker/start.ts"),
  };
  expect(layoutProblems(sources)).toEqual([]);
});

it.each([
  'import { x } from "#server/sending/send.ts";',
  'import type {\n  X,\n} from "../sending/send.ts";',
  'export { x } from "#server/sending/send.ts";',
  'import "#server/sending/send.ts";',
  'const { x } = await import(\n  "#server/sending/send.ts"\n);',
  'type X = import("#server/sending/send.ts").X;',
])("refuses a floor that reaches up with %s", (source) => {
  expect(layoutProblems({ "server/ledger/a.ts": source })).toEqual([
    expect.stringMatching(
      /^server\/ledger\/a.ts:\d imports server\/sending\/send.ts\n.*only from those below/,
    ),
  ]);
});

it.each([
  ["server/api/a.ts", "../background.ts", "only from those below"],
  ["server/journeys/a.ts", "#server/platform/db/sql.ts", "is on no floor"],
  ["server/api/a.ts", "#worker/start.ts", "server/ may use only emails/"],
  ["server/platform/db/a.ts", "#emails/kit.tsx", "server/platform/ stands alone"],
  ["client/react/a.ts", "../../server/api/a.ts", "client/ stands alone"],
  ["app/_ui/a.ts", "../_shell/nav.tsx", "app/_ui/ may use only"],
  ["bin/a.ts", "#e2e/belfry.ts", "bin/ may use only"],
])("refuses %s importing %s", (file, name, advice) => {
  expect(layoutProblems({ [file]: importing(name) })).toEqual([expect.stringContaining(advice)]);
});

it.each(["server/ledger", "worker", "app/(console)"])(
  "blames the lesser import of two folders in %s that use each other",
  (root) => {
    const sources = {
      [`${root}/a/deep/one.ts`]: '\nimport type { X } from "../../b/two.ts";',
      [`${root}/b/three.ts`]: importing("../a/four.ts", "../a/five.ts"),
    };
    expect(layoutProblems(sources)).toEqual([
      `${root}/a/deep/one.ts:2 imports ${root}/b/two.ts\n  This closes a circle of folders: ${root}/a/ → ${root}/b/ → ${root}/a/. Move what they share into a folder below them all.`,
    ]);
  },
);

it("finds a longer circle, also through the files beside the folders", () => {
  const sources = {
    "worker/start.ts": importing("./a/one.ts"),
    "worker/a/one.ts": importing("../b/two.ts"),
    "worker/b/two.ts": importing("../pool.ts"),
  };
  expect(layoutProblems(sources)).toEqual([
    expect.stringContaining("worker/b/ → worker/* → worker/a/ → worker/b/"),
  ]);
});

it("fails the command, and says where", () => {
  const cwd = mkdtempSync(join(tmpdir(), "belfry-layout-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  mkdirSync(join(cwd, "server/ledger"), { recursive: true });
  writeFileSync(join(cwd, "server/ledger/a.ts"), importing("#server/api/b.ts"));
  const command = [resolve("node_modules/tsx/dist/cli.mjs"), resolve("bin/checkout/lint-layout.ts")];
  expect(spawnSync(process.execPath, command, { cwd, encoding: "utf8" })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("server/ledger/a.ts:1 imports server/api/b.ts"),
  });
});

import { expect, it } from "vitest";
import { pageImports } from "./steps.ts";

it("bundles no database code into the console, however indirectly", async () => {
  const imports = await pageImports();
  expect(imports).toContain("server/channels/registry.ts");
  expect(imports.filter((path) => /^server\/platform\/(context\.ts|sql\.ts|generated\/)/.test(path))).toEqual(
    [],
  );
});

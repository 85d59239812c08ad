import { resolve } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { readEnvironment } from "./environment.ts";
import { BelfryError } from "#server/platform/base/errors.ts";

it("needs no setting, and takes an empty one as unset", () => {
  const defaults = { host: "127.0.0.1", port: 3000, url: "http://localhost:3000", outboxUrls: [] };
  expect(readEnvironment({})).toMatchObject(defaults);
  expect(readEnvironment({ PORT: "", DATABASE_URL: " ", BELFRY_SECRET: "" })).toEqual(readEnvironment({}));
});

it("reads settings as people type them", () => {
  expect(
    readEnvironment({
      PORT: "8080\r",
      BELFRY_URL: "HTTPS://Notify.Example.com/",
      DATABASE_URL: "postgresql://belfry@/belfry?host=/run/postgresql",
      BELFRY_OUTBOX_URLS: "postgres://a/shop, postgres://b/billing,",
      BELFRY_LOG_LEVEL: "WARN",
      BELFRY_DATA_DIR: "data",
    }),
  ).toMatchObject({
    port: 8080,
    url: "https://notify.example.com",
    outboxUrls: ["postgres://a/shop", "postgres://b/billing"],
    logLevel: "warn",
    dataDir: resolve("data"),
  });
  expect(readEnvironment({ PORT: "8080" }).url).toBe("http://localhost:8080");
});

it.each([
  ["PORT", "eighty"],
  ["PORT", "70000"],
  ["BELFRY_ALLOW_TO", "ada@, the team"],
  ["BELFRY_URL", "notify.example.org"],
  ["BELFRY_URL", "https://example.org/belfry"],
  ["DATABASE_URL", "mysql://root:hunter2@localhost/shop"],
  ["DATABASE_URL", "postgres://root:hunter#2@localhost/shop"],
  ["BELFRY_OUTBOX_URLS", "postgres://a/shop,billing"],
  ["BELFRY_SECRET", "hunter2"],
  ["BELFRY_API_KEY", "hunter2"],
  ["BELFRY_ADMIN_EMAIL", "nobody"],
  ["BELFRY_ADMIN_PASSWORD", "hunter2, with no address"],
  ["BELFRY_LOG_LEVEL", "loud"],
])("refuses %s=%s in one sentence that names it and does not repeat it", (name, value) => {
  expect(() => readEnvironment({ [name]: value })).toThrow(new RegExp(`^[^\\n]*${name} must [^\\n]+\\.$`));
  expect(() => readEnvironment({ [name]: value })).not.toThrow(value);
});

it("answers any value with settings or a sentence", () => {
  const names = fc.constantFrom("PORT", "BELFRY_URL", "DATABASE_URL", "BELFRY_OUTBOX_URLS");
  fc.assert(
    fc.property(names, fc.oneof(fc.string(), fc.webUrl()), (name, value) => {
      try {
        expect(URL.canParse(readEnvironment({ [name]: value }).url)).toBe(true);
      } catch (error) {
        expect(error).toBeInstanceOf(BelfryError);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

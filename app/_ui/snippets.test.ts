import { execFileSync } from "node:child_process";
import { runInThisContext } from "node:vm";
import fc from "fast-check";
import { expect, it } from "vitest";
import { testContext } from "#server/platform/runtime/testing.ts";
import { curlCall, literal, sqlCall } from "./snippets.ts";

const call = { template: "hello", to: "o'brien", data: { note: `it's "$HOME" \`id\` \\ \n 語` } };

it("gives curl the call as it is, whatever its text", () => {
  const script = `curl() { printf %s "$7"; }\n${curlCall("POST", "http://localhost:3000", call)}`;
  expect(JSON.parse(execFileSync("sh", ["-c", script], { encoding: "utf8" }))).toEqual(call);
});

it("writes any JSON as the TypeScript that means it", () => {
  const check = (json: string): void => {
    const value = JSON.parse(json);
    expect(JSON.stringify(runInThisContext(`(${literal(value)})`))).toBe(JSON.stringify(value));
  };
  fc.assert(fc.property(fc.json({ stringUnit: "binary" }), check), {
    seed: 8,
    examples: [['{"__proto__": {"a-b": "${c}"}}']],
  });
});

it("gives Postgres the call as it is, whatever its text", async () => {
  const { pool } = await testContext();
  await pool.query(sqlCall(call));
  const { rows } = await pool.query(`select template, recipient as "to", data from belfry.outbox`);
  expect(rows).toEqual([call]);
});

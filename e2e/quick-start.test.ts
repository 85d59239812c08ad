import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { promisify } from "node:util";
import pg from "pg";
import { expect, it, onTestFinished } from "vitest";
import { type AccessLevel, accessLevels } from "#server/workspace/keys/vocabulary.ts";
import { apiKey, until } from "./belfry.ts";
import { putPostgresOnPath, scratchFolder } from "./postgres.ts";
import { environmentWith } from "./process.ts";
import { reservePort } from "./reserve-port.ts";

const readme = readFileSync("README.md", "utf8");
const access = /\*\*([\w ]+)\*\* access/.exec(readme)?.[1] as AccessLevel;
const [commands = "", calls = ""] = [...readme.matchAll(/```sh\n(.*?)```/gs)].map((match) => match[1]);

it("sends a first message with the README's commands", { timeout: 600_000 }, async () => {
  const [demo, start] = commands.trim().split("\n");
  // demo.test.ts runs that one.
  expect(demo).toMatch(/^npm start -- demo +#/);

  putPostgresOnPath();
  // This machine's port 3000 and data folder may be a real Belfry's.
  const [port, dataDir] = [await reservePort(), scratchFolder()];
  const env = environmentWith({ PORT: String(port), BELFRY_DATA_DIR: dataDir, BELFRY_API_KEY: apiKey });
  const shell = spawn("/bin/sh", ["-c", start!], { env, detached: true });
  const closed = once(shell, "close");
  let output = "";
  for (const stream of [shell.stdout, shell.stderr]) stream.on("data", (text) => (output += text));
  onTestFinished(async () => {
    if (shell.exitCode === null) process.kill(-shell.pid!, "SIGINT");
    await closed;
    rmSync(dataDir, { recursive: true });
  });
  await until("it has printed its link", () => output.includes("/setup?token=") || shell.exitCode !== null, {
    timeoutMs: 500_000,
  });
  expect(output).toContain(`http://localhost:${port}/setup?token=`);

  const api = `http://localhost:${port}/api/v1`;
  const headers = { authorization: `Bearer ${apiKey}` };
  const body = JSON.stringify({ name: "Mine", scopes: accessLevels[access] });
  const key = await fetch(`${api}/keys`, { method: "POST", headers, body });
  const { token } = (await key.json()) as { token: string };
  await promisify(execFile)("/bin/sh", ["-ec", calls.replaceAll(":3000", `:${port}`)], {
    env: { ...env, KEY: token },
  });
  const sandbox = await fetch(`${api}/sandbox/messages?to=ada@example.com&wait=30`, { headers });
  expect(await sandbox.text()).toContain("Order 8814 shipped");

  // The outbox is tried next, with a table of the reader's own.
  const client = new pg.Client({
    host: "127.0.0.1",
    port: Number(readFileSync(`${dataDir}/postgres/postmaster.pid`, "utf8").split("\n")[3]),
    user: "belfry",
    password: readFileSync(`${dataDir}/postgres-password`, "utf8"),
    database: "postgres",
  });
  await client.connect();
  await client.query("create table orders (id int); table public.orders").finally(() => client.end());
});

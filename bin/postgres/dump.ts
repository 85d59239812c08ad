import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, createWriteStream, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { cannotStart } from "#server/platform/base/config.ts";
import { provideClientPrograms } from "./install.ts";
import { type Invocation, invocationFor } from "./libpq.ts";

/** A database, and where to find client programs that are new enough for it. */
export interface Target {
  url: string;
  major: number;
  dataDir: string;
}

const schemas = ["belfry", "belfry_queue"];

async function withInvocation(
  url: string,
  work: (invocation: Invocation) => Promise<unknown>,
): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "belfry-tls-"));
  try {
    await work(await invocationFor(url, folder));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function succeeded(child: ChildProcessWithoutNullStreams): Promise<void> {
  const said = text(child.stderr);
  await once(child, "close");
  if (child.exitCode !== 0) throw cannotStart((await said).trim().split("\n").slice(0, 2).join("\n"));
}

/** Writes Belfry's schemas, as they are at one moment, to a file that only this user can read. */
export function dump({ url, major, dataDir }: Target, path: string): Promise<void> {
  const program = join(provideClientPrograms(dataDir, major), "pg_dump");
  const args = [
    "--no-password",
    "--format=custom",
    "--compress=1",
    ...schemas.map((name) => `--schema=${name}`),
  ];
  return withInvocation(url, async ({ argument, env }) => {
    const dumper = spawn(program, [...args, argument], { env });
    const saved = pipeline(dumper.stdout, createWriteStream(path, { mode: 0o600, flush: true })).catch(
      (error: Error) => {
        throw cannotStart(`The backup could not be written (${error.message}).`);
      },
    );
    await Promise.all([succeeded(dumper), saved]);
  });
}

/** The oldest `pg_restore` that can read this file. Its header has the format's version: 1.14 is Postgres 15's. */
async function majorToRead(path: string): Promise<number> {
  const header = await buffer(createReadStream(path, { end: 6 }));
  const format = header.toString("latin1").startsWith("PGDMP\x01") ? (header[6] ?? 0) : 0;
  return format + 1;
}

/** From version 17, `pg_restore` begins with a setting that older servers refuse. */
export async function* forAnyServer(script: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let head: Buffer | undefined = Buffer.alloc(0);
  for await (const part of script) {
    if (!head) {
      yield part;
      continue;
    }
    head = Buffer.concat([head, part]);
    const end = head.indexOf("SET client_encoding");
    if (end === -1) continue;
    yield Buffer.from(head.toString("utf8", 0, end).replace("SET transaction_timeout = 0;\n", ""));
    yield head.subarray(end);
    head = undefined;
  }
  if (head) yield head;
}

/** Replaces Belfry's schemas with a dump's and runs `lastStep`, all in one transaction. */
export async function load({ url, major, dataDir }: Target, path: string, lastStep: string): Promise<void> {
  const programs = provideClientPrograms(dataDir, Math.max(major, await majorToRead(path)));
  await withInvocation(url, async ({ argument, env }) => {
    const options = ["--no-password", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"];
    const psql = spawn(join(programs, "psql"), [...options, argument], { env });
    const reader = spawn(join(programs, "pg_restore"), ["--no-owner", "--file=-", path], { env });
    psql.stdout.resume();
    // When psql stops reading, its own message says why.
    psql.stdin.on("error", () => {});
    psql.stdin.write(
      `set client_min_messages = error; begin; drop schema if exists ${schemas.join()} cascade;\n`,
    );
    const passedOn = pipeline(reader.stdout, forAnyServer, psql.stdin, { end: false }).then(
      () => true,
      () => false,
    );
    // A dump that is cut short is never committed.
    const read = succeeded(reader).then(
      async () => (await passedOn) && psql.stdin.end(`${lastStep}; commit;\n`),
    );
    await Promise.all([read, succeeded(psql)]).catch((error: Error) => {
      for (const child of [reader, psql]) child.kill();
      throw cannotStart(`Nothing was restored. ${error.message}`);
    });
  });
}

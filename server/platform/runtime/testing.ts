import { randomUUID } from "node:crypto";
import { Duration, type DurationLike } from "luxon";
import pg from "pg";
import { inject, onTestFinished } from "vitest";
import type { Clock } from "../time/clock.ts";
import type { Config } from "../base/config.ts";
import { closeContext, createContext, type Ctx } from "./context.ts";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { operator } from "#server/workspace/access/permissions.ts";
import { sql } from "../db/sql.ts";

declare module "vitest" {
  export interface ProvidedContext {
    /** A migrated, empty database that every test clones. */
    templateDatabaseUrl: string;
  }
}

export interface TestClock extends Clock {
  advance(by: DurationLike): void;
  set(to: string | Date): void;
}

export interface TestCtx extends ActorCtx {
  clock: TestClock;
}

function testClock(start: string): TestClock {
  let now = new Date(start).getTime();
  return {
    now: () => new Date(now),
    advance: (by) => void (now += Duration.fromDurationLike(by).toMillis()),
    set: (to) => void (now = new Date(to).getTime()),
  };
}

export function withDatabase(url: string, name: string): string {
  return Object.assign(new URL(url), { pathname: name }).href;
}

/** Runs a statement that cannot run inside the database it names. */
export async function administer(url: string, statement: string): Promise<void> {
  const client = new pg.Client(withDatabase(url, "postgres"));
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

/** A context on its own fresh database, with a stopped clock and every permission. It ends with the test. */
export async function testContext(
  options: { now?: string; config?: Partial<Config> } = {},
): Promise<TestCtx> {
  const template = inject("templateDatabaseUrl");
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await administer(template, `create database ${name} template ${new URL(template).pathname.slice(1)}`);

  const clock = testClock(options.now ?? "2027-03-01T12:00:00Z");
  const config: Config = {
    databaseUrl: withDatabase(template, name),
    url: "https://belfry.test",
    secret: "a secret that only tests use, ever",
    logLevel: process.env.BELFRY_LOG_LEVEL ?? "error",
    outboxUrls: [],
    allowedNetworks: ["127.0.0.1"],
    ...options.config,
  };
  const ctx = { ...createContext(config, clock), clock, actor: operator };
  onTestFinished(async () => {
    await closeContext(ctx);
    await administer(template, `drop database ${name} with (force)`);
  });
  await ctx.db.query(sql`select belfry.ensure_partitions(${clock.now()}, ${clock.now()})`);
  return ctx;
}

/** Another process of the same installation, on the same clock. It ends with the test. */
export function anotherProcess({ config, clock }: Ctx): Ctx {
  const other = createContext(config, clock);
  onTestFinished(() => closeContext(other));
  return other;
}

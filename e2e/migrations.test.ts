import { readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { packageRoot } from "#server/platform/base/package-root.ts";
import type { Scratch } from "./postgres.ts";
import { hashMigrations, loadUnmigrated, readBackups } from "./upgrade/backups.ts";
import { harmDoneBy } from "./upgrade/migration-harm.ts";

const today = hashMigrations(packageRoot);

describe.each(readBackups())("since the release of backup $name", ({ file, facts }) => {
  const released = Object.keys(facts.migrations).toSorted();
  const later = Object.keys(today)
    .filter((name) => !released.includes(name))
    .toSorted();
  let database: Scratch;
  let client: pg.Client;

  beforeAll(async () => {
    database = await loadUnmigrated(file);
    client = new pg.Client(database.url);
    await client.connect();
  });
  afterAll(async () => {
    await client.end();
    await database.remove();
  });
  beforeEach(() => client.query("begin"));
  afterEach(() => client.query("rollback"));

  it("no released migration has changed by a byte, and new ones come after them", () => {
    expect(today).toMatchObject(facts.migrations);
    expect(Object.keys(today).toSorted()).toEqual([...released, ...later]);
  });

  it("no migration rewrites, scans or blocks writes to a large table", async () => {
    const harms: string[] = [];
    for (const name of later) {
      const migration = readFileSync(join(packageRoot, "prisma", "migrations", name), "utf8");
      harms.push(...(await harmDoneBy(client, migration)).map((harm) => `${name} ${harm}`));
    }
    expect(harms).toEqual([]);
  });

  it.each([
    ["alter table belfry.deliveries add luck float8 default random()", "rewrites deliveries"],
    ["alter table belfry.delivery_events alter provider_id type bigint", "rewrites delivery_events"],
    ["update belfry.notifications set source = upper(source)", "rewrites notifications"],
    ["delete from belfry.message_ids", "rewrites message_ids"],
    ["create index on belfry.deliveries (state)", "blocks writes to deliveries"],
    ["alter table belfry.notifications add note text", "blocks writes to notifications"],
    ["create table belfry.notes (id bigint references belfry.recipients)", "blocks writes to recipients"],
    ["alter table belfry.recipients add check (id > 0)", "scans recipients"],
    ["create table belfry.notes as select max(sent_at) from belfry.deliveries", "scans deliveries"],
    ["do $$ begin execute 'lock belfry.' || 'deliveries'; end $$", "blocks writes to deliveries"],
    ["drop table belfry.message_ids", "drops part of message_ids"],
  ])("that check would catch: %s", async (migration, harm) => {
    expect(await harmDoneBy(client, migration)).toContain(harm);
  });

  it("that check lets a migration change small tables, and add tables and views", async () => {
    const migration = `
      alter table belfry.providers add luck float8 default random();
      create table belfry.notes (delivery_id bigint primary key);
      create view belfry.letters as select id from belfry.deliveries`;
    expect(await harmDoneBy(client, migration)).toEqual([]);
  });
});

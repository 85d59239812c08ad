import { expect, it } from "vitest";
import { createLog } from "../base/log.ts";
import { outageOf, toPublicError } from "./outage.ts";
import { raw, sql } from "./sql.ts";
import { testContext } from "../runtime/testing.ts";

it.each([
  ["ECONNREFUSED", 503],
  ["EHOSTUNREACH", 503],
  ["EAI_AGAIN", 503],
  ["57P01", 503],
  ["53100", 503],
  ["23505", 500],
])("answers the database's error %s with %i", (code, status) => {
  expect(toPublicError(Object.assign(new Error("It failed."), { code }), createLog("silent")).status).toBe(
    status,
  );
});

const errors: [code: string, message: string, outage: string | undefined][] = [
  ["53100", "could not extend file: No space left on device", "full"],
  ["53200", "out of memory", "out_of_memory"],
  ["53300", "sorry, too many clients already", "too_many_connections"],
  ["08P01", "no more connections allowed (max_client_conn)", "too_many_connections"],
  ["25006", "cannot execute INSERT in a read-only transaction", "read_only"],
  ["0A000", "cannot access temporary or unlogged relations during recovery", "read_only"],
  ["54000", "database is not accepting commands to avoid wraparound data loss", "read_only"],
  ["28P01", "password authentication failed", "denied"],
  ["42501", "permission denied for table notifications", "denied"],
  ["40P01", "deadlock detected", "busy"],
  ["55P03", "canceling statement due to lock timeout", "busy"],
  ["57014", "canceling statement due to statement timeout", "busy"],
  ["08P01", "query_wait_timeout", "unreachable"],
  ["58030", "could not read block 0: Input/output error", "broken"],
  ["XX001", "invalid page in block 7", "broken"],
  ["23514", "no partition of relation deliveries found for row", "incomplete"],
  ["22021", "invalid byte sequence for encoding UTF8: 0x00", undefined],
  ["22P02", "invalid input syntax for type bigint: Connection terminated", undefined],
  ["22P05", "unsupported Unicode escape sequence", undefined],
  ["23505", "duplicate key value violates unique constraint", undefined],
  ["23514", "new row violates check constraint", undefined],
  ["54000", "index row size 9000 exceeds maximum 2712", undefined],
  ["08P01", "bind message supplies 2 parameters, but prepared statement requires 65538", undefined],
  ["XX000", "invalid memory alloc request size 1073741824", undefined],
];

it("tells the database's state from a statement's fault, through plain SQL and through Prisma", async () => {
  const ctx = await testContext();
  await ctx.db.query(
    raw(`create function fail() returns trigger language plpgsql as
      $$ begin raise exception using errcode = new.key, message = new.name; end $$`),
  );
  await ctx.db.query(
    sql`create trigger fail before insert on belfry.categories for each row execute function fail()`,
  );
  for (const [key, name, outage] of errors) {
    const plain = ctx.db.query(sql`insert into belfry.categories (key, name) values (${key}, ${name})`);
    expect([key, name, await plain.then(() => "no error", outageOf)]).toEqual([key, name, outage]);
    const prisma = ctx.prisma.category.create({ data: { key, name, kind: "ordinary" } });
    expect([key, name, await prisma.then(() => "no error", outageOf)]).toEqual([key, name, outage]);
  }
});

import type { Ctx } from "#server/platform/runtime/context.ts";
import { outageOf, outageSentences } from "#server/platform/db/outage.ts";
import { readAddress } from "#server/platform/db/postgres/address.ts";
import { proveRoom } from "#server/platform/runtime/readiness.ts";
import { sql } from "#server/platform/db/sql.ts";
import { checkDatabase } from "../postgres/check.ts";
import type { Finding } from "./finding.ts";

async function durability(ctx: Ctx): Promise<Finding> {
  const off = await ctx.db.query<{ name: string }>(sql`
    select name from pg_settings where name in ('fsync', 'synchronous_commit') and setting = 'off'`);
  const names = off.map(({ name }) => name).join(" and ");
  return names
    ? ["warning", `Postgres runs without ${names}, so a crash can lose messages that were accepted.`]
    : ["ok", "Postgres writes every commit to disk."];
}

export async function* examineDatabase(ctx: Ctx): AsyncGenerator<Finding> {
  yield ["ok", `Belfry can connect to ${await checkDatabase(ctx.config.databaseUrl)}.`];
  const { tls, unknown } = readAddress(ctx.config.databaseUrl);
  if (tls.mode === "require" && !tls.rootcert) {
    yield [
      "warning",
      "DATABASE_URL asks for TLS but takes any certificate: use sslmode=verify-full, with sslrootcert for a private authority.",
    ];
  }
  for (const name of unknown)
    yield ["warning", `DATABASE_URL has a parameter "${name}", which Belfry ignores.`];
  yield await durability(ctx);
}

/** It leaves nothing behind, and needs Belfry's schema. */
export async function examineRoom(ctx: Ctx): Promise<Finding> {
  try {
    await proveRoom(ctx);
    return ["ok", "The database takes writes."];
  } catch (error) {
    const outage = outageOf(error);
    if (!outage) throw error;
    return ["problem", outageSentences[outage]];
  }
}

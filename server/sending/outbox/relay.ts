import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { nameOf, readAddress } from "#server/platform/db/postgres/address.ts";
import { Pool } from "#server/platform/db/postgres/pool.ts";
import { createDatabase, type Database, raw, sql } from "#server/platform/db/sql.ts";
import { acceptRows } from "./rows.ts";
import { type Size, sizes } from "./sizes.ts";
import { moveAll, type Take } from "./take.ts";

const retryMs = 5000;

interface Source {
  /** Host and database, without the password. */
  name: string;
  db: Database;
  /** By size, so that trouble with a large row does not pause the small ones. */
  failures: Partial<Record<Size, { message: string; retryAt: number }>>;
}

/**
 * One outbox that is locked must not hold up the others, nor a frozen worker keep its rows. The limits are set for
 * each transaction, since a pooler may give the session to the application next.
 */
function withTimeLimits(db: Database): Database {
  const limits = sql`
    select set_config('statement_timeout', '10s', true), set_config('idle_in_transaction_session_timeout', '30s', true)`;
  const transaction: Database["transaction"] = (work) =>
    db.transaction(async (tx) => {
      const [limited, worked] = await Promise.allSettled([tx.query(limits), work(tx)]);
      if (limited.status === "rejected") throw limited.reason;
      if (worked.status === "rejected") throw worked.reason;
      return worked.value;
    });
  return { ...db, transaction, query: (statement) => transaction((tx) => tx.query(statement)) };
}

const sourcesOf = perContext((ctx): Source[] =>
  ctx.config.outboxUrls.map((url) => {
    const pool = new Pool(url, { max: Object.keys(sizes).length, allowExitOnIdle: true, log: ctx.log });
    const { servers, database } = readAddress(url);
    const name = `${nameOf(servers[0])}/${database}`;
    return { name, db: withTimeLimits(createDatabase(pool)), failures: {} };
  }),
);

/**
 * The source commits its deletion only after Belfry has committed the notifications. A crash between the two
 * offers the rows again, and their ids, stored with those notifications, show that they were already moved.
 */
function relayBatch(ctx: Ctx, source: Database, take: Take): Promise<void> {
  return source.transaction(async (theirs) => {
    const rows = await take(theirs);
    if (rows.length === 0) return;
    await ctx.db.transaction(async (tx) => {
      const fresh = await tx.query<{ id: string }>(sql`
        insert into belfry.relayed_rows select unnest(${rows.map((row) => row.id)}::uuid[]), ${ctx.clock.now()}
        on conflict do nothing returning id`);
      const ids = new Set(fresh.map((row) => row.id));
      const unmoved = rows.filter((row) => ids.has(row.id));
      await acceptRows(ctx, tx, unmoved);
    });
  });
}

async function relay(ctx: Ctx, source: Source, size: Size, stopping?: AbortSignal): Promise<void> {
  const now = ctx.clock.now().getTime();
  const failure = source.failures[size];
  if (failure && failure.retryAt > now) return;
  try {
    const outbox = { db: source.db, table: raw("belfry.relay_outbox"), age: raw("created_at") };
    await moveAll(ctx, outbox, size, (take) => relayBatch(ctx, source.db, take), stopping);
    source.failures[size] = undefined;
  } catch (err) {
    const message = err instanceof Error ? err.message : "It failed.";
    if (failure?.message !== message)
      ctx.log.error({ err, outbox: source.name }, "Could not relay an outbox");
    source.failures[size] = { message, retryAt: now + retryMs };
  }
}

export async function relayOutboxes(ctx: Ctx, size: Size = "small", stopping?: AbortSignal): Promise<void> {
  await Promise.all(sourcesOf(ctx).map((source) => relay(ctx, source, size, stopping)));
}

/** Each application database that cannot be relayed just now, with why. */
export async function unreadableOutboxes(ctx: Ctx): Promise<{ name: string; message: string }[]> {
  const checks = sourcesOf(ctx).map(async ({ name, db }) => {
    try {
      // It touches no row, and needs every privilege that moving one does.
      await db.query(sql`
        delete from belfry.relay_outbox where id in (select id from belfry.relay_outbox limit 0 for update)`);
      return [];
    } catch (error) {
      return [{ name, message: (error instanceof Error && error.message) || "no connection" }];
    }
  });
  return (await Promise.all(checks)).flat();
}

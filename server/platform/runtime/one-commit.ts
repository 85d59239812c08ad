import { createJoinedPrisma } from "../db/joined-prisma.ts";
import { type Database, type Queryable, sql, transactOn } from "../db/sql.ts";
import { type Ctx, perContext } from "./context.ts";

const joinPrisma = perContext((ctx) => createJoinedPrisma(ctx.pool));

/** Postgres ends a transaction that is silent for 8 s, and building a template may take longer. */
const heartbeatMs = 2000;

/**
 * Runs `work` with a context whose `db` and `prisma` are one transaction, so that all it writes commits together and
 * it needs no second connection. A transaction that it opens joins this one, and if that fails, all is undone.
 */
export async function inOneCommit<Context extends Ctx, Result>(
  ctx: Context,
  work: (ctx: Context) => Promise<Result>,
): Promise<Result> {
  const enclosing = { outer: ctx, afterCommit: [] as (() => void)[] };
  let open: Queryable | undefined;
  const committed = await transactOn(ctx.pool, async (tx, client) => {
    open = tx;
    const failures: unknown[] = [];
    // What a failed `Promise.all` left running must not reach the connection's next user.
    const query: Queryable["query"] = (statement) =>
      open === tx ? tx.query(statement) : Promise.reject(new Error("The transaction has ended."));
    const db: Database = {
      ...tx,
      query,
      async transaction(inner) {
        try {
          return await inner(db);
        } catch (error) {
          failures.push(error);
          throw error;
        }
      },
    };
    const heartbeat = setInterval(() => void query(sql`select`).catch(() => {}), heartbeatMs);
    try {
      const result = await joinPrisma(ctx)(client, (prisma) => work({ ...ctx, db, prisma, enclosing }));
      if (failures.length > 0) throw failures[0];
      return result;
    } catch (error) {
      open = undefined;
      throw error;
    } finally {
      clearInterval(heartbeat);
    }
  }).finally(() => (open = undefined));
  for (const step of enclosing.afterCommit) step();
  return committed;
}

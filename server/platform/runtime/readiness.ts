import { randomBytes } from "node:crypto";
import { type Ctx, perContext } from "./context.ts";
import { type Outage, outageOf } from "../db/outage.ts";
import { raw, sql } from "../db/sql.ts";

const answerWithinMs = 3000;
/** A database in one of these states still answers a small question, so a failure is believed for a while. */
const partial: Outage[] = ["full", "read_only", "out_of_memory"];
const believedForMs = 5000;

/** Writes a megabyte to a new file and removes it. A row could fit in a page that is already there. */
export function proveRoom(ctx: Ctx): Promise<void> {
  const table = raw(`belfry.room_${randomBytes(8).toString("hex")}`);
  return ctx.db.transaction(async (tx) => {
    await tx.query(sql`create table ${table} as select repeat('x', 1000) from generate_series(1, 1000)`);
    await tx.query(sql`drop table ${table}`);
  });
}

async function examine(ctx: Ctx): Promise<Outage | undefined> {
  const { readOnly } = await ctx.db.one<{ readOnly: boolean }>(
    sql`select current_setting('transaction_read_only')::boolean as read_only`,
  );
  if (readOnly) return "read_only";
  const { failedAt } = ctx.pool;
  const recent = partial.find(
    (outage) => performance.now() - (failedAt.get(outage) ?? -Infinity) < believedForMs,
  );
  const fullAt = failedAt.get("full");
  if (recent || fullAt === undefined) return recent;
  // A load balancer sends nothing to a process that is not ready, so it must find the room for itself.
  await proveRoom(ctx);
  if (failedAt.get("full") === fullAt) failedAt.delete("full");
  return undefined;
}

const underWay = perContext((): { answer?: Promise<Outage | undefined> } => ({}));

/** Why the database cannot take a send just now, if it cannot. It answers within seconds, and never throws. */
export function readOutage(ctx: Ctx): Promise<Outage | undefined> {
  const shared = underWay(ctx);
  return (shared.answer ??= new Promise<Outage | undefined>((resolve) => {
    const timer = setTimeout(() => resolve("unreachable"), answerWithinMs);
    void examine(ctx)
      .then(resolve, (error: unknown) => resolve(outageOf(error) ?? "broken"))
      .finally(() => clearTimeout(timer));
  }).finally(() => (shared.answer = undefined)));
}

import type { Ctx } from "./context.ts";
import { minuteMs } from "../time/durations.ts";
import { only, type Queryable, sql } from "../db/sql.ts";

/** How often one party may try something, across all processes. */
export interface Limit {
  name: string;
  max: number;
  minutes: number;
}

const keyOf = (ctx: Ctx, limit: Limit, who: string): string => ctx.secrets.sign(limit.name, who);

/** Counts an attempt. Gives 0 if it is within the limit, and else the minutes until it would be. */
export async function takeAttempt(ctx: Ctx, db: Queryable, limit: Limit, who: string): Promise<number> {
  const now = ctx.clock.now();
  const { count, expiresAt } = only(
    await db.query<{ count: number; expiresAt: Date }>(sql`
      insert into belfry.attempts as a
      values (${keyOf(ctx, limit, who)}, 1, ${new Date(now.getTime() + limit.minutes * minuteMs)})
      on conflict (key) do update
      set count = case when a.expires_at <= ${now} then 1 else a.count + 1 end,
        expires_at = case when a.expires_at <= ${now} then excluded.expires_at else a.expires_at end
      returning count, expires_at`),
  );
  return count <= limit.max ? 0 : Math.ceil((expiresAt.getTime() - now.getTime()) / minuteMs);
}

/** Takes back one attempt that turned out well. */
export async function returnAttempt(ctx: Ctx, limit: Limit, who: string): Promise<void> {
  await ctx.db.query(
    sql`update belfry.attempts set count = count - 1 where key = ${keyOf(ctx, limit, who)} and count > 0`,
  );
}

export async function clearAttempts(ctx: Ctx, limit: Limit, who: string): Promise<void> {
  await ctx.prisma.attempt.deleteMany({ where: { key: keyOf(ctx, limit, who) } });
}

export async function forgetOldAttempts(ctx: Ctx): Promise<void> {
  await ctx.prisma.attempt.deleteMany({ where: { expiresAt: { lte: ctx.clock.now() } } });
}

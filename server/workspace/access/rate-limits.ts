import { LRUCache } from "lru-cache";
import { BelfryError } from "#server/platform/base/errors.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { minuteMs } from "#server/platform/time/durations.ts";

/** How often one party may try something, across all processes. The count starts again `minutes` after their first try. */
export interface Limit {
  name: string;
  max: number;
  minutes: number;
}

/** An API key's limit, which refills steadily and holds one second's worth. */
interface Rate {
  ratePerSecond: number;
}

/** What a process was given. If that is less than it asked for, there is no more for `waitMs`. */
interface Drawn {
  granted: number;
  waitMs: number;
}

const keyOf = (ctx: Ctx, limit: Limit, who: string): string => ctx.secrets.sign(limit.name, who);

/** Counts an attempt. Gives 0 if it is within the limit, and else the minutes until it would be. */
export async function takeAttempt(ctx: Ctx, db: Queryable, limit: Limit, who: string): Promise<number> {
  const now = ctx.clock.now();
  const { count, expiresAt } = await db.one<{ count: number; expiresAt: Date }>(sql`
    insert into belfry.attempts as a
    values (${keyOf(ctx, limit, who)}, 1, ${new Date(now.getTime() + limit.minutes * minuteMs)})
    on conflict (key) do update
    set count = case when a.expires_at <= ${now} then 1 else a.count + 1 end,
      expires_at = case when a.expires_at <= ${now} then excluded.expires_at else a.expires_at end
    returning count, expires_at`);
  return count <= limit.max ? 0 : Math.ceil((expiresAt.getTime() - now.getTime()) / minuteMs);
}

/** Takes back one attempt that turned out well. */
export async function returnAttempt(ctx: Ctx, limit: Limit, who: string): Promise<void> {
  const where = { key: keyOf(ctx, limit, who), count: { gt: 0 } };
  await ctx.prisma.attempt.updateMany({ where, data: { count: { decrement: 1 } } });
}

export async function clearAttempts(ctx: Ctx, limit: Limit, who: string): Promise<void> {
  await ctx.prisma.attempt.deleteMany({ where: { key: keyOf(ctx, limit, who) } });
}

/** A process draws a tenth of a second's requests from a rate at a time, and so asks about ten times a second at most. */
const drawsPerSecond = 10;

async function draw(ctx: Ctx, limit: Limit | Rate, id: number): Promise<Drawn> {
  if ("minutes" in limit) {
    const minutes = await takeAttempt(ctx, ctx.db, limit, String(id));
    return { granted: minutes === 0 ? 1 : 0, waitMs: minutes * minuteMs };
  }
  const { ratePerSecond } = limit;
  const wanted = Math.ceil(ratePerSecond / drawsPerSecond);
  const { granted } = await ctx.db.one<{ granted: number }>(sql`
    insert into belfry.api_allowances as a values (${id}, ${ratePerSecond - wanted}, ${ctx.clock.now()}, ${wanted})
    on conflict (key_id) do update set (remaining, refilled_at, granted) = (
      select available - taken, at, taken
      from greatest(a.refilled_at, excluded.refilled_at) at,
        least(${ratePerSecond}::int, a.remaining + extract(epoch from at - a.refilled_at) * ${ratePerSecond}::int) available,
        least(excluded.granted, floor(available)) taken)
    returning granted`);
  return { granted, waitMs: granted < wanted ? 1000 / drawsPerSecond : 0 };
}

/** What this process has left of its last draw. It refuses by itself for `waitMs`, so that a flood does not reach the database. */
interface Share extends Drawn {
  drawnAt: number;
  drawing?: Promise<unknown>;
}

const shares = perContext(() => new LRUCache<string, Share>({ max: 10_000 }));

/** Counts one request of the key or the person `id`, or throws `refusal` as a 429 if there is no room for it. */
export async function admitRequest(
  ctx: Ctx,
  limit: Limit | Rate,
  id: number,
  refusal: () => string,
): Promise<void> {
  const name = `${"minutes" in limit ? limit.name : limit.ratePerSecond} ${id}`;
  const known = shares(ctx).get(name);
  const share = known ?? { granted: 0, waitMs: 0, drawnAt: 0 };
  if (!known) shares(ctx).set(name, share);
  while (share.granted === 0) {
    const now = ctx.clock.now().getTime();
    const leftMs = share.waitMs - Math.abs(now - share.drawnAt);
    if (leftMs > 0)
      throw Object.assign(new BelfryError("rate_limited", refusal()), {
        retryAfterSeconds: Math.ceil(leftMs / 1000),
      });
    await (share.drawing ??= draw(ctx, limit, id)
      .then((drawn) => Object.assign(share, drawn, { drawnAt: now }))
      .finally(() => (share.drawing = undefined)));
  }
  share.granted--;
}

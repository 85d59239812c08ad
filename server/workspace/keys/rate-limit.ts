import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { only, sql } from "#server/platform/db/sql.ts";
import type { Key } from "./authenticate.ts";

/** A process draws a tenth of a second's requests at a time, and so asks about ten times a second at most. */
const drawsPerSecond = 10;

/** What this process has drawn from a key's bucket, which all processes share. */
interface Share {
  ratePerSecond: number;
  left: number;
  /** When the bucket last had less than was asked for. */
  shortAt: number;
  drawing?: Promise<void>;
}

const shares = perContext(() => new Map<number, Share>());

async function draw(ctx: Ctx, { id, ratePerSecond }: Key, share: Share): Promise<void> {
  const wanted = Math.ceil(ratePerSecond / drawsPerSecond);
  const now = ctx.clock.now();
  const { granted } = only(
    await ctx.db.query<{ granted: number }>(sql`
      insert into belfry.api_allowances as a values (${id}, ${ratePerSecond - wanted}, ${now}, ${wanted})
      on conflict (key_id) do update set (remaining, refilled_at, granted) = (
        select available - taken, at, taken
        from greatest(a.refilled_at, excluded.refilled_at) at,
          least(${ratePerSecond}::int, a.remaining + extract(epoch from at - a.refilled_at) * ${ratePerSecond}::int) available,
          least(excluded.granted, floor(available)) taken)
      returning granted`),
  );
  share.left += granted;
  if (granted < wanted) share.shortAt = now.getTime();
}

/** Counts one request against the key's limit, or throws if there is no room for it. */
export async function admitRequest(ctx: Ctx, key: Key): Promise<void> {
  const { id, ratePerSecond } = key;
  let share = shares(ctx).get(id);
  if (share?.ratePerSecond !== ratePerSecond) {
    share = { ratePerSecond, left: 0, shortAt: 0 };
    shares(ctx).set(id, share);
  }
  const own = share;
  while (own.left === 0) {
    if (Math.abs(ctx.clock.now().getTime() - own.shortAt) < 1000 / drawsPerSecond) {
      const limit = ratePerSecond.toLocaleString("en");
      throw new BelfryError(
        "rate_limited",
        `This key's limit of requests a second is ${limit}. Try again in a second.`,
      );
    }
    await (own.drawing ??= draw(ctx, key, own).finally(() => (own.drawing = undefined)));
  }
  own.left--;
}

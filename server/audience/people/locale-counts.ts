import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";

/** How many people, guests left out, have each locale. The commonest comes first. */
export function countByLocale(db: Queryable): Promise<{ locale: string | null; count: number }[]> {
  return db.query(sql`
    select locale, sum(count) as count from belfry.locale_counts
    group by locale having sum(count) > 0 order by 2 desc, 1`);
}

/** The same, without those who left all marketing. Whoever only shares an address with one of them still counts. */
export function countMarketableByLocale(db: Queryable): ReturnType<typeof countByLocale> {
  return db.query(sql`
    select locale, sum(count)::bigint as count from (
      select locale, count from belfry.locale_counts
      union all
      select locale, -count(*) from belfry.recipients
      where preferences -> 'allMarketing' = 'false' and not guest group by locale
    ) changes group by locale having sum(count) > 0 order by 2 desc, 1`);
}

export async function countEveryone(db: Queryable): Promise<number> {
  return (await countByLocale(db)).reduce((sum, { count }) => sum + count, 0);
}

export async function foldLocaleCounts(ctx: Ctx): Promise<void> {
  await ctx.db.query(sql`
    with taken as (
      delete from belfry.locale_counts where id = any(array(select id from belfry.locale_counts for update skip locked))
      returning locale, count
    )
    insert into belfry.locale_counts (locale, count) select locale, sum(count) from taken group by 1 having sum(count) <> 0`);
}

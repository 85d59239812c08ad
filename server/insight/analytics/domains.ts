import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { foldLock } from "./fold.ts";
import { otherDomains } from "./vocabulary.ts";

export const mostNamedDomains = 60;
const sampleSize = 2000;
const leastShare = 0.01;
/** Fewer people than this could be told from their domain's figures. */
const fewestPeople = 10;

/** Domains that are common in the audience and not yet named, largest first. The sample is the same each time. */
async function commonDomains(db: Queryable): Promise<string[]> {
  const rows = await db.query<{ domain: string }>(sql`
    with sample as (
      select belfry.mailbox_domain('email', email) as domain
      from (select min(id) as first, max(id) - min(id) + 1 as size from belfry.recipients) ids,
        -- Steps of the golden ratio fall evenly, and in time with no pattern in the ids.
        lateral (
          select distinct case when size <= ${sampleSize} then n else floor(n * 0.618033988749895 % 1 * size) end as place
          from generate_series(0, ${sampleSize - 1}::int) n
        ) places,
        lateral (select email from belfry.recipients where id = first + place::bigint and email is not null offset 0) r
    )
    select domain from sample where domain not in (select domain from belfry.named_domains) group by domain
    having count(*) >= greatest(${fewestPeople}::int, (select count(*) from sample) * ${leastShare}::float8)
    order by count(*) desc, domain limit greatest(0, ${mostNamedDomains} - (select count(*) from belfry.named_domains))`);
  return rows.map(({ domain }) => domain);
}

/** Names each from the first quarter hour in which nothing has yet been counted as "other". */
export async function nameCommonDomains(ctx: Ctx): Promise<void> {
  if ((await commonDomains(ctx.db)).length === 0) return;
  await ctx.db.transaction(async (tx) => {
    await tx.query(sql`select pg_advisory_xact_lock(${foldLock})`);
    await tx.query(sql`
      insert into belfry.named_domains
      select unnest(${await commonDomains(tx)}::text[]), coalesce(max(bucket) + interval '15 minutes', '-infinity') from (
        select bucket from belfry.tally_deltas where domain = ${otherDomains}
        union all
        select max(bucket) from belfry.tallies
        where grain = 'quarter' and cut = 'domain' and not timing and domain = ${otherDomains}
      ) counted`);
  });
}

/** Each named domain, and the time before which it was counted as "other", if there is one. */
export async function readNamedDomains(db: Queryable): Promise<Map<string, Date | null>> {
  const rows = await db.query<{ domain: string; since: Date | null }>(
    sql`select domain, nullif(since, '-infinity') as since from belfry.named_domains`,
  );
  return new Map(rows.map(({ domain, since }) => [domain, since]));
}

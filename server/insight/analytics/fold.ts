import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { otherDomains } from "./vocabulary.ts";

/** Whoever changes `folded_counts` or `named_domains`, or adds to `tally_deltas`, holds this. */
export const foldLock = sql`hashtext('belfry.fold')`;

export const allHeadings = sql`channel, lane, provider_id, signals, template_id, campaign_id, locale, domain`;

/** Turns rows like those of `belfry.count_deltas` into rows like those of `belfry.tally_deltas`. */
export function measured(deltas: Sql, headings = allHeadings, condition = sql`true`): Sql {
  // Rare domains make a row each, and most rows cancel out: both go before the rows are multiplied.
  return sql`
    select timing, bucket, ${headings}, measure, count from (
      select bucket, ${headings}, state, reason, engaged, sent_bin, delivered_bin, sum(count)::bigint as count from (
        select bucket, channel, lane, provider_id, signals, template_id, campaign_id, locale,
          case when n.since <= bucket then d.domain when d.domain is not null then ${otherDomains} end as domain,
          state, reason, engaged, sent_bin, delivered_bin, count
        from ${deltas} d left join belfry.named_domains n on n.domain = d.domain
      ) named
      where ${condition}
      group by bucket, ${headings}, state, reason, engaged, sent_bin, delivered_bin having sum(count) <> 0
    ) net
    cross join lateral (
      select false, concat_ws(':', state, reason)
      union all select false, unnest(engaged)::text where engaged is not null
      union all select true, 'to_sent:' || sent_bin where sent_bin is not null
      union all select true, 'to_delivered:' || delivered_bin where delivered_bin is not null
    ) m (timing, measure)`;
}

/** Adds the rows of `deltas` to the counts, and passes them on to the tallies. */
export async function absorb(tx: Queryable, deltas: Sql): Promise<void> {
  await tx.query(sql`
    with delta as materialized (${deltas}), passed_on as (
      insert into belfry.tally_deltas
      select timing, bucket, ${allHeadings}, measure, sum(count) from (${measured(sql`delta`)}) m
      group by timing, bucket, ${allHeadings}, measure having sum(count) <> 0
    )
    insert into belfry.folded_counts as f
    select bucket, channel, lane, state, reason, provider_id, template_id, campaign_id, engaged, sum(count)
    from delta group by 1, 2, 3, 4, 5, 6, 7, 8, 9 having sum(count) <> 0
    on conflict (bucket, channel, lane, state, reason, provider_id, template_id, campaign_id, engaged)
      do update set count = f.count + excluded.count`);
}

/** Moves the deltas on in one statement, so that a reader sees each exactly once. */
export function foldCounts(ctx: Ctx): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    const [turn] = await tx.query<{ ours: boolean }>(sql`
      select pg_try_advisory_xact_lock(${foldLock}) as ours where exists (select from belfry.count_deltas)`);
    if (turn?.ours) await absorb(tx, sql`delete from belfry.count_deltas returning *`);
  });
}

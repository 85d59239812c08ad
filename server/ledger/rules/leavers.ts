// A campaign fixes its audience when it starts, but whoever leaves its list afterwards has withdrawn their consent.
import type { Ctx } from "#server/platform/runtime/context.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { prepared, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { audienceCondition } from "#server/audience/segments/audience.ts";
import { type Audience, partsOf } from "#server/audience/segments/parts.ts";

/** Someone may have been leaving just as the audience was fixed. */
const raceMs = minuteMs;

/** Joins `belfry.campaigns c` to each list `l` that it includes, directly or through a segment. */
const includedLists: Sql = sql`
  cross join jsonb_array_elements(
    coalesce(c.plan #> '{audience,include}', jsonb_build_array(c.plan -> 'audience'))) as part
  left join belfry.segments s on s.key = part ->> 'segment'
  join belfry.lists l on l.key = part ->> 'list' or jsonb_path_exists(
    s.filter::jsonb, '$.** ? (@.field == "list" && (@.op == "exists" || @.value == $key))', jsonb_build_object('key', l.key))`;

/** The keys of the lists whose leavers a campaign spares. */
export async function listsOfCampaign(db: Queryable, campaignId: number): Promise<string[]> {
  const rows = await db.query<{ key: string }>(
    sql`select l.key from belfry.campaigns c ${includedLists} where c.id = ${campaignId}`,
  );
  return rows.map(({ key }) => key);
}

/** A list or a segment that has been deleted since the start includes nobody. */
async function stillIncluded(
  ctx: Ctx,
  db: Queryable,
  audience: Audience,
  ids: number[],
): Promise<Set<number>> {
  const included = new Set<number>();
  for (const part of partsOf(audience).include) {
    const condition = await audienceCondition(ctx, db, part).catch((error: unknown) => {
      if (error instanceof BelfryError) return sql`false`;
      throw error;
    });
    const rows = await db.query<{ id: number }>(
      sql`select r.id from belfry.recipients r where r.id = any(${ids}::bigint[]) and ${condition}`,
    );
    for (const { id } of rows) included.add(id);
  }
  return included;
}

/** Those of `recipientIds` who have left one of the campaign's lists, and whom no other list or segment of it includes. */
export async function findLeavers(
  ctx: Ctx,
  db: Queryable,
  campaignId: number,
  recipientIds: number[],
): Promise<Set<number>> {
  // This runs for every batch, so it is one statement. `offset 0` keeps each look-up an index probe.
  const [found] = await db.query<{ audience: Audience; ids: number[] }>(
    prepared(sql`
    select c.plan -> 'audience' as audience, array_agg(distinct m.recipient_id) as ids
    from belfry.campaigns c ${includedLists}
    cross join lateral (
      select recipient_id from belfry.list_members
      where list_id = l.id and recipient_id = any(${recipientIds}::bigint[]) and state <> 'subscribed'
        and (c.started_at is null or belfry.ms(changed_at) >= belfry.ms(c.started_at) - ${raceMs})
      offset 0
    ) m
    where c.id = ${campaignId} group by c.id`),
  );
  if (!found) return new Set();
  const included = await stillIncluded(ctx, db, found.audience, found.ids);
  return new Set(found.ids.filter((id) => !included.has(id)));
}

import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { areDropped } from "#server/ledger/deliveries/ledger-days.ts";
import type { Campaign, VariantCounts } from "../plan/store.ts";

/** A test that has email compares only that, so that a rate's two sides count the same messages. */
export function testedChannel({ content }: Campaign): "email" | null {
  return content?.channels.includes("email") ? "email" : null;
}

/** The projection counts by the quarter hour, so the ledger supplies the one in which `before` falls. */
function countedRows(id: number, before: string | undefined): Sql {
  const projection = sql`
    select template_id, channel, state, engaged, count from belfry.delivery_counts where campaign_id = ${id}`;
  if (before === undefined) return projection;
  const quarter = sql`belfry.count_bucket(${before}::timestamptz)`;
  return sql`
    ${projection} and bucket < ${quarter}
    union all select template_id, channel, state, engaged, 1 from belfry.deliveries
    where campaign_id = ${id} and created_at >= ${quarter} and created_at < ${before}::timestamptz`;
}

/** Each variant has a template of its own. After the decision, only the deliveries made before it count. */
export function countVariants(db: Queryable, campaign: Campaign): Promise<VariantCounts[]> {
  const { id, content, decision } = campaign;
  const total = (condition: Sql): Sql => sql`coalesce(sum(count) filter (where ${condition}), 0)`;
  return db.query<VariantCounts>(sql`
    select ${total(sql`'opened' = any(engaged)`)} as opened, ${total(sql`'clicked' = any(engaged)`)} as clicked,
      ${total(sql`state in ('sent', 'delivered')`)} as sent
    from unnest(${content?.variants.map((variant) => variant.templateId)}::int[]) with ordinality as v(id, position)
    left join (${countedRows(id, decision?.at)}) counted
      on template_id = v.id and channel = coalesce(${testedChannel(campaign)}, channel)
    group by position order by position`);
}

/** Once retention has dropped a test's deliveries, it keeps the figures that it was decided on. */
export async function readVariantCounts(ctx: Ctx, campaign: Campaign): Promise<VariantCounts[]> {
  const { decision, notificationIds } = campaign;
  return decision && (await areDropped(ctx, notificationIds))
    ? decision.results
    : countVariants(ctx.db, campaign);
}

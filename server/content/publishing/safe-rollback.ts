import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Channel } from "#server/channels/registry.ts";
import type { Built } from "../definition/version.ts";
import { loadVersion } from "../rendering/compiled.ts";
import { changesOfUrgency, newNeeds } from "../templates/production.ts";
import { readBuilt, type StoredTemplate } from "../templates/store.ts";

const sendsRead = 100;

/** Whether the application's latest sends, since that version was published, have all the data that it needs. */
async function stillFits(ctx: Ctx, db: Queryable, templateId: number, number: number): Promise<boolean> {
  const { id, createdAt } = await db.one<{ id: number; createdAt: Date }>(sql`
    select id, created_at from belfry.template_versions where template_id = ${templateId} and number = ${number}`);
  // The ledger has no index by template, so the counters say which quarter hours to read.
  const sends = await db.query<{ data: Record<string, unknown>; channel: Channel }>(sql`
    select sent.* from (
      select distinct bucket from belfry.delivery_counts
      where bucket >= belfry.count_bucket(${createdAt}) and template_id = ${templateId} and campaign_id is null
      order by bucket desc offset 0
    ) counted cross join lateral (
      select n.data, d.channel from belfry.deliveries d cross join lateral (
        select data from belfry.notifications
        where id = d.notification_id and created_at >= ${createdAt} and source not in ('test', 'resend') offset 0
      ) n
      where d.created_at >= counted.bucket and d.created_at < counted.bucket + interval '15 minutes'
        and d.template_id = ${templateId} and d.campaign_id is null
      order by d.created_at desc limit ${sendsRead}
    ) sent limit ${sendsRead}`);
  const version = await loadVersion(ctx, db, id);
  return sends.every(
    ({ data, channel }) =>
      !version.channels.includes(channel) || version.missingData(data, [channel]).length === 0,
  );
}

/**
 * Of the risks of going back to an earlier version, those that remain. Anyone may drop a variable or a wait, so anyone
 * may put it back, unless the application has since stopped sending that variable.
 */
export async function risksOfRollback(
  ctx: Ctx,
  db: Queryable,
  { id, publishedVersionId }: StoredTemplate,
  { number, built, risks }: { number: number; built: Built; risks: string[] },
): Promise<string[]> {
  if (risks.length === 0 || !publishedVersionId) return risks;
  const present = await readBuilt(db, publishedVersionId);
  const undone = [
    ...((await stillFits(ctx, db, id, number)) ? newNeeds(present, built) : []),
    ...(changesOfUrgency(built, present).length === 0 ? changesOfUrgency(present, built) : []),
  ];
  return risks.filter((risk) => !undone.includes(risk));
}

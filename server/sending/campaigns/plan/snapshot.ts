import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { type Channel, contactFieldOf } from "#server/channels/registry.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { membersOf, rememberingSeries } from "./audience.ts";
import { templatesOf } from "./plan.ts";
import type { Campaign } from "./store.ts";
import { type Cohort, openPart } from "./cohorts.ts";

export const chunkSize = 1000;

export interface Chunk {
  campaignId: number;
  cohort: string;
  number: number;
  recipientIds: number[];
  variants: number[] | null;
  emailDuplicates: number[];
  smsDuplicates: number[];
}

/** A number in [0, 1) that depends only on the person and the seed. */
function draw(seed: number): Sql {
  return sql`((hashint8extended(id, ${seed}::bigint) & 2147483647)::float8 / 2147483648)`;
}

function isDrawn(seed: number, percent: number | undefined): Sql {
  return percent ? sql`${draw(seed)} < ${percent / 100}` : sql`false`;
}

/**
 * Selects id, email, phone and zone. A series claims its members in the same statement, so that two of its runs
 * never both have one.
 */
function audienceOf(members: Sql, workspaceZone: string, seriesId: number | undefined): Sql {
  const columns = sql`r.id, r.email, r.phone, coalesce(r.time_zone, ${workspaceZone}) as zone`;
  if (seriesId === undefined)
    return sql`audience as (select ${columns} from belfry.recipients r where ${members})`;
  return sql`
    claimed as (
      insert into belfry.series_members select ${seriesId}, r.id from belfry.recipients r where ${members} order by r.id
      on conflict do nothing returning recipient_id
    ), audience as (
      select ${columns} from claimed
      cross join lateral (select * from belfry.recipients where id = recipient_id offset 0) r
    )`;
}

/**
 * True for all but the first of those who share an address. Not a join: straight after an import the planner
 * expects one row, and would make that quadratic. The hash only makes the sort cheap.
 */
function repeats(address: Sql, wanted: boolean): Sql {
  if (!wanted) return sql`false`;
  return sql`${address} is not null
    and row_number() over (partition by hashtext(${address}), ${address} collate "C" order by id) > 1`;
}

/** Fixes the audience in one statement, so no id passes through this process, and returns its cohorts. */
export async function takeSnapshot(
  ctx: Ctx,
  tx: Queryable,
  campaign: Campaign,
  { channels, rehearsal, startsAt }: { channels: Channel[]; rehearsal: boolean; startsAt: number },
): Promise<Cohort[]> {
  const { plan, seed } = campaign;
  const { timeZone } = await readSettings(tx);
  const members = await membersOf(ctx, tx, campaign);
  const seriesId = rehearsal ? undefined : rememberingSeries(campaign);

  await tx.query(sql`set local work_mem = '64MB'`);
  const rows = await tx.query<{ key: string; size: number }>(sql`
    with ${audienceOf(members, timeZone, seriesId)}, placed as (
      select id, ${repeats(sql`email`, channels.includes("email"))} as email_repeats,
        ${repeats(sql`phone`, channels.includes("sms"))} as phone_repeats,
        (case
          when ${isDrawn(seed, plan.holdOutPercent)} then 'held_out '
          when ${isDrawn(seed + 1, plan.abTest?.testPercent)} then 'test '
          else 'main ' end || zone) collate "C" as stream
      from audience
    ), numbered as (
      select *, (row_number() over (partition by hashtext(stream), stream order by id) - 1) / ${chunkSize} as number from placed
    ), stored as (
      insert into belfry.campaign_chunks
      select ${campaign.id}, ${rehearsal}, stream, number, array_agg(id),
        array_agg(floor(${draw(seed + 2)} * ${templatesOf(plan).length})::smallint) filter (where stream like 'test %'),
        coalesce(array_agg(id) filter (where email_repeats), '{}'),
        coalesce(array_agg(id) filter (where phone_repeats), '{}')
      from numbered group by stream, number
      returning stream, cardinality(recipient_ids) as size
    )
    select stream as key, sum(size) as size from stored group by 1 order by 1`);

  const cohorts = rows.map(({ key, size }): Cohort => {
    const [part, zone] = key.split(" ") as [Cohort["part"], string];
    return { key, part, zone, size };
  });
  return openPart(plan, cohorts, plan.abTest ? "test" : "main", startsAt);
}

export function readChunks(
  db: Queryable,
  { campaignId, rehearsal }: { campaignId: number; rehearsal: boolean },
  wanted: { cohort: string; number: number }[],
): Promise<Chunk[]> {
  return db.query<Chunk>(sql`
    select campaign_id, cohort, c.number, recipient_ids, variants, email_duplicates, sms_duplicates
    from json_to_recordset(${JSON.stringify(wanted)}) as wanted(cohort text, number int)
    join belfry.campaign_chunks c on c.stream = wanted.cohort and c.number = wanted.number
    where campaign_id = ${campaignId} and rehearsal = ${rehearsal} order by c.stream, c.number`);
}

export function duplicatesIn(chunk: Chunk, channel: Channel): Set<number> {
  const field = contactFieldOf(channel);
  return new Set(field && (field === "email" ? chunk.emailDuplicates : chunk.smsDuplicates));
}

import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { deliveryStateSchema } from "#server/ledger/deliveries/counts.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { abTestResult, abTestResultSchema } from "./ab-test.ts";
import { byId } from "../plan/plan.ts";
import { readSamples, sampleSchema } from "../run/samples.ts";
import { readCampaign } from "../plan/store.ts";

const outcomeSchema = z.object({
  channel: channelSchema,
  state: deliveryStateSchema,
  reason: z.string().nullable(),
  count: z.number(),
});

/** `url` ends in `?` when it stands for all the addresses that differ only after it. */
const linkSchema = z.object({ url: z.string(), clicks: z.number() });

const topLinks = 20;
/** A page that is linked with more different queries than this has a link for each person. */
const mostQueries = 20;

/** The campaign's id and, if it recurs, those of its runs. */
export function withRuns(id: number): Sql {
  return sql`array(select id from belfry.campaigns where id = ${id} or series_id = ${id})`;
}

/** Rows of (link, url, count), in which `url` is the line of the report that the link is counted under. */
export function groupedLinks(id: number): Sql {
  return sql`
    select link, count, case when count(*) over (partition by page) > ${mostQueries} then page || '?' else url end as url
    from (
      select link, url, sum(count) as count, split_part(url, '?', 1) as page from belfry.campaign_links
      where campaign_id = any(${withRuns(id)}) group by link, url
    ) links`;
}

function readOutcomes(db: Queryable, id: number): Promise<z.output<typeof outcomeSchema>[]> {
  return db.query(sql`
    select channel, state, reason, sum(count) as count from belfry.delivery_counts
    where campaign_id = any(${withRuns(id)}) group by 1, 2, 3 having sum(count) > 0 order by 1, 2, 4 desc`);
}

function readLinks(db: Queryable, id: number): Promise<z.output<typeof linkSchema>[]> {
  return db.query(sql`
    select url, sum(count) as clicks from (${groupedLinks(id)}) grouped
    group by url order by 2 desc, 1 limit ${topLinks}`);
}

export const getReport = operation({
  permission: "read",
  input: byId,
  output: z.object({
    outcomes: z.array(outcomeSchema),
    /** Running totals, at each time that one of them changed. */
    series: z.array(sampleSchema.extend({ at: timestampSchema })),
    links: z.array(linkSchema),
    abTest: abTestResultSchema.nullable(),
  }),
  async run(ctx, { id }) {
    const { db } = ctx;
    const campaign = await readCampaign(db, id);
    const [outcomes, samples, links, abTest] = await Promise.all([
      readOutcomes(db, id),
      readSamples(db, id),
      readLinks(db, id),
      abTestResult(ctx, campaign),
    ]);
    const series = samples.map(({ at, counts }) => ({ at: at.toISOString(), ...counts }));
    return { outcomes, series, links, abTest };
  },
});

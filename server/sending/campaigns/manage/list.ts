import { z } from "zod";
import { type CsvColumn, listExport } from "#server/workspace/access/list-export.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { nameOf, orders, pageOf } from "#server/platform/db/pagination.ts";
import { containing, empty, sql } from "#server/platform/db/sql.ts";
import { deliveryStates } from "#server/ledger/deliveries/states.ts";
import { campaignIdSchema } from "../plan/plan.ts";
import { campaignSchema, type CampaignView, presentCampaigns } from "./present.ts";
import { type Campaign, type CampaignContent, findCampaigns } from "../plan/store.ts";
import { readTotals, sentOf, type Totals } from "../run/totals.ts";
import { campaignStates } from "../plan/vocabulary.ts";

type Figures = Totals & { content: Pick<CampaignContent, "tracked"> | null };

/** Enough to sort by. Only the page's campaigns are read whole. */
type Outline = Pick<Campaign, "id" | "name" | "state" | "content"> & {
  startAt: Date | null;
  isSeries: boolean;
} & Totals;

/** Of the emails sent. A campaign that does not track it has none, rather than 0. */
function rateOf({ content, engagement, emailsSent }: Figures, kind: "opened" | "clicked"): number | null {
  const isKnown = content?.tracked[kind === "opened" ? "opens" : "clicks"] || engagement[kind] > 0;
  return isKnown && emailsSent > 0 ? Number((engagement[kind] / emailsSent).toFixed(6)) : null;
}

const campaignOrders = orders(
  (campaign: Outline) => campaign.id,
  {
    createdAt: ({ id }) => id,
    name: ({ name }) => name,
    // As the console words it.
    state: ({ state, isSeries }) => (state === "scheduled" && isSeries ? "recurring" : state),
    startAt: ({ startAt }) => startAt,
    sent: ({ counts }) => sentOf(counts),
    openRate: (campaign) => rateOf(campaign, "opened"),
    clickRate: (campaign) => rateOf(campaign, "clicked"),
  },
  "-createdAt",
);
const byFigures = new Set(["sent", "openRate", "clickRate"]);

/** The runs of a recurring campaign are listed only under it, or when a state is asked for. */
export const listCampaigns = operation({
  permission: "read",
  input: z.strictObject({
    state: z.enum(campaignStates).optional(),
    q: z.string().trim().max(200).optional(),
    series: campaignIdSchema.optional(),
    ...campaignOrders.fields,
  }),
  output: pageOf(campaignSchema),
  async run(ctx, { state, q, series, ...wanted }) {
    // The console polls the newest, so that page reads no more than it shows.
    const isNewest = wanted.sort === "-createdAt" && !wanted.cursor;
    const rows = await ctx.db.query<Omit<Outline, keyof Totals>>(sql`
      select id, name, state, content, coalesce(started_at, case when ended_at is null then starts_at end) as start_at,
        series_id is null and plan -> 'schedule' ->> 'type' = 'recurring' as is_series
      from belfry.campaigns
      where ${series ? sql`series_id = ${series}` : state ? sql`true` : sql`series_id is null`}
        ${state ? sql`and state = ${state}` : empty}
        ${q ? sql`and name ilike ${containing(q)}` : empty}
      ${isNewest ? sql`order by id desc limit ${wanted.limit + 1}` : empty}`);
    const needingFigures = byFigures.has(nameOf(wanted.sort)) ? rows.map(({ id }) => id) : [];
    const totalsOf = await readTotals(ctx.db, needingFigures);
    const outlines = rows.map((row) => ({ ...row, ...totalsOf(row.id) }));
    const page = campaignOrders.page(outlines, wanted);
    const ids = page.data.map(({ id }) => id);
    const inOrder = sql`order by array_position(${ids}::int[], id)`;
    const campaigns = await findCampaigns(ctx.db, sql`id = any(${ids})`, inOrder);
    return { ...page, data: await presentCampaigns(ctx, campaigns) };
  },
});

type Column = CsvColumn<CampaignView>;

export const exportCampaigns = listExport("campaigns", listCampaigns, [
  "id",
  "name",
  "state",
  "audienceSize",
  ...deliveryStates.map((state): Column => [state, ({ counts }) => counts[state]]),
  "emailsSent",
  ...(["opened", "clicked", "unsubscribed", "complained"] as const).map((kind): Column => [
    kind,
    ({ engagement }) => engagement[kind],
  ]),
  ["openRate", (campaign) => rateOf(campaign, "opened")],
  ["clickRate", (campaign) => rateOf(campaign, "clicked")],
  "startsAt",
  "startedAt",
  "endedAt",
  "createdBy",
  "createdAt",
]);

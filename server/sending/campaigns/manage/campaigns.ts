import { z } from "zod";
import { conflict } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { noOutput } from "#server/platform/text/schemas.ts";
import { sql } from "#server/platform/db/sql.ts";
import { countMembers } from "../plan/audience.ts";
import { campaignAudit } from "../plan/audit.ts";
import { byId, campaignIdSchema, planSchema } from "../plan/plan.ts";
import { campaignSchema, presentCampaign } from "./present.ts";
import { campaignRevision } from "../plan/reviews.ts";
import { findCampaigns, lockCampaign } from "../plan/store.ts";

export const getCampaign = operation({
  permission: "read",
  input: byId,
  output: campaignSchema,
  run: (ctx, { id }) => presentCampaign(ctx, id),
});

/** For a picker, which needs no totals. */
export const listCampaignNames = operation({
  permission: "read",
  input: z.strictObject(pageFields(campaignIdSchema)),
  output: pageOf(campaignSchema.pick({ id: true, name: true })),
  async run(ctx, { limit, cursor }) {
    const rows = await ctx.prisma.campaign.findMany({
      select: { id: true, name: true },
      where: { seriesId: null, id: { lt: cursor ?? undefined } },
      orderBy: { id: "desc" },
      take: limit + 1,
    });
    return toPage(
      rows,
      limit,
      (row) => row,
      (row) => row.id,
    );
  },
});

/** How many people an audience has at this moment, before any consent is read. */
export const countAudience = operation({
  permission: "read",
  input: planSchema.pick({ audience: true, didNotOpen: true }),
  output: z.object({ count: z.number() }),
  async run(ctx, plan) {
    const draft = { id: 0, seriesId: null, plan: { ...plan, schedule: { type: "now" as const } } };
    return { count: await countMembers(ctx, ctx.db, draft) };
  },
});

export const deleteCampaign = operation({
  permission: "campaigns:write",
  input: byId,
  output: noOutput,
  audit: campaignAudit("deleted"),
  revision: campaignRevision,
  run: (ctx, { id }) =>
    ctx.db.transaction(async (tx) => {
      const { state, startedAt } = await lockCampaign(tx, id);
      const [run] = await findCampaigns(tx, sql`series_id = ${id}`, sql`limit 1`);
      if (startedAt || run)
        throw conflict("A campaign that has started is kept, as the record of what was sent.");
      if (state !== "draft" && state !== "cancelled")
        throw conflict("This campaign is due to be sent. Cancel it first.");
      await tx.query(sql`delete from belfry.campaigns where id = ${id}`);
    }),
});

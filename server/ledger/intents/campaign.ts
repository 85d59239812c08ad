import { newTraceId } from "#server/platform/base/trace.ts";
import { only, type Queryable } from "#server/platform/db/sql.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type NewIntent, writeIntents } from "./write.ts";

interface CampaignIntent extends Pick<NewIntent, "lane" | "channels" | "data" | "options"> {
  campaignId: number;
  templateId: number;
  templateVersionId: number;
}

export async function createCampaignIntent(ctx: Ctx, tx: Queryable, intent: CampaignIntent): Promise<number> {
  const { campaignId, templateId, templateVersionId, ...rest } = intent;
  const template = { id: templateId, pinnedVersionId: templateVersionId };
  const origin = { source: "campaign", traceId: newTraceId() };
  return only(await writeIntents(ctx, tx, [{ template, to: { campaignId }, ...origin, ...rest }]));
}

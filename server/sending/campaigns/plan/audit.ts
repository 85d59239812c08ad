import { Secret } from "#server/workspace/access/audit-changes.ts";
import type { Audit } from "#server/workspace/access/audit-log.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import { findCampaigns } from "./store.ts";
import { variantNames } from "./vocabulary.ts";

/** A campaign's data may hold secret variables, so only their names are recorded. */
async function readState(ctx: Ctx, id: string): Promise<object | undefined> {
  const [campaign] = await findCampaigns(ctx.db, sql`id = ${Number(id)}`);
  if (!campaign) return undefined;
  const { name, state, startsAt, confirmedBy, plan, decision } = campaign;
  const data = Object.entries(plan.data).map(([key, value]) => [key, new Secret(value)] as const);
  const winner = decision ? variantNames[decision.winner] : undefined;
  return { name, state, startsAt, confirmedBy, winner, ...plan, data: Object.fromEntries(data) };
}

/** An id means little to whoever reads the log. */
export async function readCampaignName(ctx: Ctx, id: string): Promise<string | undefined> {
  return (await findCampaigns(ctx.db, sql`id = ${Number(id)}`))[0]?.name;
}

export const campaignRecord = { state: readState, name: readCampaignName };

export function campaignAudit(happened: string): Audit<{ id: number }> {
  return { action: `campaign.${happened}`, subject: ({ id }) => id, ...campaignRecord };
}

export const newCampaignAudit: Audit<unknown, { id: number }> = {
  action: "campaign.created",
  subject: (_input, created) => created?.id,
  ...campaignRecord,
};

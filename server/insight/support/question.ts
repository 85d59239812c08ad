import { z } from "zod";
import { campaignIdSchema } from "#server/sending/campaigns/plan/plan.ts";
import { type Campaign, findCampaigns, readCampaign } from "#server/sending/campaigns/plan/store.ts";
import { notFound } from "#server/platform/base/errors.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { recipientIdSchema } from "#server/audience/people/identity.ts";

/** About one person and one kind of message. */
export const questionSchema = z
  .strictObject({
    id: recipientIdSchema,
    campaign: campaignIdSchema.optional().describe("A recurring one stands for its latest run."),
    template: keySchema.optional(),
  })
  .refine(
    ({ campaign, template }) => (campaign === undefined) !== (template === undefined),
    "Give either a campaign or a template.",
  );

/** A recurring campaign sends nothing itself. */
export async function readLatestRun(db: Queryable, campaignId: number): Promise<Campaign> {
  const [run] = await findCampaigns(db, sql`series_id = ${campaignId}`, sql`order by id desc limit 1`);
  return run ?? readCampaign(db, campaignId);
}

interface Template {
  id: number;
  key: string;
  /** Null unless it takes sends. */
  versionId: number | null;
}

export async function findTemplate(db: Queryable, key: string | undefined): Promise<Template> {
  const [template] = await db.query<Template>(sql`
    select id, key, case when archived_at is null then published_version_id end as version_id
    from belfry.templates where key = ${key}`);
  if (!template) throw notFound("template", key ?? "");
  return template;
}

import { createHash } from "node:crypto";
import { stringify } from "safe-stable-stringify";
import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError, conflict, forbidden } from "#server/platform/base/errors.ts";
import type { CampaignApproval } from "#server/platform/generated/client.ts";
import { type ActorCtx, operation } from "#server/workspace/access/operation.ts";
import { answerOf, timestampSchema } from "#server/platform/text/schemas.ts";
import { type Queryable, sql, type Sql } from "#server/platform/db/sql.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { readCampaignName } from "./audit.ts";
import { countMembers } from "./audience.ts";
import { byId } from "./plan.ts";
import { type Proposal, proposalChanges, proposalOf, withoutPace } from "./proposal.ts";
import {
  allowedDrift,
  describeTurnover,
  findReview,
  keepReview,
  peopleFixed,
  peopleNow,
  recordReview,
  type Review,
  turnoverSince,
} from "./reviews.ts";
import { type Campaign, lockCampaign, readCampaign } from "./store.ts";
import { partsOf } from "#server/audience/segments/parts.ts";

/** Lists grow by themselves. Growth beyond this is another audience than the one that was approved. */
const allowedGrowth = 1.25;

const signUpSources = ["sign_up_form", "confirmation_link", "preference_centre"];

function fingerprintOf({ plan, versionIds, segments }: Proposal): string {
  return createHash("sha256")
    .update(stringify([withoutPace(plan), versionIds, segments]))
    .digest("base64");
}

/** The audience as a request or an approval had it. One from before reviews were kept has none. */
function reviewOf(db: Queryable, request: CampaignApproval): Promise<Review | undefined> {
  return findReview(db, request.campaignId, request.approvedBy ? "approved" : "requested");
}

/**
 * Whether `people` are others than those reviewed. People may sign up by themselves or come to match a segment,
 * and a series is meant for whomever the application adds. Nobody may be put in.
 */
async function isOtherAudience(
  db: Queryable,
  { plan }: Campaign,
  review: Review,
  people: Sql,
): Promise<boolean> {
  const isSeries = plan.schedule.type === "recurring";
  const hasSegments = partsOf(plan.audience).include.some((part) => "segment" in part);
  const expected = isSeries ? [...signUpSources, "api"] : signUpSources;
  const joinedBy = (source: Sql): Sql => sql`exists (
    select from belfry.list_members m
    where m.recipient_id = n.id and m.changed_at >= ${review.createdAt} and m.source ${source})`;
  const wasPutIn =
    isSeries || hasSegments
      ? joinedBy(sql`<> all(${expected})`)
      : sql`not ${joinedBy(sql`= any(${expected})`)}`;
  const { joined, matching } = await turnoverSince(db, review, people, wasPutIn);
  const { audienceSize } = review;
  return matching > audienceSize * allowedDrift || (!isSeries && joined > audienceSize * (allowedGrowth - 1));
}

const requestSchema = z.object({
  id: z.number(),
  audienceSize: z.number(),
  requestedBy: z.string(),
  requestedAt: timestampSchema,
  approvedBy: z.string().nullable(),
  mayApprove: z.boolean().describe("Whether the caller is a second person."),
});

const approvalSchema = z.object({
  state: z
    .enum(["not_needed", "needed", "requested", "approved", "outdated"])
    .describe("`outdated`: the campaign has changed since the request, so that counts for nothing."),
  above: z.number().nullable().describe("The largest audience that needs no approval."),
  changes: z
    .array(z.string())
    .describe("What has changed since it was last approved or, if it never was, since the outdated request."),
  request: requestSchema.nullable(),
});
type Approval = z.output<typeof approvalSchema>;
type Standing = Pick<Approval, "state" | "above"> & { request?: CampaignApproval };

/** With a `size`, the audience is not counted, and is compared only if its `people` are given too. */
async function standingOf(
  ctx: Ctx,
  db: Queryable,
  campaign: Campaign,
  size?: number,
  people?: Sql,
): Promise<Standing> {
  const { approvalAbove: above = null } = await readSettings(db);
  if (above === null || campaign.cohorts || campaign.endedAt) return { state: "not_needed", above };
  const fingerprint = fingerprintOf(await proposalOf(ctx, db, campaign));
  const audienceSize = size ?? (await countMembers(ctx, db, campaign));
  if (audienceSize <= above) return { state: "not_needed", above };
  // A series' approval covers its runs.
  const [request] = await db.query<CampaignApproval>(sql`
    select * from belfry.campaign_approvals where campaign_id in (${campaign.id}, ${campaign.seriesId})
    order by campaign_id desc`);
  if (!request) return { state: "needed", above };
  const outdated: Standing = { state: "outdated", above, request };
  if (request.fingerprint !== fingerprint || audienceSize > request.audienceSize * allowedGrowth)
    return outdated;
  const compared = size === undefined ? await peopleNow(ctx, db, campaign) : people;
  const review = compared && (await reviewOf(db, request));
  if (review && (await isOtherAudience(db, campaign, review, compared))) return outdated;
  return { state: request.approvedBy ? "approved" : "requested", above, request };
}

export type OpenRequest = "requested" | "approved";

/** The campaigns whose request for approval still stands. It counts no audience, so a list can afford it. */
export async function readOpenRequests(ctx: Ctx, campaigns: Campaign[]): Promise<Map<number, OpenRequest>> {
  const unstarted = campaigns.filter(({ cohorts, endedAt }) => !cohorts && !endedAt);
  const requests = await ctx.db.query<CampaignApproval>(sql`
    select campaign_id, audience_size from belfry.campaign_approvals where campaign_id = any(${unstarted.map(({ id }) => id)}::int[])`);
  const open = new Map<number, OpenRequest>();
  for (const campaign of unstarted) {
    const request = requests.find(({ campaignId }) => campaignId === campaign.id);
    if (!request) continue;
    try {
      const { state } = await standingOf(ctx, ctx.db, campaign, request.audienceSize);
      if (state === "requested" || state === "approved") open.set(campaign.id, state);
    } catch (error) {
      // Its template or audience has gone, so there is nothing left to approve.
      if (!(error instanceof BelfryError)) throw error;
    }
  }
  return open;
}

/** It is asked at each step, and last with the `size` of the audience as fixed, so no change in between slips through. */
export async function requireApproval(
  ctx: Ctx,
  db: Queryable,
  campaign: Campaign,
  size?: number,
): Promise<void> {
  const { state, above } = await standingOf(ctx, db, campaign, size, peopleFixed(campaign.id));
  if (state === "not_needed" || state === "approved") return;
  const advice = {
    needed: "Ask for it on its page in the console.",
    requested: "It has been asked for, and not yet given.",
    outdated: "This one has changed since that was asked for, so ask again.",
  }[state];
  throw new BelfryError(
    "approval_required",
    `A campaign to more than ${above?.toLocaleString("en")} people needs a second person's approval. ${advice}`,
  );
}

/** Someone can make as many keys as they like, so only a person in the console counts. */
function isSecondPerson({ actor }: ActorCtx, { requesterId }: CampaignApproval): boolean {
  const { userId, permissions } = actor;
  return userId !== undefined && userId !== requesterId && permissions.includes("campaigns:write");
}

/** What whoever approves it again needs to know. */
async function changesOf(ctx: Ctx, campaign: Campaign, { state, request }: Standing): Promise<string[]> {
  if (!request || state === "approved") return [];
  const review =
    (await findReview(ctx.db, request.campaignId, "approved")) ??
    (state === "outdated" ? await reviewOf(ctx.db, request) : undefined);
  if (!review) return [];
  const now = await proposalOf(ctx, ctx.db, campaign);
  return [
    ...(await proposalChanges(ctx.db, review.proposal, now, { pace: false, brand: true })),
    ...describeTurnover(await turnoverSince(ctx.db, review, await peopleNow(ctx, ctx.db, campaign))),
  ];
}

async function present(ctx: ActorCtx, id: number): Promise<Approval> {
  const campaign = await readCampaign(ctx.db, id);
  const { request, state, above } = await standingOf(ctx, ctx.db, campaign);
  const changes = await changesOf(ctx, campaign, { state, above, request });
  const shown = request && answerOf(requestSchema, { ...request, mayApprove: isSecondPerson(ctx, request) });
  return { state, above, changes, request: shown ?? null };
}

export const getApproval = operation({
  permission: "read",
  input: byId,
  output: approvalSchema,
  run: (ctx, { id }) => present(ctx, id),
});

const approvalAudit = {
  subject: ({ id }: { id: number }) => id,
  name: readCampaignName,
  details: (_input: unknown, { request }: Approval) => ({ audienceSize: request?.audienceSize }),
};

export const requestApproval = operation({
  permission: "campaigns:write",
  input: byId,
  output: approvalSchema,
  audit: { action: "campaign.approval_requested", ...approvalAudit },
  async run(ctx, { id }) {
    const { userId } = ctx.actor;
    // Anyone may hold a key, the person who then approves included.
    if (userId === undefined) {
      throw forbidden(
        "A key does not show who holds it, so it cannot ask for approval. Ask on the campaign's page in the console.",
      );
    }
    await ctx.db.transaction(async (tx) => {
      const campaign = await lockCampaign(tx, id);
      const { state } = await standingOf(ctx, tx, campaign);
      if (state === "not_needed") throw conflict("This campaign needs no approval.");
      if (state === "requested" || state === "approved") return;
      const proposal = await proposalOf(ctx, tx, campaign);
      const people = await peopleNow(ctx, tx, campaign);
      const { audienceSize } = await recordReview(ctx, tx, id, { purpose: "requested", proposal, people });
      await tx.query(sql`delete from belfry.campaign_approvals where campaign_id = ${id}`);
      await tx.query(sql`
        insert into belfry.campaign_approvals
          (campaign_id, fingerprint, audience_size, requested_by, requester_id, requested_at)
        values (${id}, ${fingerprintOf(proposal)}, ${audienceSize}, ${ctx.actor.name}, ${userId}, ${ctx.clock.now()})`);
    });
    return present(ctx, id);
  },
});

export const approveCampaign = operation({
  permission: "campaigns:write",
  input: byId.extend({ requestId: z.int().describe("The request that was reviewed.") }),
  output: approvalSchema,
  audit: { action: "campaign.approved", ...approvalAudit },
  async run(ctx, { id, requestId }) {
    await ctx.db.transaction(async (tx) => {
      const { state, request } = await standingOf(ctx, tx, await lockCampaign(tx, id));
      if (state === "outdated" || request?.id !== requestId)
        throw conflict("This campaign has changed since that request. Review it again.");
      if (!isSecondPerson(ctx, request)) {
        throw forbidden("Someone other than who asked must approve it, signed in to the console.");
      }
      await tx.query(sql`
        update belfry.campaign_approvals set approved_by = ${ctx.actor.name}, approved_at = ${ctx.clock.now()}
        where id = ${requestId} and approved_by is null`);
      const review = await findReview(tx, request.campaignId, "requested");
      if (review) await keepReview(tx, request.campaignId, review.id, "approved");
    });
    return present(ctx, id);
  },
});

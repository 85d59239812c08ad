import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { Overtaken, type Revision, revisionOf } from "#server/workspace/access/revision.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { plural } from "#server/platform/text/counts.ts";
import { membersOf } from "./audience.ts";
import { planSchema } from "./plan.ts";
import { type Proposal, proposalChanges, proposalOf } from "./proposal.ts";
import { type Campaign, findCampaigns, lockCampaign } from "./store.ts";

/** A campaign as someone saw it. Its row also holds the ids of its audience. */
export interface Review {
  id: number;
  proposal: Proposal;
  audienceSize: number;
  createdAt: Date;
}

/** Why it is kept: a rehearsal showed it, it was scheduled or started, or its approval was asked for or given. */
type Purpose = "rehearsed" | "started" | "requested" | "approved";

/** Colleagues may each have the review open, and each visit makes one. */
const rehearsalsKept = 10;

/** A large audience is never quite still. This share of it may differ from what someone saw. */
export const allowedDrift = 0.01;

/** Selects the ids of who the campaign would go to now. */
export async function peopleNow(ctx: Ctx, db: Queryable, campaign: Campaign): Promise<Sql> {
  return sql`select r.id from belfry.recipients r where ${await membersOf(ctx, db, campaign)}`;
}

/** Selects the ids in the campaign's snapshot, or in its rehearsal's. */
export function peopleFixed(campaignId: number, rehearsal = false): Sql {
  return sql`
    select unnest(recipient_ids) from belfry.campaign_chunks where campaign_id = ${campaignId} and rehearsal = ${rehearsal}`;
}

export async function recordReview(
  ctx: Ctx,
  tx: Queryable,
  campaignId: number,
  { purpose, proposal, people }: { purpose: Purpose; proposal: Proposal; people: Sql },
): Promise<Pick<Review, "id" | "audienceSize">> {
  await tx.query(sql`
    delete from belfry.campaign_reviews where id in (
      select id from belfry.campaign_reviews where campaign_id = ${campaignId} and purpose = ${purpose}
      order by id desc offset ${purpose === "rehearsed" ? rehearsalsKept - 1 : 0})`);
  return tx.one<Pick<Review, "id" | "audienceSize">>(sql`
    insert into belfry.campaign_reviews (campaign_id, purpose, proposal, recipient_ids, created_at)
    values (${campaignId}, ${purpose}, ${JSON.stringify(proposal)}, array(${people}), ${ctx.clock.now()})
    returning id, cardinality(recipient_ids) as audience_size`);
}

export async function findReview(
  db: Queryable,
  campaignId: number,
  purpose: Purpose,
  id: number | null = null,
): Promise<Review | undefined> {
  const [review] = await db.query<Review>(sql`
    select id, proposal, cardinality(recipient_ids) as audience_size, created_at from belfry.campaign_reviews
    where campaign_id = ${campaignId} and purpose = ${purpose} and id = coalesce(${id}, id)`);
  return review;
}

/** Without a purpose, all of them. */
export async function forgetReviews(tx: Queryable, campaignId: number, purpose?: Purpose): Promise<void> {
  await tx.query(sql`
    delete from belfry.campaign_reviews where campaign_id = ${campaignId} and purpose = coalesce(${purpose ?? null}, purpose)`);
}

/** Keeps a review for a new purpose, in place of the one that had it. */
export async function keepReview(
  tx: Queryable,
  campaignId: number,
  reviewId: number,
  purpose: Purpose,
): Promise<void> {
  await forgetReviews(tx, campaignId, purpose);
  await tx.query(sql`update belfry.campaign_reviews set purpose = ${purpose} where id = ${reviewId}`);
}

export interface Turnover {
  size: number;
  joined: number;
  left: number;
  /** Those of the joined who meet the condition that was asked about. */
  matching: number;
}

/** How `people` differ from the review's audience. `condition` is on the newcomer `n`. */
export async function turnoverSince(
  db: Queryable,
  review: Review,
  people: Sql,
  condition: Sql = sql`false`,
): Promise<Turnover> {
  const { size, joined, matching } = await db.one<Omit<Turnover, "left">>(sql`
    with people (id) as materialized (${people})
    select (select count(*) from people) as size, count(*) as joined, count(*) filter (where ${condition}) as matching
    from (
      select id from people except select unnest(recipient_ids) from belfry.campaign_reviews where id = ${review.id}
    ) n`);
  return { size, joined, matching, left: review.audienceSize - (size - joined) };
}

const inPeople = (count: number): string => plural(count, "person", "people");

export function describeTurnover({ size, joined, left }: Turnover): string[] {
  const moves = [
    ...(joined > 0 ? [`gained ${inPeople(joined)}`] : []),
    ...(left > 0 ? [`lost ${inPeople(left)}`] : []),
  ];
  return moves.length > 0 ? [`The audience ${moves.join(" and ")}, and is ${inPeople(size)}.`] : [];
}

/** For an edit of the name or the plan. */
export const campaignRevision = revisionOf<{ id: number }>({
  what: "this campaign",
  async lock(tx, { id }) {
    const [campaign] = await findCampaigns(tx, sql`id = ${id}`, sql`for no key update`);
    return campaign && { name: campaign.name, ...campaign.plan };
  },
  fields: () => ["name", ...Object.keys(planSchema.shape)],
});

/** For a start: the plan, the words and the people are those of a rehearsal. */
export const reviewedRevision: Revision<{ id: number; reviewId?: number }> = {
  seenIn: ({ reviewId }) => reviewId,
  async check(ctx, tx, { id, reviewId }) {
    const campaign = await lockCampaign(tx, id);
    // The start itself says why that is refused.
    if (campaign.state !== "draft") return;
    const review = reviewId === undefined ? undefined : await findReview(tx, id, "rehearsed", reviewId);
    if (!review) throw new Overtaken("That review is out of date. Review the campaign again.", {});
    const now = await proposalOf(ctx, tx, campaign);
    const changes = await proposalChanges(tx, review.proposal, now, { pace: true, brand: true });
    const turnover = await turnoverSince(tx, review, await peopleNow(ctx, tx, campaign));
    if (Math.max(turnover.joined, turnover.left) > review.audienceSize * allowedDrift)
      changes.push(...describeTurnover(turnover));
    if (changes.length > 0)
      throw new Overtaken(`This campaign has changed since you reviewed it. ${changes.join(" ")}`, {});
  },
};

/** What a campaign that was started from a review would send differently. Its pace and the brand may change. */
async function changesSince(ctx: Ctx, db: Queryable, review: Review, campaign: Campaign): Promise<string[]> {
  const now = await proposalOf(ctx, db, campaign);
  return proposalChanges(db, review.proposal, now, { pace: false, brand: false });
}

/** For each of the campaigns that waits to start as it was reviewed, what has changed since. */
export async function readChangesSinceReview(
  ctx: Ctx,
  campaigns: Campaign[],
): Promise<Map<number, string[]>> {
  const changes = new Map<number, string[]>();
  for (const campaign of campaigns) {
    if (campaign.state === "draft" || campaign.startedAt || campaign.endedAt) continue;
    const review = await findReview(ctx.db, campaign.id, "started");
    if (!review) continue;
    try {
      changes.set(campaign.id, await changesSince(ctx, ctx.db, review, campaign));
    } catch (error) {
      // Its template can no longer be used, and the error says why.
      if (!(error instanceof BelfryError)) throw error;
      changes.set(campaign.id, [error.message]);
    }
  }
  return changes;
}

/**
 * Throws if a campaign that was started from a review would send anything else. `people` is given once the
 * audience is fixed. One that was scheduled goes to whoever is in its audience on the day.
 */
export async function requireAsReviewed(
  ctx: Ctx,
  tx: Queryable,
  campaign: Campaign,
  people?: Sql,
): Promise<void> {
  const review = await findReview(tx, campaign.id, "started");
  if (!review) return;
  const changes = await changesSince(ctx, tx, review, campaign);
  const mustKeepPeople = people !== undefined && campaign.plan.schedule.type === "now";
  if (changes.length === 0 && !mustKeepPeople) return;
  const turnover = await turnoverSince(tx, review, people ?? (await peopleNow(ctx, tx, campaign)));
  if (changes.length > 0 || turnover.joined > review.audienceSize * allowedDrift)
    throw new ChangedSinceReview([...changes, ...describeTurnover(turnover)]);
}

/** Takes the campaign as it is for what was reviewed. */
export async function renewReview(ctx: Ctx, tx: Queryable, campaign: Campaign): Promise<void> {
  const proposal = await proposalOf(ctx, tx, campaign);
  const people = await peopleNow(ctx, tx, campaign);
  await recordReview(ctx, tx, campaign.id, { purpose: "started", proposal, people });
}

export class ChangedSinceReview extends BelfryError {
  constructor(changes: string[]) {
    super("conflict", `It has changed since it was reviewed. ${changes.join(" ")}`);
  }
}

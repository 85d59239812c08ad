import { z } from "zod";
import { conflict, invalidField } from "#server/platform/base/errors.ts";
import { type ActorCtx, operation, requireLane } from "#server/workspace/access/operation.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { instantSchema, noOutput } from "#server/platform/text/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { countMembers, membersOf } from "../plan/audience.ts";
import { campaignAudit, newCampaignAudit } from "../plan/audit.ts";
import { byId, campaignIdSchema, completePlan, type Plan, planSchema, steeringFields } from "../plan/plan.ts";
import { campaignSchema, type CampaignView, presentCampaign } from "./present.ts";
import { campaignRevision } from "../plan/reviews.ts";
import {
  type Campaign,
  changeCampaign,
  findCampaigns,
  lockCampaign,
  readCampaign,
  readCursors,
} from "../plan/store.ts";
import { randomInt } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { parseInput } from "#server/platform/base/validation.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { publishedVersions } from "../plan/content.ts";
import { wake } from "../run/launch.ts";
import { remaining, spreadRateFor } from "../plan/cohorts.ts";
import { campaignLane } from "../plan/vocabulary.ts";
import { isChoice, nounOf } from "../plan/wording.ts";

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

export const nameSchema = z.string().trim().min(1, "Give it a name.").max(200);

/** In a request, `null` means "none" or "the default". `sendAt` is short for a schedule of type `at`. */
const changeFields = {
  ...(Object.fromEntries(Object.entries(planSchema.shape).map(([name, field]) => [name, given(field)])) as {
    [Name in keyof typeof planSchema.shape]: z.ZodOptional<z.ZodNullable<(typeof planSchema.shape)[Name]>>;
  }),
  sendAt: instantSchema.nullish(),
};
type Change = Partial<z.output<z.ZodObject<typeof changeFields>>>;

/** Without its default, so that a change leaves what it does not name alone. */
function given(field: z.ZodType): z.ZodType {
  return (field instanceof z.ZodDefault ? (field.unwrap() as z.ZodType) : field).nullish();
}

export async function planWith(
  db: Queryable,
  stored: Partial<Plan>,
  { sendAt, ...change }: Change,
): Promise<Plan> {
  if (sendAt && change.schedule) throw invalidField("sendAt", "Give either this or a schedule.");
  if (sendAt !== undefined) change.schedule ??= sendAt && { type: "at", at: sendAt.toISOString() };
  const named = Object.entries(change).filter(([, value]) => value !== undefined);
  const merged = Object.entries({ ...stored, ...Object.fromEntries(named) }).filter(
    ([, value]) => value !== null,
  );
  const checked = parseInput(planSchema, Object.fromEntries(merged));
  const plan = completePlan(checked, (await readSettings(db)).timeZone);
  return JSON.parse(JSON.stringify(plan)) as Plan;
}

async function checkReferences(ctx: Ctx, db: Queryable, plan: Plan): Promise<void> {
  await publishedVersions(ctx, db, plan);
  await membersOf(ctx, db, { id: 0, seriesId: null, plan });
}

export async function insertCampaign(
  ctx: ActorCtx,
  db: Queryable,
  name: string,
  plan: Plan,
): Promise<number> {
  const now = ctx.clock.now();
  const { id } = await db.one<{ id: number }>(sql`
    insert into belfry.campaigns (name, state, plan, seed, created_by, created_at, updated_at)
    values (${name}, 'draft', ${JSON.stringify(plan)}, ${randomInt(2 ** 30)}, ${ctx.actor.name}, ${now}, ${now})
    returning id`);
  return id;
}

async function insertDraft(ctx: ActorCtx, name: string, plan: Plan): Promise<CampaignView> {
  return presentCampaign(ctx, await insertCampaign(ctx, ctx.db, name, plan));
}

export const createCampaign = operation({
  permission: "campaigns:write",
  input: z.strictObject({
    name: nameSchema,
    ...changeFields,
    template: planSchema.shape.template,
    audience: planSchema.shape.audience,
  }),
  output: campaignSchema,
  audit: newCampaignAudit,
  async run(ctx, { name, ...change }) {
    const plan = await planWith(ctx.db, {}, change);
    await checkReferences(ctx, ctx.db, plan);
    return insertDraft(ctx, name, plan);
  },
});

function checkOnlySteering(campaign: Campaign, plan: Plan): void {
  const fields = Object.keys(planSchema.shape) as (keyof Plan)[];
  const changed = fields.filter((field) => !isDeepStrictEqual(plan[field], campaign.plan[field]));
  const fixed = changed.find((field) => campaign.endedAt || !(field in steeringFields));
  if (!fixed) return;
  const advice = campaign.startedAt || campaign.endedAt ? "Duplicate it instead." : "Unschedule it first.";
  const what = isChoice(fixed) ? nounOf(fixed) : fixed in steeringFields ? nounOf("speed") : fixed;
  throw conflict(`This campaign is ${campaign.state}, so its ${what} cannot change. ${advice}`);
}

async function savePlan(ctx: Ctx, tx: Queryable, campaign: Campaign, plan: Plan): Promise<void> {
  const { id, cohorts } = campaign;
  await changeCampaign(tx, id, sql`plan = ${JSON.stringify(plan)}, updated_at = ${ctx.clock.now()}`);
  if (!cohorts) return;
  if (plan.spreadHours !== campaign.plan.spreadHours) {
    const left = (await readCursors(tx, [id])).map((cursor) => remaining(cohorts, cursor.positions));
    await changeCampaign(tx, id, sql`spread_rate = ${spreadRateFor(plan, Math.max(...left))}`);
  }
  if (campaign.state === "sending") await wake(ctx, tx, id);
}

/** Each field given replaces the stored one whole. Past the draft, only the name and the pace can change. */
export const updateCampaign = operation({
  permission: "campaigns:write",
  input: byId.extend({ name: nameSchema.optional(), ...changeFields }),
  output: campaignSchema,
  audit: campaignAudit("changed"),
  revision: campaignRevision,
  async run(ctx, { id, name, ...change }) {
    await ctx.db.transaction(async (tx) => {
      const campaign = await lockCampaign(tx, id);
      const plan = await planWith(tx, campaign.plan, change);
      if (campaign.state === "draft") await checkReferences(ctx, tx, plan);
      else {
        requireLane(ctx.actor, campaignLane);
        checkOnlySteering(campaign, plan);
      }
      if (name) await changeCampaign(tx, id, sql`name = ${name}`);
      await savePlan(ctx, tx, campaign, plan);
    });
    return presentCampaign(ctx, id);
  },
});

/** A copy must not inherit a date: it has passed, or belongs to the original. */
function undated(plan: Plan): Plan {
  return plan.schedule.type === "recurring" ? plan : { ...plan, schedule: { type: "now" } };
}

const withSuffix = (name: string, suffix: string): string =>
  `${Array.from(name).slice(0, 90).join("")} (${suffix})`;

export const duplicateCampaign = operation({
  permission: "campaigns:write",
  input: byId.extend({ name: nameSchema.optional() }),
  output: campaignSchema,
  audit: newCampaignAudit,
  async run(ctx, { id, name }) {
    const original = await readCampaign(ctx.db, id);
    return insertDraft(ctx, name ?? withSuffix(original.name, "copy"), undated(original.plan));
  },
});

/** Makes a draft for those who got the email and have not opened it by the time that draft starts. */
export const followUpCampaign = operation({
  permission: "campaigns:write",
  input: byId.extend({ name: nameSchema.optional() }),
  output: campaignSchema,
  audit: newCampaignAudit,
  async run(ctx, { id, name }) {
    const { plan, content, decision, ...original } = await readCampaign(ctx.db, id);
    if (!content?.tracked.opens)
      throw conflict("This campaign has counted no opens, so nobody is known not to have opened it.");
    const followUp: Plan = {
      ...plan,
      didNotOpen: id,
      template: content.variants[decision?.winner ?? 0]?.template ?? plan.template,
      channels: ["email"],
      schedule: { type: "now" },
      abTest: undefined,
      holdOutPercent: undefined,
    };
    await membersOf(ctx, ctx.db, { id: 0, seriesId: null, plan: followUp });
    return insertDraft(ctx, name ?? withSuffix(original.name, "did not open"), followUp);
  },
});

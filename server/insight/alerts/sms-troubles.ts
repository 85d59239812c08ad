import type { Trouble } from "./vocabulary.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { readSmsUsage, type SmsUsage } from "#server/providers/sms-budget/budget.ts";

/** Past what campaigns may use, and before any other message has to wait. */
const warningShare = 0.7;
const recentMs = 15 * 60_000;

function budgetTrouble({ dailyBudget, usedToday, stoppedLanes }: SmsUsage): Trouble | undefined {
  const used = `${usedToday.toLocaleString("en")} of today's ${dailyBudget.toLocaleString("en")} SMS segments are used.`;
  const advice = "Raise the budget or, if this is a flood, allow fewer countries.";
  if (stoppedLanes.includes("critical")) {
    const message = `${used} No text message, not even a code, is sent until midnight UTC. ${advice}`;
    return { key: "sms_budget_spent", kind: "sms_budget_spent", message };
  }
  if (stoppedLanes.includes("standard")) {
    const message = `${used} The rest is kept for codes, so other text messages wait until midnight UTC. ${advice}`;
    return { key: "sms_budget_reserved", kind: "sms_budget_low", message };
  }
  if (usedToday >= dailyBudget * warningShare)
    return { key: "sms_budget_low", kind: "sms_budget_low", message: `${used} ${advice}` };
  if (!stoppedLanes.includes("promotional")) return undefined;
  const message = `${used} Campaigns may use half of the budget, so their text messages wait until midnight UTC, or until it is raised.`;
  return { key: "sms_budget_campaigns", kind: "sms_budget_low", message };
}

/** A campaign's are left out: its rehearsal and its report show them. */
async function countryTrouble(ctx: Ctx): Promise<Trouble | undefined> {
  const since = new Date(ctx.clock.now().getTime() - recentMs);
  const { count } = await ctx.db.one<{ count: number }>(sql`
    select coalesce(sum(count), 0) as count from belfry.delivery_counts
    where bucket >= belfry.count_bucket(${since}) and reason = 'sms_country' and campaign_id is null`);
  if (count === 0) return undefined;
  const which = count === 1 ? "A text message was" : `${count.toLocaleString("en")} text messages were`;
  const message = `${which} not sent lately, because the number's country is not allowed.`;
  return { key: "sms_country", kind: "sms_country", message };
}

export async function smsTroubles(ctx: Ctx, { sms }: Settings): Promise<Trouble[]> {
  const budget = budgetTrouble(await readSmsUsage(ctx, sms.dailyBudget));
  return [budget, sms.countries && (await countryTrouble(ctx))].filter((trouble) => trouble !== undefined);
}

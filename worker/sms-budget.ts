import type { Queryable } from "#server/platform/db/sql.ts";
import type { Outcome } from "#server/channels/adapter/adapter.ts";
import { budgetRenewsAt, refundSegments, spendSegments } from "#server/providers/sms-budget/budget.ts";
import { waitsForBudget } from "#server/providers/sms-budget/shares.ts";
import type { Answer, Request } from "./batch.ts";
import type { Plan } from "./plan.ts";
import type { Ready } from "./render.ts";
import { segmentsOf } from "./requests.ts";
import type { Scene } from "./scene.ts";

const mayBeCharged = new Set<Outcome["kind"] | undefined>(["accepted", "in_doubt"]);

/** The sandbox costs nothing, and a repeat under the same key was counted the first time. */
function costsMoney({ provider, repeat }: Request): boolean {
  return provider.channel === "sms" && provider.type !== "sandbox" && !repeat;
}

/** Keeps the requests that fit today's budget, and adds the others to what `plan` sets aside. */
export async function withinSmsBudget(
  { ctx, stream: { lane }, settings, now }: Scene,
  plan: Plan,
  requests: Request<Ready>[],
): Promise<Request<Ready>[]> {
  const paid = requests.filter(costsMoney);
  if (paid.length === 0) return requests;
  const costs = paid.map((request) => segmentsOf(request.members));
  const fitting = await spendSegments(ctx, { lane, dailyBudget: settings.sms.dailyBudget, now }, costs);
  const until = budgetRenewsAt(now);
  const refused = new Set(paid.slice(fitting));
  for (const subject of [...refused].flatMap((request) => request.members)) {
    const { campaignId, expiresAt } = subject.delivery;
    if (waitsForBudget(lane, campaignId !== null, expiresAt, until))
      plan.deferred.push({ subject, reason: "sms_budget", until });
    else plan.ended.push({ subject, transition: "suppress", reason: "sms_budget" });
  }
  return requests.filter((request) => !refused.has(request));
}

/** Without this, the retries of an outage would use the budget up. */
export async function refundUnsentSms(db: Queryable, answers: Answer[]): Promise<void> {
  const unsent = answers.flatMap(({ request, outcomes }) =>
    costsMoney(request)
      ? request.members.filter((_, index) => !mayBeCharged.has(outcomes?.[index]?.kind))
      : [],
  );
  if (answers[0] && unsent.length > 0) await refundSegments(db, segmentsOf(unsent), answers[0].startedAt);
}

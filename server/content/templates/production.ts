import { dayMs } from "#server/platform/time/durations.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { type Channel, channels } from "#server/channels/registry.ts";
import type { Built } from "../definition/version.ts";
import { someoneMayLack } from "../liquid/person.ts";
import { pathText, type Use } from "../liquid/uses.ts";
import { usesOfChannel } from "../build/message.ts";
import { isDeveloper } from "./store.ts";
import { channelsOf } from "../definition/fields.ts";

const latelyDays = 30;

interface Release {
  built: Built;
  category: string;
}

/** Each variable without which a message fails, and whether it always does. */
function neededBy({ sources }: Built): Map<string, Use["needed"]> {
  const needed = new Map<string, Use["needed"]>();
  for (const channel of channels) {
    for (const use of usesOfChannel(sources, channel)) {
      const name = pathText(use.path);
      const fromCaller = use.path[0] === "data" || someoneMayLack(use.path, channel);
      if (fromCaller && use.needed !== "never" && needed.get(name) !== "always") needed.set(name, use.needed);
    }
  }
  return needed;
}

export function newNeeds(before: Built, after: Built): string[] {
  const neededBefore = neededBy(before);
  return [...neededBy(after)]
    .filter(([name, needed]) => neededBefore.get(name) !== "always" && neededBefore.get(name) !== needed)
    .map(([name]) => `It needs ${name}, which the application may not send.`);
}

/** What could make the application's present calls fail, or do something it does not expect. */
export function riskyChanges(before: Release, after: Release): string[] {
  const had = channelsOf({ content: before.built.sources });
  const has = channelsOf({ content: after.built.sources });
  const [wasSecret, isSecret] = [before.built.secretVariables, after.built.secretVariables];
  const reveals =
    isSecret !== "all" && (wasSecret === "all" || wasSecret.some((name) => !isSecret.includes(name)));
  return [
    ...newNeeds(before.built, after.built),
    ...has.filter((channel) => !had.includes(channel)).map((channel) => `It also goes out by ${channel}.`),
    ...had
      .filter((channel) => !has.includes(channel))
      .map((channel) => `It no longer goes out by ${channel}.`),
    ...(before.category === after.category ? [] : [`Its category becomes ${after.category}.`]),
    ...(reveals ? ["Values that were secret no longer are."] : []),
  ];
}

function waitOf({ digest, escalation }: Built, channel: Channel): number {
  return (
    (digest?.windowSeconds ?? 0) + (escalation?.find((step) => step.channel === channel)?.afterSeconds ?? 0)
  );
}

/** Another lane has other caps, which may drop a receipt, and a shorter life may end before it is sent. */
export function changesOfUrgency(before: Built, after: Built): string[] {
  const [lasted = Infinity, lasts = Infinity] = [before.expiresAfterSeconds, after.expiresAfterSeconds];
  return [
    ...(before.lane === after.lane ? [] : [`Its lane becomes ${after.lane}.`]),
    ...(lasts < lasted ? ["Its messages expire sooner."] : []),
    ...(channels.some((channel) => waitOf(after, channel) > waitOf(before, channel))
      ? ["Its messages wait longer."]
      : []),
  ];
}

/**
 * Campaigns and test sends do not count: no application depends on those. The ledger has no index by template,
 * so this asks whether the counters hold more deliveries than the tests made, or a send still waits for its own.
 */
export async function isLatelySent(ctx: ActorCtx, db: Queryable, templateId: number): Promise<boolean> {
  const since = sql`belfry.count_bucket(${new Date(ctx.clock.now().getTime() - latelyDays * dayMs)})`;
  const { sent } = await db.one<{ sent: boolean }>(sql`
    select (
      select coalesce(sum(count), 0) from belfry.delivery_counts
      where bucket >= ${since} and template_id = ${templateId} and campaign_id is null
    ) > (
      select count(*) from belfry.template_versions test, lateral (
        select from belfry.notifications n join belfry.deliveries d on d.notification_id = n.id
        where n.id >= belfry.first_id_at(test.created_at)
          and n.id < belfry.first_id_at(test.created_at + interval '1 minute')
          and n.template_version_id = test.id
        offset 0
      ) its
      where test.template_id = ${templateId} and test.number is null and test.created_at >= ${since}
    ) or exists (
      select from belfry.backlog b, lateral (
        select from belfry.notifications
        where id = any(b.notification_ids) and template_id = ${templateId} and template_version_id is null
        offset 0
      ) its
      where b.step = 'fan-out'
    ) as sent`);
  return sent;
}

export async function requireConfirmation(
  ctx: ActorCtx,
  db: Queryable,
  { templateId, risks, confirm }: { templateId: number; risks: string[]; confirm: boolean | undefined },
): Promise<void> {
  if (risks.length === 0 || (confirm && isDeveloper(ctx)) || !(await isLatelySent(ctx, db, templateId)))
    return;
  const next = isDeveloper(ctx)
    ? "If the application is ready for that, do it again with `confirm: true`."
    : "Ask a developer to confirm it.";
  throw new BelfryError(
    "confirmation_required",
    `The application has sent this template in the last ${latelyDays} days. ${risks.slice(0, 5).join(" ")} ${next}`,
    risks.map((message) => ({ field: "confirm", message })),
  );
}

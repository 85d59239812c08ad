import { signalBits } from "#server/providers/accounts/signals.ts";
import { listsOfCampaign } from "#server/ledger/rules/leavers.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { consentBehind } from "#server/audience/consent/history.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import type { Category } from "#server/channels/messages/category.ts";
import { findObstacle } from "./obstacle.ts";
import { readResends, type ReplayFacts, replayRefusal } from "./resends.ts";
import { describeDelivery } from "./sentences.ts";
import type { DeliveryRow } from "#server/ledger/deliveries/views.ts";
import { type Account, type TimeWords, timeWords } from "#server/ledger/deliveries/words.ts";

/** In the workspace's zone. */
export async function readTimeWords(ctx: Ctx): Promise<TimeWords> {
  return timeWords((await readSettings(ctx.db)).timeZone, ctx.clock.now());
}

interface Background extends ReplayFacts {
  category: Category;
  reportedAt: Date | null;
  openedAt: Date | null;
  platform: string | null;
  diverted: boolean;
  signals: number;
}

async function readBackground(db: Queryable, row: DeliveryRow): Promise<Background> {
  return db.one<Background>(sql`
    select json_build_object('key', c.key, 'name', c.name, 'kind', c.kind, 'optIn', c.opt_in) as category, (
      select max(at) from belfry.delivery_events
      where notification_id = ${row.notificationId} and delivery_id = ${row.id}
        and type in ('bounced', 'stopped', 'failed')
    ) as reported_at, (
      select at from belfry.engagements
      where notification_id = ${row.notificationId} and kind = 'opened' and link = '' and delivery_id = ${row.id}
    ) as opened_at, (
      select platform from belfry.deliveries d join belfry.devices on devices.id = d.device_id
      where d.notification_id = ${row.notificationId} and d.id = ${row.id}
    ) as platform, exists (
      select from belfry.delivery_events
      where notification_id = ${row.notificationId} and delivery_id = ${row.id} and type = 'diverted' and detail is null
    ) as diverted,
    (select signals from belfry.deliveries where notification_id = ${row.notificationId} and id = ${row.id}),
    n.state = 'cancelled' as cancelled, n.expires_at,
    n.has_secrets and not exists (select from belfry.notification_secrets where notification_id = n.id) as secrets_gone
    from belfry.notifications n
    join belfry.templates t on t.id = n.template_id
    join belfry.template_versions v
      on v.id = coalesce(${row.templateVersionId}, n.template_version_id, t.published_version_id)
    join belfry.categories c on c.key = v.category_key
    where n.id = ${row.notificationId}`);
}

/** A protocol's name means nothing to a customer. */
const plainNames: Record<string, string> = { smtp: "our mail server", http: "the provider" };

/** What became of a delivery, fit to paste to its recipient, and what to do next. */
export async function explain(ctx: Ctx, row: DeliveryRow, at: TimeWords): Promise<Account> {
  const { recipientId, channel, state, reason, providerType, sentAt } = row;
  const background = await readBackground(ctx.db, row);
  const { category, reportedAt, openedAt, platform, diverted, signals, secretsGone } = background;
  const lists = reason === "left_list" && row.campaignId ? await listsOfCampaign(ctx.db, row.campaignId) : [];
  const refusal = state === "suppressed" &&
    reason && { recipientId, channel, category, reason, lists, at: row.claimedAt ?? row.createdAt };
  const adapter = providerType === null ? undefined : adapterFor(providerType);
  const now = ctx.clock.now();
  return describeDelivery({
    row,
    at,
    channel,
    diverted,
    secretsGone,
    replayRefused: replayRefusal(background, now) !== undefined,
    resentAt: (await readResends(ctx.db, [row]))(row).at(-1)?.at,
    now,
    past: true,
    detail: row.detail,
    category: category.name,
    provider: plainNames[providerType ?? ""] ?? adapter?.name ?? "the provider",
    reportsDelivery: (signals & signalBits.delivered) !== 0,
    // A provider's clock may be behind ours.
    reportedAt: reportedAt && sentAt ? new Date(Math.max(+reportedAt, +sentAt)) : undefined,
    openedAt: openedAt ?? undefined,
    change: refusal ? await consentBehind(ctx.db, refusal) : undefined,
    obstacle:
      state === "queued"
        ? await findObstacle(ctx, row, { category: category.key, platform, address: row.currentAddress })
        : undefined,
  });
}

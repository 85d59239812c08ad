import { formatDeliveryId } from "#server/channels/messages/ids.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import { type Channel, channelDefinitions } from "#server/channels/registry.ts";
import { withRenderingAside } from "#server/content/rendering/aside.ts";
import { loadVersion } from "#server/content/rendering/compiled.ts";
import type { RecipientValues } from "#server/content/definition/version.ts";
import type { Category } from "#server/channels/messages/category.ts";
import type { IntentOptions } from "#server/ledger/deliveries/intents.ts";
import { digestOfSend, redirectionOfSend } from "#server/ledger/deliveries/option-fields.ts";
import { compose } from "#server/ledger/rules/compose.ts";

const shown = 10;
/** Enough deliveries for `shown` sends, each on every channel and to a few devices. */
const searched = 80;

export interface RecentMessage {
  /** Undefined where it could hold a secret, and for a text message, which has only a body. */
  title: string | undefined;
  category: Category;
  channels: Channel[];
  sentAt: Date;
}

interface Row {
  notificationId: number;
  id: number;
  channel: Channel;
  templateVersionId: number;
  locale: string;
  variables: RecipientValues | null;
  data: Record<string, unknown>;
  digest: IntentOptions["digest"] | null;
  hasSecrets: boolean;
  claimedAt: Date | null;
  sentAt: Date;
}

async function describe(
  ctx: Ctx,
  recipientId: number,
  rows: [Row, ...Row[]],
  categories: Category[],
): Promise<RecentMessage[]> {
  const row = rows.find(({ channel }) => channelDefinitions[channel].titleField) ?? rows[0];
  const { titleField } = channelDefinitions[row.channel];
  const version = await loadVersion(ctx, ctx.db, row.templateVersionId);
  const category = categories.find(({ key }) => key === version.categoryKey);
  if (!category) return [];
  const message = {
    category,
    channels: [...new Set(rows.map(({ channel }) => channel))],
    sentAt: row.sentAt,
  };
  if (!titleField || row.hasSecrets || category.kind === "required")
    return [{ ...message, title: undefined }];

  const draft = {
    deliveryId: formatDeliveryId(row),
    recipientId,
    channel: row.channel,
    locale: row.locale,
    variables: row.variables ?? {},
    version,
    category,
    intent: { data: row.data, options: { digest: row.digest ?? undefined }, hasSecrets: false },
    now: (row.claimedAt ?? row.sentAt).getTime(),
  };
  // The page is worth showing without a title that cannot be had just now.
  const rendering = await withRenderingAside((render) => compose(ctx, draft, { render })).catch(
    () => undefined,
  );
  if (!rendering || "error" in rendering) return [{ ...message, title: undefined }];
  return [{ ...message, title: rendering.content[titleField] }];
}

/** What a person was last sent, newest first. A send that was redirected to another address is not theirs. */
export async function readRecentMessages(
  ctx: Ctx,
  recipientId: number,
  categories: Category[],
): Promise<RecentMessage[]> {
  const rows = await ctx.db.query<Row>(sql`
    select d.*, n.data, n.has_secrets, ${digestOfSend} as digest
    from (
      select notification_id, id, channel, template_version_id, locale, variables, claimed_at,
        coalesce(sent_at, created_at) as sent_at
      from belfry.deliveries where recipient_id = ${recipientId} and state in ('sent', 'delivered')
      order by notification_id desc limit ${searched}
    ) d, lateral (select * from belfry.notifications where id = d.notification_id limit 1) n
    where ${redirectionOfSend} is null and d.template_version_id is not null
    order by d.sent_at desc, d.notification_id desc, d.channel`);
  const sends = groupBy(rows, (row) => row.notificationId);
  const messages: RecentMessage[] = [];
  for (const send of [...sends.values()].slice(0, shown))
    messages.push(...(await describe(ctx, recipientId, send, categories)));
  return messages;
}

import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { hourMs } from "#server/platform/time/durations.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { Adapter, Message } from "../../adapter/adapter.ts";
import { storingConnection } from "../../adapter/own-storage.ts";
import { keepInSandbox } from "../../adapter/sandbox-messages.ts";
import { takeNumbers } from "../inboxes.ts";
import { maxItems, trimInboxes } from "../prune.ts";
import type { Notice } from "../../messages/channel.ts";

/** However late its delivery may expire, an item with secret variables is kept no longer than this. */
const secretsKeptMs = 72 * hourMs;

function addItems(ctx: Ctx, messages: Message<Notice>[]): Promise<void> {
  const now = ctx.clock.now();
  const recipientIds = messages.map((message) => message.recipientId);
  const expiryOf = ({ secret, expiresAt }: Message): Date | null =>
    secret ? new Date(Math.min(expiresAt.getTime(), now.getTime() + secretsKeptMs)) : null;
  return ctx.db.transaction(async (tx) => {
    const positions = await takeNumbers(tx, "revision", recipientIds);
    await tx.query(sql`
      insert into belfry.inbox_items
        (recipient_id, position, delivery_id, content, sealed_content, expires_at, revision, created_at)
      select m.*, m.position, ${now}
      from unnest(
        ${recipientIds}::bigint[],
        ${positions}::bigint[],
        ${messages.map((message) => message.deliveryId)}::text[],
        ${messages.map(({ secret, content }) => (secret ? null : JSON.stringify(content)))}::json[],
        ${messages.map(({ secret, content }) => (secret ? ctx.secrets.seal(content) : null))}::bytea[],
        ${messages.map(expiryOf)}::timestamptz[]
      ) m (recipient_id, position)
      where m.position is not null
      on conflict (delivery_id) do nothing`);
    // An inbox has no more items than it has had revisions, so most need no look.
    const crowded = recipientIds.filter((_, index) => (positions[index] ?? 0) > maxItems);
    await trimInboxes(tx, crowded);
  });
}

/** Whoever tries Belfry out looks for every message in the sandbox, and may have no inbox to open yet. */
async function copyToSandbox(ctx: Ctx, messages: Message<Notice>[]): Promise<void> {
  const inUse = await ctx.db.query(sql`
    select from belfry.installation where allow_to is not null
      or exists (select from belfry.providers where type = 'sandbox' and removed_at is null)`);
  if (inUse.length > 0) await keepInSandbox(ctx, "inApp", messages);
}

/** In-app needs no outside provider: every installation has this one, and nobody configures it. */
export const adapter: Adapter<unknown, Notice> = {
  name: "Inbox",
  summary: "Belfry's own in-app inbox.",
  configSchema: z.object({}),
  batchSize: 500,
  reports: () => ["opened", "clicked"],
  connect: (_config, { ctx }) =>
    storingConnection<Notice>(ctx, (messages) =>
      Promise.all([addItems(ctx, messages), copyToSandbox(ctx, messages)]),
    ),
};

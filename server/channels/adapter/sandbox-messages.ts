import { sql } from "#server/platform/db/sql.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs, minuteMs } from "#server/platform/time/durations.ts";
import type { Message } from "./adapter.ts";

export const maxSandboxMessages = 10_000;
const keptMs = 7 * dayMs;
const secretsKeptMs = 15 * minuteMs;

/** The encrypted part of a stored message. */
export type SealedMessage = Pick<Message, "content" | "envelope" | "traceId" | "receiptUrl">;

export async function keepInSandbox(ctx: Ctx, channel: string, messages: Message[]): Promise<void> {
  const now = ctx.clock.now();
  const sealed = messages.map(({ content, envelope, traceId, receiptUrl }) =>
    ctx.secrets.seal({ content, envelope, traceId, receiptUrl } satisfies SealedMessage),
  );
  await ctx.db.query(sql`
    with kept as (
      insert into belfry.sandbox_messages
        (delivery_id, recipient_id, channel, address, secret, sealed, created_at, expires_at)
      select m.delivery_id, r.id, ${channel}::belfry.channel, m.address, m.secret, m.sealed, ${now},
        case when m.secret then ${new Date(now.getTime() + secretsKeptMs)}::timestamptz
          else ${new Date(now.getTime() + keptMs)}::timestamptz end
      from unnest(
        ${messages.map((message) => message.deliveryId)}::text[],
        ${messages.map((message) => message.recipientId)}::bigint[],
        ${messages.map((message) => message.to)}::text[],
        ${messages.map((message) => message.secret === true)}::boolean[],
        ${sealed}::bytea[]
      ) with ordinality m (delivery_id, recipient_id, address, secret, sealed, position)
      left join belfry.recipients r on r.id = m.recipient_id
      order by m.position
      on conflict (delivery_id) do nothing
      returning id
    )
    delete from belfry.sandbox_messages where id in (
      select id from belfry.sandbox_messages where id <= (select max(id) from kept) - ${maxSandboxMessages}
      for update skip locked
    )`);
}

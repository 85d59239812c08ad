import { copyAddresses, erasedCopy, findAllCopiedTo } from "#server/ledger/deliveries/copies.ts";
import { formatDeliveryId } from "#server/channels/messages/ids.ts";
import type { IntentOptions } from "#server/ledger/deliveries/intents.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import type { Envelope } from "#server/channels/adapter/adapter.ts";
import type { SealedMessage } from "#server/channels/adapter/sandbox-messages.ts";

function replaceCopies(envelope: Envelope | undefined, erased: Set<string>): void {
  for (const list of ["cc", "bcc"] as const) {
    if (!envelope?.[list]) continue;
    envelope[list] = envelope[list].map((address) => (erased.has(address) ? erasedCopy : address));
  }
}

/** Timelines and providers' answers quote the address of a copy that failed or was diverted. */
async function eraseQuotes(tx: Queryable, notificationId: number, address: string): Promise<void> {
  const pattern = String.raw`(?<![\w.+-])${address.replaceAll(/[^\p{L}\p{N}]/gu, "\\$&")}(?![\w-]|\.\w)`;
  const without = (text: Sql): Sql => sql`regexp_replace(${text}, ${pattern}, ${erasedCopy}, 'gi')`;
  await tx.query(sql`
    with events as (
      update belfry.delivery_events
      set detail = ${without(sql`detail::text`)}::json, event_key = case when event_key !~* ${pattern} then event_key end
      where notification_id = ${notificationId} and (detail::text ~* ${pattern} or event_key ~* ${pattern})
    )
    update belfry.deliveries set detail = ${without(sql`detail`)}
    where notification_id = ${notificationId} and detail ~* ${pattern}`);
}

async function eraseFromSandbox(
  ctx: Ctx,
  tx: Queryable,
  notificationId: number,
  erased: Set<string>,
): Promise<void> {
  const deliveries = await tx.query<{ id: number; recipientId: number }>(
    sql`select id, recipient_id from belfry.deliveries where notification_id = ${notificationId} and channel = 'email'`,
  );
  for (const { id, recipientId } of deliveries) {
    // A copy that was diverted has a row of its own, whose id ends in its delivery's.
    const deliveryId = formatDeliveryId({ notificationId, id });
    const kept = await tx.query<{ id: number; address: string; sealed: Buffer }>(sql`
      select id, address, sealed from belfry.sandbox_messages
      where recipient_id = ${recipientId} and right(delivery_id, ${deliveryId.length}) = ${deliveryId}`);
    for (const row of kept) {
      const message = ctx.secrets.open(row.sealed) as SealedMessage;
      replaceCopies(message.envelope, erased);
      await tx.query(
        erased.has(row.address)
          ? sql`delete from belfry.sandbox_messages where id = ${row.id}`
          : sql`update belfry.sandbox_messages set sealed = ${ctx.secrets.seal(message)} where id = ${row.id}`,
      );
    }
  }
}

/** Takes these addresses out of the cc and bcc of other people's email, sent yet or not. */
export async function eraseCopies(ctx: Ctx, tx: Queryable, addresses: string[]): Promise<void> {
  const erased = new Set(addresses);
  // One at a time, since each may hold megabytes of attachments.
  for (const id of await findAllCopiedTo(tx, addresses)) {
    const [send] = await tx.query<{ options: IntentOptions }>(
      sql`select options from belfry.notifications where id = ${id} for no key update`,
    );
    if (!send) continue;
    const named = new Set(copyAddresses(send.options.email).filter((address) => erased.has(address)));
    replaceCopies(send.options.email, erased);
    await tx.query(
      sql`update belfry.notifications set options = ${JSON.stringify(send.options)} where id = ${id}`,
    );
    for (const address of named) await eraseQuotes(tx, id, address);
    await eraseFromSandbox(ctx, tx, id, erased);
  }
}

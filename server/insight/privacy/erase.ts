import { breakReservations } from "#server/ledger/backlog/reservations.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql, type Sql } from "#server/platform/db/sql.ts";
import type { Preferences } from "#server/audience/consent/consent.ts";
import { eraseAddresses, type FormerAddress } from "./erase-addresses.ts";
import { eraseMessages, eraseRedirectedSends, eraseSends } from "./erase-messages.ts";
import { findGuestTwins, formerAddresses, isSendTo, namesNobodyElse } from "./holdings.ts";
import { asSteps, erasing, together } from "./statements.ts";
import { contactChannels } from "#server/channels/registry.ts";
import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { revisionOf } from "#server/workspace/access/revision.ts";
import { noOutput } from "#server/platform/text/schemas.ts";
import { findPerson } from "#server/audience/people/audit.ts";
import { recipientIdSchema, requireRecipientId } from "#server/audience/people/identity.ts";
import { copyAddresses, erasedCopy, findAllCopiedTo } from "#server/ledger/deliveries/copies.ts";
import { formatDeliveryId } from "#server/channels/messages/ids.ts";
import type { IntentOptions } from "#server/ledger/deliveries/intents.ts";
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
async function eraseCopies(ctx: Ctx, tx: Queryable, addresses: string[]): Promise<void> {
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

interface Erased {
  id: number;
  externalId: string | null;
  addresses: string[];
  /** Those that were their own. */
  formerAddresses: string[];
  /** With those that their sends were redirected to. */
  otherAddresses: string[];
  preferences: Preferences | null;
  leftListIds: number[];
}

function lockPeople(tx: Queryable, ids: number[]): Promise<Erased[]> {
  return tx.query<Erased>(sql`
    select id, external_id, preferences, array_remove(array[email, phone], null) as addresses,
      ${formerAddresses} as former_addresses,
      array(
        select address from belfry.other_addresses where recipient_id = r.id
        union select address from belfry.deliveries where recipient_id = r.id and channel = any(${contactChannels})
        union select unnest(array[email, phone]) from belfry.consent_history where recipient_id = r.id
        union select key from belfry.consent_history where recipient_id = r.id and setting = 'address'
        except select unnest(array[r.email, r.phone, null])
      ) as other_addresses,
      array(
        select list_id from belfry.list_members
        where list_id = any(array(select id from belfry.lists)) and recipient_id = r.id and state = 'unsubscribed'
      ) as left_list_ids
    from belfry.recipients r where id = any(${ids}) order by id for update of r`);
}

function addressesOf({ id, addresses, otherAddresses, preferences, leftListIds }: Erased): FormerAddress[] {
  return [
    ...addresses.map((address) => ({ address, formerId: id, preferences, leftListIds })),
    ...otherAddresses.map((address) => ({ address, formerId: id })),
  ];
}

/** Requests that named them and never became a message: the outbox's mistakes, and what tables declare. */
async function eraseMentions(tx: Queryable, people: Erased[]): Promise<void> {
  const names = people.flatMap((person) =>
    [person.externalId ?? [], `~${person.id}`, person.addresses, person.formerAddresses].flat(),
  );
  const known = { names, ids: people.map(({ id }) => id) };
  await eraseSends(
    tx,
    sql`error is not null and ${namesNobodyElse(known, sql`options #>> '{asked,recipient}'`)}`,
  );
  await tx.query(together(erasing("byName", known)));
}

/** Removes people from everywhere, as part of `tx`. Totals stay, and what they refused still holds for their addresses. */
export async function erasePeople(ctx: Ctx, tx: Queryable, chosen: number[]): Promise<void> {
  const people = await lockPeople(tx, [...chosen, ...(await findGuestTwins(tx, chosen))]);
  if (people.length === 0) return;
  const ids = people.map(({ id }) => id);
  const now = ctx.clock.now();
  // A claim that has read them must not go on to write their deliveries.
  await breakReservations(tx, sql`campaign_id is not null and recipient_ids && ${ids}::bigint[]`);
  await eraseMentions(tx, people);
  await eraseMessages(tx, ids, isSendTo(ctx, ids));
  await tx.query(sql`
    with deleted as (
      select id, email, phone, preferences from belfry.recipients where id = any(${ids})
    ), noted as (
      insert into belfry.recent_erasures select id, ${now} from deleted
    ), ${asSteps(erasing("withRecipient", ids))}
    insert into belfry.marketing_opt_outs (address, created_at)
    select address, ${now} from deleted, unnest(array[email, phone]) as address
    where preferences -> 'allMarketing' = 'false' and address is not null order by address
    on conflict do nothing`);
  const unheld = new Set(await eraseAddresses(ctx, tx, people.flatMap(addressesOf)));
  const theirsAlone = people
    .flatMap((person) => [...person.addresses, ...person.formerAddresses])
    .filter((address) => unheld.has(address));
  await eraseRedirectedSends(ctx, tx, theirsAlone);
  await eraseCopies(ctx, tx, theirsAlone);
}

export const deleteRecipient = operation({
  permission: "recipients:write",
  input: z.strictObject({ id: recipientIdSchema }),
  output: noOutput,
  audit: { action: "recipient.deleted", subject: ({ id }) => id, person: findPerson },
  revision: revisionOf({
    what: "this recipient",
    // Only who they are: an application may change their attributes faster than anyone could confirm.
    lock: async (tx, { id }: { id: string }) =>
      tx.query<object>(sql`
        select email, phone, name from belfry.recipients where id = ${await requireRecipientId(tx, id)} for update`),
  }),
  run: (ctx, { id }) =>
    ctx.db.transaction(async (tx) => erasePeople(ctx, tx, [await requireRecipientId(tx, id)])),
});

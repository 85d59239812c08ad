import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import type { Preferences } from "#server/audience/consent/consent.ts";
import { blockOf } from "#server/audience/people/search-index.ts";
import { forgetRefusalsAbout } from "#server/workspace/requests/refusal-log.ts";
import { eraseAddresses, type FormerAddress } from "./erase-addresses.ts";
import { eraseCopies } from "./erase-copies.ts";
import { eraseFromImports } from "./erase-imports.ts";
import { eraseMessages, eraseRedirectedSends, eraseSends } from "./erase-messages.ts";
import { findGuestTwins, formerAddresses, isSendTo } from "./holdings.ts";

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
        union select address from belfry.deliveries where recipient_id = r.id and channel in ('email', 'sms')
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

/** Requests that named them and never became a message: rejected rows of imports, and the outbox's rows and mistakes. */
async function eraseMentions(tx: Queryable, people: Erased[]): Promise<void> {
  const names = people.flatMap((person) =>
    [person.externalId ?? [], `~${person.id}`, person.addresses, person.formerAddresses].flat(),
  );
  // Some applications use an address as an id.
  const isAnothersId = (name: Sql): Sql => sql`exists (
    select from belfry.recipients r where r.external_id = ${name} and r.id <> all(${people.map(({ id }) => id)}::bigint[]))`;
  const asked = sql`options #>> '{asked,recipient}'`;
  await eraseSends(
    tx,
    sql`error is not null and ${asked} = any(${names}::text[]) and not ${isAnothersId(asked)}`,
  );
  await tx.query(
    sql`delete from belfry.outbox where recipient = any(${names}::text[]) and not ${isAnothersId(sql`recipient`)}`,
  );
  await eraseFromImports(tx, names);
}

/** Removes people from everywhere, as part of `tx`. Totals stay, and what they refused still holds for their addresses. */
export async function erasePeople(ctx: Ctx, tx: Queryable, chosen: number[]): Promise<void> {
  const people = await lockPeople(tx, [...chosen, ...(await findGuestTwins(tx, chosen))]);
  if (people.length === 0) return;
  const ids = people.map(({ id }) => id);
  const now = ctx.clock.now();
  await forgetRefusalsAbout(tx, ids);
  await eraseMentions(tx, people);
  await eraseMessages(tx, ids, isSendTo(ctx, ids));
  // The rest of a search block is found without it, until a chore writes it again.
  await tx.query(sql`
    with deleted as (
      delete from belfry.recipients where id = any(${ids}) returning id, email, phone, preferences
    ), searched as (
      delete from belfry.search_blocks where block = any(array(select ${blockOf(sql`id`)} from deleted))
    ), crossed as (
      delete from belfry.crossed_opt_outs where recipient_id = any(${ids})
    ), noted as (
      insert into belfry.recent_erasures select id, ${now} from deleted
    )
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

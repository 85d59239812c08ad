import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Preferences } from "#server/audience/consent/consent.ts";
import { hashAddress } from "#server/audience/consent/erased-addresses.ts";
import { asSteps, erasing } from "./statements.ts";

/** An address of someone whose row is gone. The choices are given if it was still theirs. */
export interface FormerAddress {
  address: string;
  formerId: number;
  leftListIds?: number[];
  preferences?: Preferences | null;
}

function turnedOff(channels: object = {}): object {
  return Object.fromEntries(Object.entries(channels).filter(([, on]) => on === false));
}

/** A "yes" is not kept: whoever comes back has to give it again. */
function refusalsIn({ channels, categories }: Preferences): object | undefined {
  if (!channels && !categories) return undefined;
  return {
    channels: turnedOff(channels),
    categories: Object.fromEntries(
      Object.entries(categories ?? {}).map(([key, own]) => [key, turnedOff(own)]),
    ),
  };
}

/**
 * Leaves only a hash of each address, unless another recipient has it: what is held under it is then theirs too.
 * Returns the addresses that nobody has.
 */
export async function eraseAddresses(ctx: Ctx, tx: Queryable, addresses: FormerAddress[]): Promise<string[]> {
  const rows = addresses.map(({ preferences, ...rest }) => ({
    hash: hashAddress(ctx, rest.address),
    preferences: preferences && refusalsIn(preferences),
    ...rest,
  }));
  const unheld = await tx.query<{ address: string }>(sql`
    with given as (
      select *, coalesce(
        (select min(id) from (select id from belfry.recipients where email = address offset 0) holders),
        (select min(id) from (select id from belfry.recipients where phone = address offset 0) holders)) as holder
      from json_to_recordset(${JSON.stringify(rows)})
        as g(hash text, address text, "formerId" bigint, "leftListIds" int[], preferences jsonb)
    ), kept as (
      insert into belfry.erased_addresses as e
      select hash, "formerId", holder,
        holder is null and exists (select from belfry.marketing_opt_outs o where o.address = given.address offset 0),
        array(select reason::text from belfry.suppressions s where s.address = given.address and holder is null),
        coalesce("leftListIds", '{}'), preferences
      from given order by 1, 2
      on conflict (hash, former_id) do update set opted_out = e.opted_out or excluded.opted_out,
        suppressions = array(select distinct unnest(e.suppressions || excluded.suppressions))
    )
    select distinct address from given where holder is null`);
  const goneAddresses = unheld.map(({ address }) => address);
  const gone = sql`any(${goneAddresses}::text[])`;
  await tx.query(sql`
    with ${asSteps(erasing("byAddress", goneAddresses))}
    select from belfry_queue.complete_jobs(array(
      -- The view of jobs leaves out the payload. Given no new time, this function returns them whole and unchanged.
      select id from belfry_queue.reschedule_jobs(array(
        select id from belfry_queue.jobs where task_identifier ^@ 'recipients:'))
      where payload ->> 'email' = ${gone}))`);
  return goneAddresses;
}

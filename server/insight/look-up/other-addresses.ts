import type { Ctx } from "#server/platform/runtime/context.ts";
import { join, type Queryable, sql } from "#server/platform/db/sql.ts";

const backwards = sql`reverse(address) collate "C"`;

/** Who once had one of these addresses, or a number with this ending, or had a send redirected to it. */
export function findByOtherAddress(
  db: Queryable,
  addresses: string[],
  phoneEnding: string | undefined,
  limit: number,
): Promise<{ id: number; redirected: boolean }[]> {
  const tests = addresses.map((address) => sql`${backwards} = reverse(${address})`);
  if (phoneEnding) tests.push(sql`${backwards} ^@ reverse(${phoneEnding})`);
  return db.query(sql`
    select recipient_id as id, bool_and(redirected) as redirected from belfry.other_addresses
    where ${join([sql`false`, ...tests], " or ")} group by 1 limit ${limit}`);
}

export async function readOtherAddresses(db: Queryable, recipientId: number): Promise<string[]> {
  const rows = await db.query<{ address: string }>(
    sql`select distinct address from belfry.other_addresses where recipient_id = ${recipientId} order by 1`,
  );
  return rows.map(({ address }) => address);
}

/** They are kept to find messages by, so they go once the ledger no longer reaches back to them. */
export async function forgetOtherAddresses(ctx: Ctx): Promise<void> {
  await ctx.db.query(sql`
    delete from belfry.other_addresses
    where belfry.first_id_at(at + interval '1 day') < (select min(id) from belfry.notifications)`);
}

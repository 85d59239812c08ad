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

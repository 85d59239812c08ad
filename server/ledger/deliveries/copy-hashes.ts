import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";

// Finds emails by their cc and bcc addresses. The migration that makes `belfry.copy_hashes` explains the scheme.

const backfillStep = 5000;

/** The cc and bcc addresses of the notification `n`. */
const copiesOfSend = sql`
  select json_array_elements_text(list) as address
  from (values (n.options #> '{email,cc}'), (n.options #> '{email,bcc}')) lists (list) where json_typeof(list) = 'array'`;

function insertHashes(copies: Sql): Sql {
  return sql`insert into belfry.copy_hashes select hashtext(address), id from (${copies}) c on conflict do nothing`;
}

export async function keepCopyHashes(
  tx: Queryable,
  copies: { id: number; address: string }[],
): Promise<void> {
  if (copies.length === 0) return;
  await tx.query(
    insertHashes(
      sql`select * from json_to_recordset(${JSON.stringify(copies)}) as c(id bigint, address text)`,
    ),
  );
}

/** Adds the next few notifications that were stored without their hashes, newest first. */
export function backfillCopyHashes(ctx: Ctx): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    const [left] = await tx.query<{ beforeId: number }>(
      sql`delete from belfry.copy_hash_backfill returning before_id`,
    );
    if (!left) return;
    await tx.query(sql`
      with step as (
        select id, options from belfry.notifications where id < ${left.beforeId} order by id desc limit ${backfillStep}
      ), kept as (
        ${insertHashes(sql`select n.id, c.address from step n, lateral (${copiesOfSend}) c where n.options is not null`)}
      )
      insert into belfry.copy_hash_backfill select min(id) from step having count(*) = ${backfillStep}`);
  });
}

/** The newest notifications that have this address in cc or bcc. */
export async function findCopiedTo(db: Queryable, address: string, limit: number): Promise<number[]> {
  const rows = await db.query<{ id: number }>(sql`
    select n.id from (
      select notification_id from belfry.copy_hashes where hash = hashtext(${address}) order by 1 desc offset 0
    ) hit cross join lateral (
      select id from belfry.notifications n where id = hit.notification_id and ${address} in (${copiesOfSend}) offset 0
    ) n limit ${limit}`);
  return rows.map(({ id }) => id);
}

/** Every notification that has one of these addresses in cc or bcc. What has no hashes yet is read through. */
export async function findAllCopiedTo(db: Queryable, addresses: string[]): Promise<number[]> {
  const namesOne = sql`exists (select from (${copiesOfSend}) c where address = any(${addresses}::text[]))`;
  const rows = await db.query<{ id: number }>(sql`
    select n.id from belfry.copy_hashes h
    cross join lateral (select id from belfry.notifications n where id = h.notification_id and ${namesOne} offset 0) n
    where h.hash = any(array(select hashtext(unnest(${addresses}::text[]))))
    union
    select n.id from belfry.copy_hash_backfill cross join lateral (
      select id from belfry.notifications n where id < before_id and options is not null and ${namesOne} offset 0
    ) n order by 1`);
  return rows.map(({ id }) => id);
}

import { type Queryable, raw, sql } from "#server/platform/db/sql.ts";

const stripes = 16;

/**
 * Locks each person's inbox until `tx` ends, and gives each entry the next number of one of its counters.
 * Someone who has been deleted gets none. Every write to an inbox starts here.
 */
export async function takeNumbers(
  tx: Queryable,
  counter: "revision" | "streams_opened",
  recipientIds: number[],
): Promise<(number | undefined)[]> {
  const column = raw(counter);
  const rows = await tx.query<{ recipientId: number; last: number }>(sql`
    insert into belfry.inboxes as i (recipient_id, ${column})
    select wanted.id, count(*) from unnest(${recipientIds}::bigint[]) wanted (id),
      lateral (select from belfry.recipients where id = wanted.id offset 0) known
    group by 1 order by 1
    on conflict (recipient_id) do update set ${column} = i.${column} + excluded.${column}
    returning recipient_id, ${column} as last`);
  await tx.lockAtCommit({ kind: "counter", key: "inbox activity" }, () =>
    tx.query(
      sql`update belfry.inbox_activity set writes = writes + 1 where stripe = pg_backend_pid() % ${stripes}`,
    ),
  );

  const highest = new Map(rows.map((row) => [row.recipientId, row.last]));
  const numbers = recipientIds.toReversed().map((id) => {
    const number = highest.get(id);
    if (number !== undefined) highest.set(id, number - 1);
    return number;
  });
  return numbers.toReversed();
}

/** A number that differs once any inbox has been written to. */
export async function readActivity(db: Queryable): Promise<number> {
  return (await db.one<{ sum: number }>(sql`select sum(writes) from belfry.inbox_activity`)).sum;
}

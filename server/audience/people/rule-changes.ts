import { type Queryable, sql } from "#server/platform/db/sql.ts";

/** Call it in the transaction that changes these people's quiet hours, time zone or weekly limit. */
export async function noteRuleChange(tx: Queryable, recipientIds: number[]): Promise<void> {
  if (recipientIds.length === 0) return;
  await tx.query(
    sql`insert into belfry.rule_changes (recipient_id) select unnest(${recipientIds}::bigint[])`,
  );
}

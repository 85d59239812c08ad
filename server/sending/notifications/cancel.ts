import { z } from "zod";
import { hurry } from "#server/ledger/backlog/backlog.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { sql } from "#server/platform/db/sql.ts";
import { lanes } from "#server/channels/registry.ts";

/** Stops whatever has not yet gone to a provider, in the lanes that the caller may use. */
export const cancelNotifications = operation({
  permission: "notifications:send",
  input: z.strictObject({ cancelKey: z.string().min(1).max(255) }),
  output: z.object({ cancelled: z.number() }),
  audit: { none: "It is part of sending, and the ledger records it." },
  run: (ctx, { cancelKey }) =>
    ctx.db.transaction(async (tx) => {
      // Waiting for a fan-out under way lets the next statement see its deliveries.
      await tx.query(
        sql`select from belfry.notifications where cancel_key = ${cancelKey} and state = 'created' for update`,
      );
      const rows = await tx.query<{ id: number }>(sql`
        update belfry.notifications n set state = 'cancelled'
        where cancel_key = ${cancelKey} and lane = any(${ctx.actor.lanes ?? lanes}::belfry.lane[]) and (state = 'created' or state = 'dispatched' and exists (
          select from belfry.deliveries where notification_id = n.id and state in ('queued', 'sending')))
        returning id`);
      if (rows.length > 0) await hurry(ctx, tx, { notificationIds: rows.map((row) => row.id) });
      return { cancelled: rows.length };
    }),
});

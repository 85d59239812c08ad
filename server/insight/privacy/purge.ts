import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Sql, sql } from "#server/platform/db/sql.ts";
import { eraseMessages } from "./erase-messages.ts";
import { dueIntents } from "./holdings.ts";
import { erasing, together } from "./statements.ts";

/** A send to one of them waits for the whole batch. */
const guestsAtOnce = 200;

/** True for a row of `belfry.recipients r` of whom nothing is left: no message, no unsubscribe link, no choice of their own. */
function isDormantGuest(ctx: Ctx, cutoff: Date): Sql {
  const theirs = sql`recipient_id = r.id`;
  return sql`guest and updated_at < ${cutoff} and preferences is null
    and not exists (select from belfry.deliveries where ${theirs} offset 0)
    and not exists (select from belfry.past_receipts where ${theirs} and had_marketing offset 0)
    and not exists (select from belfry.consent_history where ${theirs} and value is distinct from '"pending"' offset 0)
    and not exists (select from belfry.inbox_items where ${theirs} offset 0)
    and not exists (select from belfry.digest_windows where ${theirs} offset 0)
    and not exists (
      select from belfry.notifications where ${theirs} and (send_at is not null or cancel_key is not null) offset 0)
    and not exists (
      select from belfry.list_members where list_id = any(array(select id from belfry.lists)) and ${theirs}
        and (state <> 'pending' or changed_at >= ${cutoff}) offset 0)
    and id not in (
      select recipient_id from belfry.notifications where recipient_id is not null and id = any(array(${dueIntents(ctx)})))
    and '~' || id not in (
      select named from belfry.outbox, unnest(array[recipient, options ->> 'to']) named where named ^@ '~')`;
}

/** Passes over those whom a send holds. One that has let go has committed, so the statement after the lock sees it. */
function purge(ctx: Ctx, candidates: number[], cutoff: Date): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    const locked = await tx.query<{ id: number }>(
      sql`select id from belfry.recipients where id = any(${candidates}) for update skip locked`,
    );
    const dormant = await tx.query<{ id: number }>(sql`
      select id from belfry.recipients r where id = any(${locked.map(({ id }) => id)}) and ${isDormantGuest(ctx, cutoff)}`);
    const ids = dormant.map(({ id }) => id);
    await eraseMessages(tx, ids, sql`false`);
    await tx.query(together(erasing("withRecipient", ids)));
  });
}

/**
 * Deletes the guests, unconfirmed sign-ups among them, of whom nothing is left since `cutoff`. Opt-outs and
 * suppressions belong to the address, and stay.
 */
export async function purgeGuests(ctx: Ctx, cutoff: Date): Promise<void> {
  for (let afterId = 0; ;) {
    const found = await ctx.db.query<{ id: number }>(sql`
      select id from belfry.recipients r where id > ${afterId} and ${isDormantGuest(ctx, cutoff)}
      order by id limit ${guestsAtOnce}`);
    if (found.length === 0) return;
    const ids = found.map(({ id }) => id);
    await purge(ctx, ids, cutoff);
    afterId = Math.max(...ids);
  }
}

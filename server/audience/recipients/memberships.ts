import { z } from "zod";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { type ConsentSource, consentSources } from "../consent/consent.ts";
import { type ConsentCtx, recordConsent } from "../consent/history.ts";
import { anyErased } from "../consent/erased-addresses.ts";

export const membershipStates = ["pending", "subscribed", "unsubscribed"] as const;
export type MembershipState = (typeof membershipStates)[number];
export const membershipStateSchema = z.enum(membershipStates);

export const membershipSchema = z.object({
  state: membershipStateSchema,
  source: z.enum(consentSources),
  changedAt: timestampSchema,
});
export type Membership = z.output<typeof membershipSchema>;

export async function readMemberships(
  db: Queryable,
  recipientId: number,
): Promise<(Membership & { key: string; name: string })[]> {
  type Row = Omit<Membership, "changedAt"> & { key: string; name: string; changedAt: Date };
  const rows = await db.query<Row>(sql`
    select l.key, l.name, m.state, m.source, m.changed_at
    from belfry.lists l join belfry.list_members m on m.list_id = l.id and m.recipient_id = ${recipientId}
    order by l.name`);
  return rows.map((row) => ({ ...row, changedAt: row.changedAt.toISOString() }));
}

export interface Move {
  list: { id: number; key: string };
  recipientIds: number[];
  to: MembershipState;
  /** The states they may leave. Anyone who is not on the list joins it. */
  from: MembershipState[];
  source: ConsentSource;
}

/**
 * An imported subscription is its own record, since a history row each would double an import's cost.
 * It is copied to the history, with its own time, just before it changes.
 */
async function recordImported(tx: Queryable, { list, recipientIds }: Move): Promise<void> {
  await tx.query(sql`
    insert into belfry.consent_history (recipient_id, setting, key, value, source, at)
    select recipient_id, 'list', ${list.key}, '"subscribed"', source, changed_at from belfry.list_members
    where list_id = ${list.id} and recipient_id = any(${recipientIds}) and source = 'import' and state = 'subscribed'
    order by recipient_id for update`);
}

async function record(ctx: ConsentCtx, tx: Queryable, move: Move): Promise<void> {
  const { list, recipientIds, to, source } = move;
  if (source === "import" && to === "subscribed") return;
  const change = { setting: "list", key: list.key, value: to } as const;
  const changes = recipientIds.map((recipientId) => ({ recipientId, ...change }));
  await recordConsent(ctx, tx, changes, source);
}

/** Puts people on a list in one state, records it, and returns those for whom that was a change. */
export async function moveMembers(ctx: ConsentCtx, tx: Queryable, move: Move): Promise<number[]> {
  const { list, recipientIds, to, source } = move;
  if (recipientIds.length === 0) return [];
  const from = move.from.filter((state) => state !== to);
  if (from.includes("subscribed")) await recordImported(tx, move);
  const onConflict =
    from.length === 0
      ? sql`do nothing`
      : sql`do update set state = excluded.state, source = excluded.source, changed_at = excluded.changed_at
          where m.state = any(${from}::belfry.membership_state[])`;
  const moved = await tx.query<{ recipientId: number }>(sql`
    insert into belfry.list_members as m (list_id, recipient_id, state, source, changed_at)
    select ${list.id}, id, ${to}, ${source}, ${ctx.clock.now()}
    from belfry.recipients where id = any(${recipientIds}) order by id
    on conflict (list_id, recipient_id) ${onConflict}
    returning recipient_id`);
  const ids = moved.map(({ recipientId }) => recipientId);
  await record(ctx, tx, { ...move, recipientIds: ids });
  return ids;
}

/** A quicker `moveMembers`, for people whom this same transaction created. */
export async function addNewMembers(ctx: ConsentCtx, tx: Queryable, move: Move): Promise<void> {
  if (move.recipientIds.length === 0) return;
  // Someone who was erased comes back with the lists that they had left.
  if ((await tx.one<{ anyErased: boolean }>(sql`select ${anyErased}`)).anyErased) {
    await moveMembers(ctx, tx, { ...move, from: [] });
    return;
  }
  await tx.query(sql`
    insert into belfry.list_members (list_id, recipient_id, state, source, changed_at)
    select ${move.list.id}, unnest(${`{${move.recipientIds.join()}}`}::bigint[]), ${move.to}, ${move.source},
      ${ctx.clock.now()}`);
  await record(ctx, tx, move);
}

/** Those of `recipientIds` whose email address, under another id, has left the list. */
export async function withTwinWhoLeft(
  tx: Queryable,
  listId: number,
  recipientIds: number[],
): Promise<number[]> {
  if (recipientIds.length === 0) return [];
  const rows = await tx.query<{ id: number }>(sql`
    select r.id from belfry.recipients r
    where r.id = any(${recipientIds})
      and exists (select from belfry.list_counts where list_id = ${listId} and state = 'unsubscribed')
      and exists (
        select from belfry.recipients twin join belfry.list_members m on m.recipient_id = twin.id
        where twin.email = r.email and twin.id <> r.id and m.list_id = ${listId} and m.state = 'unsubscribed'
        offset 0)`);
  return rows.map(({ id }) => id);
}

import { prepared, type Queryable, type Sql, sql, unseen } from "#server/platform/db/sql.ts";
import { type BacklogRow, isSlow, type Stream } from "./backlog.ts";

// A claim reserves rows of the backlog, decides and renders their members with no transaction open, and removes the
// rows in the commit of what it decided. Whatever would change that decision can break the reservation meanwhile.

export interface ReservedRow extends Required<Omit<BacklogRow, "cappedRecipientId">> {
  id: number;
  /** Tells this reservation from a later one of the same row. */
  reservedUntil: Date;
}

/** As long as a worker's lease. Rendering the slowest messages needs longer. */
function expiryFor(stream: Stream): Sql {
  const seconds = isSlow(stream) ? 30 : 8;
  return sql`date_trunc('milliseconds', now()) + ${seconds} * interval '1 s'`;
}

const columns = sql`
  id, lane, step, campaign_id, due_at, review_at, waiting_since, repeat_key, traffic, reserved_until,
  notification_ids, delivery_ids, recipient_ids`;

/** Reserves due rows that hold up to `wanted` members. Whoever reserves rows owes the stream a `wake`. */
export function reserveDue(
  db: Queryable,
  stream: Stream,
  now: number,
  wanted: number,
  { reviewing = false, traffic }: { reviewing?: boolean; traffic?: string } = {},
): Promise<ReservedRow[]> {
  return db.query(
    prepared(sql`
    select ${columns} from belfry.reserve_backlog(
      ${stream.lane}, ${stream.step}, ${new Date(now)}, ${wanted}, ${reviewing}, ${traffic ?? null}, ${expiryFor(stream)})`),
  );
}

/** Reserves these rows if they still wait, whether they are due or not. */
export function reserveChosen(db: Queryable, stream: Stream, ids: number[]): Promise<ReservedRow[]> {
  return db.query(sql`
    with reserved as (
      update belfry.backlog set reserved_until = ${expiryFor(stream)} where id = any(array(
        select id from belfry.waiting_backlog where id = any(${ids}::bigint[]) for update skip locked))
      returning *
    ) select ${columns} from reserved order by id`);
}

function stillOurs(rows: ReservedRow[]): Sql {
  const ids = rows.map((row) => row.id);
  const times = rows.map((row) => row.reservedUntil.getTime());
  return sql`id = any(${unseen(ids, "bigint[]")}) and belfry.ms(reserved_until) = (${times}::bigint[])[array_position(${ids}::bigint[], id)]`;
}

/** What a claim read has changed since, so it must begin again. */
export class ClaimOvertaken extends Error {}

/** Throws if a reservation was broken, or if its campaign has been paused. */
export async function removeReserved(tx: Queryable, rows: ReservedRow[]): Promise<void> {
  if (rows.length === 0) return;
  const removed = await tx.query(
    prepared(sql`
    delete from belfry.backlog b where ${stillOurs(rows)}
      and not exists (select from belfry.held_campaigns h where h.campaign_id = b.campaign_id)
    returning id`),
  );
  if (removed.length < rows.length) throw new ClaimOvertaken();
}

/** If the database is away, the reservation runs out by itself. */
export async function releaseReserved(db: Queryable, rows: ReservedRow[]): Promise<void> {
  await db.query(sql`update belfry.backlog set reserved_until = null where ${stillOurs(rows)}`);
}

/** Makes the claims that are at work on the matching rows begin again, or waits for those that are committing. */
export async function breakReservations(tx: Queryable, matching: Sql): Promise<void> {
  const breaking = sql`update belfry.backlog set reserved_until = null where owner is null and ${matching}`;
  await tx.query(breaking);
  // Rows are added and split meanwhile, and their claims cannot see this transaction's changes yet.
  await tx.writeAtCommit(breaking);
}

import { empty, join, prepared, type Queryable, raw, type Sql, sql } from "#server/platform/db/sql.ts";
import type { DeliveryReason, DeliveryState } from "./states.ts";
import { compareKeys, type DeliveryKey } from "#server/channels/messages/ids.ts";
import { fromPartitionOf } from "./partitions.ts";

interface Transition {
  from: DeliveryState[];
  /** Left out, the state stays. */
  to?: DeliveryState;
  /** States it may also leave, if an earlier call is in doubt and nothing has settled it. */
  fromInDoubt?: DeliveryState[];
  /** It is proof that the message went, so what earlier attempts left on the delivery no longer holds. */
  clears?: true;
}

/** A worker thought dead may still report on its batch, after recovery has given up on the members. */
const inFlight: DeliveryState[] = ["sending", "unknown"];

/** Every way in which a delivery can change. Of a provider's reports, bounced outranks delivered outranks failed. */
const transitions = {
  // Decided before a call
  claim: { from: ["queued"], to: "sending" },
  defer: { from: ["queued"] },
  suppress: { from: ["queued"], to: "suppressed" },
  cancel: { from: ["queued"], to: "cancelled" },
  failUnsent: { from: ["queued"], to: "failed" },
  abandon: { from: ["queued"], to: "unknown" },
  // The call's outcome
  accept: { from: inFlight, fromInDoubt: ["queued", "failed"], to: "sent", clears: true },
  noteAcceptance: { from: ["sent", "delivered", "bounced", "failed"] },
  retry: { from: inFlight, to: "queued" },
  fail: { from: inFlight, to: "failed" },
  doubt: { from: ["sending"], to: "unknown" },
  // The call's outcome, or a later report
  bounce: { from: ["queued", "sending", "sent", "delivered", "failed", "unknown"], to: "bounced" },
  // A later report
  confirm: { from: ["sending", "unknown"], fromInDoubt: ["queued", "failed"], to: "sent" },
  deliver: { from: ["queued", "sending", "sent", "failed", "unknown"], to: "delivered" },
  failLater: { from: ["sending", "sent", "unknown"], fromInDoubt: ["queued"], to: "failed" },
  takeBack: { from: ["sending", "sent", "unknown"], to: "queued" },
  // A person's choice
  replay: { from: ["failed", "unknown"], to: "queued" },
  discard: { from: ["failed", "unknown"] },
} satisfies Record<string, Transition>;

export type TransitionName = keyof typeof transitions;

/** Times are milliseconds since 1970. */
export interface Changes {
  dueAt?: number;
  expiresAt?: number;
  batchId?: number | null;
  claimedAt?: number;
  sentAt?: number | null;
  deliveredAt?: number;
  failedAt?: number | null;
  firstFailureAt?: number | null;
  templateVersionId?: number;
  providerId?: number;
  latencyMs?: number | null;
  attempts?: number;
  keyGeneration?: number;
  inDoubt?: boolean;
  signals?: number;
  reason?: DeliveryReason | null;
  detail?: string | null;
  address?: string | null;
  locale?: string;
  variables?: unknown;
  requestKey?: string | null;
  providerMessageId?: string | null;
}

const columnTypes: Record<keyof Changes, string> = {
  dueAt: "time",
  expiresAt: "time",
  batchId: "bigint",
  claimedAt: "time",
  sentAt: "time",
  deliveredAt: "time",
  failedAt: "time",
  firstFailureAt: "time",
  templateVersionId: "int",
  providerId: "int",
  latencyMs: "int",
  attempts: "int",
  keyGeneration: "int",
  inDoubt: "boolean",
  signals: "smallint",
  reason: "text",
  detail: "text",
  address: "text",
  locale: "text",
  variables: "json",
  requestKey: "text",
  providerMessageId: "text",
};

export interface Move {
  key: DeliveryKey;
  /** All moves of one statement set the same columns. */
  set: Changes;
}

/** One value if all moves agree, which most columns of a batch do; otherwise an array to unnest. */
function columnOf(name: keyof Changes, moves: Move[]): { assignment: Sql; array?: Sql } {
  const type = columnTypes[name];
  const cast = raw(type === "time" ? "float8" : type);
  const values = moves.map(({ set }) => (type === "json" ? JSON.stringify(set[name]) : set[name]) ?? null);
  const same = values.every((value) => value === values[0]);
  const value = same ? sql`${values[0]}::${cast}` : raw(`m."${name}"`);
  const column = raw(name.replaceAll(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
  const stored = type === "time" ? sql`to_timestamp(${value} / 1000)` : value;
  // Many things prove that it was sent, in any order: the earliest time stands.
  const keepsEarliest = name === "sentAt" && values[0] !== null;
  return {
    assignment: keepsEarliest ? sql`${column} = least(d.${column}, ${stored})` : sql`${column} = ${stored}`,
    array: same ? undefined : sql`${values}::${cast}[]`,
  };
}

/** The next step of an escalation may go once a delivery has come to one of these. */
export const cameToNothing = new Set<DeliveryState | undefined>(["bounced", "failed", "suppressed"]);
const checkEscalations = sql`, checks as (
  insert into belfry.escalation_checks select notification_id from moved where escalation_seconds is not null)`;

/** Unlike `= any`, this hides the state from the planner, whose statistics on it are always stale. */
function stateIn(states: DeliveryState[]): Sql {
  return sql`array_position(${states}::belfry.delivery_state[], d.state) is not null`;
}

/**
 * Makes one transition in one guarded statement, and returns the moves that happened: losing a race is a normal
 * result. With `batchId`, only deliveries still under that claim move.
 */
export async function transition<M extends Move>(
  tx: Queryable,
  name: TransitionName,
  given: M[],
  batchId?: number,
): Promise<M[]> {
  if (given[0] === undefined) return [];
  const moves = given.toSorted((a, b) => compareKeys(a.key, b.key));
  const { from, to, fromInDoubt, clears }: Transition = transitions[name];
  const names = Object.keys(given[0].set) as (keyof Changes)[];
  const columns = names.map((column) => ({ column, ...columnOf(column, moves) }));
  const varying = columns.flatMap(({ column, array }) => (array ? [{ column, array }] : []));
  const notificationIds = moves.map((move) => move.key.notificationId);
  const assignments = columns.map((column) => column.assignment);
  if (to) assignments.push(sql`state = ${to}`);
  if (clears) assignments.push(sql`reason = null, detail = null, failed_at = null, in_doubt = false`);

  const [row] = await tx.query<{ positions: number[] | null }>(
    prepared(sql`
    with moved as (
      update belfry.deliveries d set ${join(assignments)}
      from unnest(${join([
        sql`${notificationIds}::bigint[]`,
        sql`${moves.map((move) => move.key.id)}::bigint[]`,
        ...varying.map(({ array }) => array),
      ])}) with ordinality
        as m(notification_id, id, ${raw(varying.map(({ column }) => `"${column}", `).join(""))} position)
      where d.notification_id = m.notification_id and d.id = m.id
        and ${fromPartitionOf("d.notification_id", notificationIds)}
        and (${stateIn(from)} ${fromInDoubt ? sql`or (${stateIn(fromInDoubt)} and d.in_doubt)` : empty})
        ${batchId === undefined ? empty : sql`and array_position(${[batchId]}::bigint[], d.batch_id) is not null`}
      returning m.position, d.notification_id, d.escalation_seconds
    ) ${cameToNothing.has(to) ? checkEscalations : empty} select array_agg(position) as positions from moved`),
  );
  return (row?.positions ?? []).flatMap((position) => moves[position - 1] ?? []);
}

import { compareKeys, type DeliveryKey, idsOf } from "#server/channels/messages/ids.ts";
import type { Channel, Lane } from "#server/channels/registry.ts";
import {
  empty,
  idArray,
  join,
  prepared,
  type Queryable,
  raw,
  type Sql,
  sql,
  unlessAll,
} from "#server/platform/db/sql.ts";
import type { DeliveryReason, DeliveryState } from "./states.ts";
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

/** What a delivery is first written with, besides the changes of its first transition. */
export interface Unwritten extends DeliveryKey {
  recipientId: number;
  deviceId: number;
  channel: Channel;
  lane: Lane;
  campaignId: number | null;
  dueAt: number;
  expiresAt: number;
  /** Null unless it is a step of an escalation. */
  escalationSeconds: number | null;
  reason: DeliveryReason | null;
  unwritten: { templateId: number; createdAt: number };
}

const firstTypes = {
  recipientId: "bigint",
  deviceId: "bigint",
  channel: "belfry.channel",
  lane: "belfry.lane",
  campaignId: "int",
  dueAt: "time",
  expiresAt: "time",
  escalationSeconds: "int",
  reason: "text",
} satisfies Partial<Record<keyof Unwritten, string>>;

const changeTypes: Record<keyof Changes, string> = {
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

export interface Move<Key = DeliveryKey> {
  key: Key;
  /** All moves of one statement set the same columns. */
  set: Changes;
}

interface Column {
  name: Sql;
  value: Sql;
  /** Set if the rows differ in it: a function that returns each one's value. */
  values?: Sql;
}

const columnNames = new Map<string, Sql>();

function columnNameOf(field: string): Sql {
  if (!columnNames.has(field))
    columnNames.set(field, raw(field.replaceAll(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)));
  return columnNames.get(field) as Sql;
}

/** One value if all rows agree, which most columns of a batch do; otherwise a column of `m`. */
function columnOf(field: string, type: string, values: unknown[]): Column {
  const name = columnNameOf(field);
  if (type === "json")
    return { name, value: sql`m.${name}`, values: sql`json_array_elements(${JSON.stringify(values)})` };
  const cast = raw(type === "time" ? "float8" : type);
  const same = values.every((value) => value === values[0]);
  const value = same ? sql`${values[0] ?? null}::${cast}` : sql`m.${name}`;
  return {
    name,
    value: type === "time" ? sql`to_timestamp(${value} / 1000)` : value,
    values: same ? undefined : sql`unnest(${values}::${cast}[])`,
  };
}

function changedColumns(moves: Move[]): Column[] {
  return (Object.keys(moves[0]?.set ?? {}) as (keyof Changes)[]).map((field) =>
    columnOf(
      field,
      changeTypes[field],
      moves.map(({ set }) => set[field]),
    ),
  );
}

/** The rows `m`: each move's key and position, and the columns that differ. */
function rowsOf(moves: Move[], columns: Column[]): Sql {
  const { notificationIds, deliveryIds } = idsOf(moves.map((move) => move.key));
  const varying = columns.filter(({ values }) => values);
  const keys = sql`unnest(${idArray(notificationIds)}), unnest(${deliveryIds}::bigint[])`;
  const names = [sql`notification_id, id`, ...varying.map(({ name }) => name), sql`position`];
  return sql`rows from (${join([keys, ...varying.map(({ values }) => values)])}) with ordinality as m(${join(names)})`;
}

/** Writes deliveries in the state that their first transition leads to. The statement travels with the commit. */
async function insertDeliveries(
  tx: Queryable,
  name: TransitionName,
  moves: Move<Unwritten>[],
): Promise<void> {
  if (moves[0] === undefined) return;
  const { set } = moves[0];
  const { to = "queued" }: Transition = transitions[name];
  const own = (Object.keys(firstTypes) as (keyof typeof firstTypes)[]).filter((field) => !(field in set));
  const columns = [
    ...own.map((field) =>
      columnOf(
        field,
        firstTypes[field],
        moves.map(({ key }) => key[field]),
      ),
    ),
    columnOf(
      "templateId",
      "int",
      moves.map(({ key }) => key.unwritten.templateId),
    ),
    columnOf(
      "createdAt",
      "time",
      moves.map(({ key }) => key.unwritten.createdAt),
    ),
    ...changedColumns(moves),
  ];
  await tx.writeAtCommit(
    prepared(sql`
    insert into belfry.deliveries (notification_id, id, state, ${join(columns.map((column) => column.name))})
    select m.notification_id, m.id, ${to}::belfry.delivery_state, ${join(columns.map((column) => column.value))}
    from ${rowsOf(moves, columns)}`),
  );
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
  const columns = changedColumns(moves);
  // Many things prove that it was sent, in any order: the earliest time stands.
  const assignments = columns.map(({ name: column, value }) =>
    column.text === "sent_at" && given[0]?.set.sentAt !== null
      ? sql`sent_at = least(d.sent_at, ${value})`
      : sql`${column} = ${value}`,
  );
  if (to) assignments.push(sql`state = ${to}`);
  if (clears) assignments.push(sql`reason = null, detail = null, failed_at = null, in_doubt = false`);

  const { positions } = await tx.one<{ positions: number[] | null }>(
    prepared(sql`
    with moved as (
      update belfry.deliveries d set ${join(assignments)}
      from ${rowsOf(moves, columns)}
      where d.notification_id = m.notification_id and d.id = m.id
        and ${fromPartitionOf("d.notification_id", [moves[0]?.key.notificationId ?? 0])}
        and (${stateIn(from)} ${fromInDoubt ? sql`or (${stateIn(fromInDoubt)} and d.in_doubt)` : empty})
        ${batchId === undefined ? empty : sql`and array_position(${[batchId]}::bigint[], d.batch_id) is not null`}
      returning m.position, d.notification_id, d.escalation_seconds
    ) ${cameToNothing.has(to) ? checkEscalations : empty} select ${unlessAll(sql`position`, moves.length)} as positions from moved`),
  );
  return positions?.map((position) => moves[position - 1] as M) ?? moves;
}

/** As `transition`, for deliveries of which some may be unwritten. */
export async function writeOrMove<M extends Move<DeliveryKey & Partial<Unwritten>>>(
  tx: Queryable,
  name: TransitionName,
  moves: M[],
): Promise<M[]> {
  const unwritten = moves.filter((move): move is M & Move<Unwritten> => move.key.unwritten !== undefined);
  await insertDeliveries(tx, name, unwritten);
  const stored = moves.filter((move) => !move.key.unwritten);
  return [...unwritten, ...(await transition(tx, name, stored))];
}

import { type Channel, channels, type Lane } from "#server/channels/registry.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import { idArray, prepared, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type DeliveryKey, idsOf } from "#server/channels/messages/ids.ts";

/** Deliveries that are slow to render have a step of their own, so that no other waits behind them. */
export type Step = "fan-out" | Channel | `${Channel}:slow`;

/** One queue of work with its own job: a lane's intents to fan out, or its deliveries on one channel. */
export interface Stream<Own extends Step = Step> {
  lane: Lane;
  step: Own;
}

/** The most members that a claim sends. A campaign's rows are of this size, and campaigns take turns by the row. */
export const maxBatch = 400;

export function isSlow({ step }: Stream): boolean {
  return step.endsWith(":slow");
}

export function channelOf({ step }: Stream): Channel {
  return step.split(":")[0] as Channel;
}

/** Of a row of the backlog: its channel, whether it is slow to render or not, or "fan-out". */
export const channelOfRow = sql`split_part(step, ':', 1)`;

export interface BacklogRow extends Stream {
  campaignId?: number | null;
  dueAt: Date;
  /** Both default to `dueAt`. */
  reviewAt?: Date;
  waitingSince?: Date;
  repeatKey?: string | null;
  /** Set once the members have had to wait for a provider: the one kind of traffic that they all are. */
  traffic?: string | null;
  /** Set when the members wait their turn under this person's frequency limit. */
  cappedRecipientId?: number;
  notificationIds: number[];
  /** Null for intents, and where there are `recipientIds`. */
  deliveryIds: number[] | null;
  /** People in a campaign whose deliveries a claim has yet to write. */
  recipientIds?: number[] | null;
}

export function taskName(stream: Stream): string {
  return `${stream.lane}:${stream.step}`;
}

export function keysOf(row: Pick<BacklogRow, "notificationIds" | "deliveryIds">): DeliveryKey[] {
  return row.notificationIds.map((notificationId, index) => ({
    notificationId,
    id: row.deliveryIds?.[index] ?? 0,
  }));
}

function setJob(tx: Queryable, stream: Stream, waking: Sql): Promise<void> {
  return tx.lockAtCommit({ kind: "job", key: taskName(stream) }, async () => {
    await tx.query(prepared(sql`select from ${waking}`));
  });
}

/** Makes sure that the stream's job runs when its next row is due, and sends nothing before `notBefore`. */
export function wake(tx: Queryable, stream: Stream, notBefore?: Date): Promise<void> {
  return setJob(tx, stream, sql`belfry.wake(${stream.lane}, ${stream.step}, ${notBefore ?? null})`);
}

/** As `wake`, with a time for each kind of traffic. */
export function wakeQueues(tx: Queryable, stream: Stream, notBefore: Map<string, Date>): Promise<void> {
  const times = JSON.stringify(Object.fromEntries(notBefore));
  return setJob(tx, stream, sql`belfry.wake_queues(${stream.lane}, ${stream.step}, ${times})`);
}

/** The kinds of traffic that wait for a provider, the one that has waited longest first. */
export async function trafficQueues(db: Queryable, { lane, step }: Stream): Promise<string[]> {
  const rows = await db.query<{ traffic: string }>(
    prepared(sql`select traffic from belfry.traffic_queues(${lane}, ${step}) order by due_at`),
  );
  return rows.map((row) => row.traffic);
}

/** Adds rows, and wakes their streams. */
export async function enqueue(tx: Queryable, rows: BacklogRow[]): Promise<void> {
  if (rows.length === 0) return;
  await tx.writeAtCommit(
    prepared(sql`
      insert into belfry.backlog
        (lane, step, campaign_id, due_at, review_at, waiting_since, repeat_key, traffic, capped_recipient_id,
          notification_ids, delivery_ids, recipient_ids)
      select lane, step, "campaignId", "dueAt", coalesce("reviewAt", "dueAt"), coalesce("waitingSince", "dueAt"),
        "repeatKey", traffic, "cappedRecipientId", "notificationIds", "deliveryIds", "recipientIds"
      from json_to_recordset(${JSON.stringify(rows)}) as r(
        lane belfry.lane, step text, "campaignId" int, "dueAt" timestamptz, "reviewAt" timestamptz,
        "waitingSince" timestamptz, "repeatKey" text, traffic text, "cappedRecipientId" bigint,
        "notificationIds" bigint[], "deliveryIds" bigint[], "recipientIds" bigint[])`),
  );
  for (const row of rows) await wake(tx, row);
}

type Member = DeliveryKey & { lane: Lane; channel: Channel; campaignId: number | null };

/** A delivery, and what it waits for. */
export interface Waiting extends Member, Pick<BacklogRow, "repeatKey" | "traffic" | "cappedRecipientId"> {
  /** Milliseconds since 1970, like the two below. */
  dueAt: number;
  reviewAt?: number;
  waitingSince?: number;
  /** It goes to the stream of those that are slow to render. */
  slow?: true;
}

export function waitingEntry(member: Member, timing: Omit<Waiting, keyof Member>): Waiting {
  const { notificationId, id, lane, channel, campaignId } = member;
  return { notificationId, id, lane, channel, campaignId, ...timing };
}

/** Puts deliveries in the backlog. Those that wait for the same thing share a row. */
export function enqueueDeliveries(tx: Queryable, deliveries: Waiting[]): Promise<void> {
  const groups = groupBy(
    deliveries,
    (d) =>
      d.repeatKey ?? `${d.lane} ${d.channel} ${d.campaignId} ${d.dueAt} ${d.traffic} ${d.cappedRecipientId}`,
  );
  const rows = [...groups.values()].map((members): BacklogRow => {
    const [{ lane, channel, campaignId, dueAt, repeatKey, traffic, cappedRecipientId, slow }] = members;
    return {
      lane,
      step: slow ? `${channel}:slow` : channel,
      cappedRecipientId,
      campaignId,
      repeatKey,
      traffic,
      dueAt: new Date(dueAt),
      reviewAt: new Date(Math.min(...members.map((member) => member.reviewAt ?? dueAt))),
      waitingSince: new Date(Math.min(...members.map((member) => member.waitingSince ?? dueAt))),
      ...idsOf(members),
    };
  });
  return enqueue(tx, rows);
}

/** The id of the row that a batch has while it is in flight. */
export async function nextBatchId(db: Queryable): Promise<number> {
  return (await db.one<{ id: number }>(prepared(sql`select nextval('belfry.backlog_id_seq') as id`))).id;
}

export function addInFlight(
  tx: Queryable,
  { id, stream, workerId, now }: { id: number; stream: Stream; workerId: string; now: number },
  members: DeliveryKey[],
): Promise<void> {
  const { notificationIds, deliveryIds } = idsOf(members);
  const at = new Date(now);
  return tx.writeAtCommit(
    prepared(sql`
    insert into belfry.backlog (id, lane, step, owner, due_at, review_at, waiting_since, notification_ids, delivery_ids)
    overriding system value
    values (${id}, ${stream.lane}, ${stream.step}, ${workerId}, ${at}, ${at}, ${at}, ${idArray(notificationIds)}, ${deliveryIds})`),
  );
}

/** The lane's streams that have work which is due. */
export async function busySteps(db: Queryable, lane: Lane, now: number): Promise<Step[]> {
  const rows = await db.query<{ step: Step }>(
    prepared(sql`
    select step from unnest(${channels}::text[]) as s(step) where exists (
      select from belfry.waiting_backlog b where lane = ${lane} and b.step = s.step and due_at <= ${new Date(now)} offset 0)`),
  );
  return rows.map((row) => row.step);
}

/** Has the matching rows looked at now, after a cancellation. A future send's row is left if it holds others. */
export async function hurry(
  ctx: Ctx,
  tx: Queryable,
  rows: { campaignId: number } | { notificationIds: number[] },
): Promise<void> {
  const now = ctx.clock.now();
  const matching =
    "campaignId" in rows
      ? sql`campaign_id = ${rows.campaignId}`
      : sql`campaign_id is null and case step
          when 'fan-out' then due_at > ${now} and notification_ids <@ ${rows.notificationIds}::bigint[]
          else notification_ids && ${rows.notificationIds}::bigint[] end`;
  const streams = await tx.query<Stream>(sql`
    with hurried as (
      update belfry.backlog set due_at = least(due_at, ${now}), review_at = ${now}, reserved_until = null
      where owner is null and ${matching} returning lane, step
    ) select distinct lane, step from hurried`);
  for (const stream of streams) await wake(tx, stream);
}

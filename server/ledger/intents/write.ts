import { groupBy } from "#server/platform/base/collections.ts";
import { prepared, type Queryable, type Sql, sql, unseen } from "#server/platform/db/sql.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Channel, Lane } from "#server/channels/registry.ts";
import { type BacklogRow, enqueue } from "../backlog/backlog.ts";
import { copyAddresses, keepCopyHashes } from "../deliveries/copies.ts";
import type { IntentOptions } from "../deliveries/intents.ts";
import { ensureToday } from "../deliveries/partitions.ts";

/** A request that something be sent, which the API calls a notification. */
export interface NewIntent {
  /** From `newIntentIds`, for a caller that must know it beforehand. */
  id?: number;
  /** How it reached us, such as "api", "outbox" or "campaign". */
  source: string;
  traceId: string;
  lane: Lane;
  channels?: Channel[];
  /** Without one, all that is known of its content is in `data` and `options`. */
  template?: { id: number; pinnedVersionId?: number | null; lifetimeSeconds?: number };
  /** One person, or a campaign's audience. Any other destination is named in `options`. */
  to?: { recipientId: number; campaignId?: never } | { campaignId: number; recipientId?: never };
  /** With a mask in place of each secret variable. */
  data: Record<string, unknown>;
  /** What the masks stand for. It is stored encrypted. */
  secrets?: object;
  /** `asked` is what a send that could not be understood had named. */
  options?: IntentOptions & { asked?: { template?: string; recipient?: string } };
  idempotencyKey?: string;
  cancelKey?: string | null;
  resendOf?: number;
  sendAt?: Date;
  expiresAt?: Date | null;
  /** When the application asked, if that was earlier than now. Expiry and latency count from then. */
  requestedAt?: Date;
  /** Why it can never be sent. It is then stored as failed. */
  error?: string;
}

export interface WriteOptions {
  /** The rows travel with the commit, which saves a round trip. Until then `tx` cannot read them. */
  atCommit?: boolean;
  /** The caller makes their deliveries in `tx`, so no worker is asked to. */
  fansOutItself?: boolean;
}

/** An expression for an array of `count` new ids. */
export function newIntentIds(ctx: Ctx, count: number): Sql {
  return sql`array(select belfry.next_notification_id(${unseen(ctx.clock.now(), "timestamptz")}) from generate_series(1, ${unseen(count, "int")}))`;
}

/** Stores intents as part of `tx`, and returns their ids in order. Every notification is written here. */
export async function writeIntents(
  ctx: Ctx,
  tx: Queryable,
  intents: NewIntent[],
  { atCommit, fansOutItself }: WriteOptions = {},
): Promise<number[]> {
  if (intents.length === 0) return [];
  await ensureToday(ctx, tx);
  const now = ctx.clock.now();
  const ids = await idsFor(ctx, tx, intents);
  const rows = intents.map((intent, index) => rowOf(ctx, intent, ids[index] as number));
  const insert = prepared(sql`
    with intent as (
      select * from json_to_recordset(${JSON.stringify(rows)}) as r(
        id bigint, state belfry.notification_state, lane belfry.lane, channels belfry.channel[], template_id int,
        template_version_id int, lifetime_seconds int, recipient_id bigint, campaign_id int, data json, options json,
        trace_id text, idempotency_key text, cancel_key text, source text, resend_of bigint, error text,
        send_at timestamptz, expires_at timestamptz, sealed text, requested_at timestamptz)
    ), secrets as (
      insert into belfry.notification_secrets select id, decode(sealed, 'base64') from intent where sealed is not null
    )
    insert into belfry.notifications (${copiedColumns}, has_secrets, created_at)
    select ${copiedColumns}, sealed is not null, coalesce(requested_at, ${now}) from intent`);
  await (atCommit ? tx.writeAtCommit(insert) : tx.query(insert));
  await keepCopyHashes(
    tx,
    rows.flatMap(({ id, options }) => copyAddresses(options?.email).map((address) => ({ id, address }))),
  );
  if (!fansOutItself) await enqueue(tx, fanOutWork(rows, now));
  return ids;
}

const copiedColumns = sql`
  id, state, lane, channels, template_id, template_version_id, lifetime_seconds, recipient_id, campaign_id, data,
  options, trace_id, idempotency_key, cancel_key, source, resend_of, error, send_at, expires_at`;

async function idsFor(ctx: Ctx, tx: Queryable, intents: NewIntent[]): Promise<number[]> {
  const lacking = intents.filter(({ id }) => id === undefined).length;
  if (lacking === 0) return intents.map(({ id }) => id as number);
  const { ids } = await tx.one<{ ids: number[] }>(sql`select ${newIntentIds(ctx, lacking)} as ids`);
  return intents.map(({ id }) => id ?? (ids.shift() as number));
}

type Row = Record<string, unknown> &
  Pick<NewIntent, "lane" | "options"> & { id: number; state: string; send_at?: Date };

function rowOf(ctx: Ctx, intent: NewIntent, id: number): Row {
  const { template, to, secrets, error } = intent;
  return {
    id,
    // A campaign's producer makes its deliveries, so it is dispatched from the start.
    state: error ? "failed" : to?.campaignId ? "dispatched" : "created",
    lane: intent.lane,
    channels: intent.channels,
    template_id: template?.id,
    template_version_id: template?.pinnedVersionId,
    lifetime_seconds: template?.lifetimeSeconds,
    recipient_id: to?.recipientId,
    campaign_id: to?.campaignId,
    data: intent.data,
    sealed: secrets && ctx.secrets.seal(secrets).toString("base64"),
    options: intent.options,
    trace_id: intent.traceId,
    idempotency_key: intent.idempotencyKey,
    cancel_key: intent.cancelKey,
    source: intent.source,
    resend_of: intent.resendOf,
    error,
    send_at: intent.sendAt,
    expires_at: intent.expiresAt,
    requested_at: intent.requestedAt,
  };
}

/** Those that are due together in one lane share a row of the backlog. */
function fanOutWork(rows: Row[], now: Date): BacklogRow[] {
  const dueAt = (row: Row): Date => (row.send_at && row.send_at > now ? row.send_at : now);
  const waiting = rows.filter(({ state }) => state === "created");
  return [...groupBy(waiting, (row) => `${row.lane} ${dueAt(row).getTime()}`).values()].map((batch) => ({
    lane: batch[0].lane,
    step: "fan-out",
    dueAt: dueAt(batch[0]),
    notificationIds: batch.map((row) => row.id),
    deliveryIds: null,
  }));
}

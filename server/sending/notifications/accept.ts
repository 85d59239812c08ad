import { enqueue } from "#server/ledger/backlog/backlog.ts";
import { copyAddresses } from "#server/ledger/deliveries/copies.ts";
import { formatNotificationId } from "#server/channels/messages/ids.ts";
import { ensureToday } from "#server/ledger/deliveries/partitions.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError, invalidField } from "#server/platform/base/errors.ts";
import { claimKeys, type KeyedRequest, releaseKeys } from "#server/platform/http/idempotency.ts";
import { laneRefusal } from "#server/workspace/access/operation.ts";
import { reportSpan, spanIdOf } from "#server/platform/base/spans.ts";
import { prepared, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import type { Channel, Lane } from "#server/channels/messages/vocabulary.ts";
import { findNamed, resolveRecipients } from "#server/audience/recipients/resolve.ts";
import { keepCopyHashes } from "#server/ledger/deliveries/copy-hashes.ts";
import { loadVersion } from "#server/content/rendering/compiled.ts";
import type { CompiledVersion } from "#server/channels/messages/content.ts";
import type { Accepted, NotificationInput } from "./input.ts";
import { splitSecrets } from "#server/ledger/deliveries/secret-variables.ts";
import { newTraceId } from "#server/platform/base/trace.ts";

export interface Origin {
  /** How it reached us, such as "api" or "outbox". */
  source: string;
  /** Send this version instead of the published one. */
  templateVersionId?: number;
  traceId?: string;
  parentSpanId?: string;
  idempotency?: KeyedRequest;
  resendOf?: number;
  /** It needs no opt-in. */
  optedIn?: true;
  /** The only lanes that its caller may use. */
  lanes?: readonly Lane[];
  /** When the application asked, if that was earlier than now. Expiry and latency count from then. */
  requestedAt?: Date;
}

export interface Submission extends Origin {
  input: NotificationInput;
}

/** `replayed`: the idempotency key had been used, and this is the first use's answer. */
export type Receipt = (Accepted & { replayed: boolean }) | BelfryError;

interface Entry extends Submission {
  id: number;
  traceId: string;
  versionId: number | undefined;
  receipt?: Receipt;
}

interface Understood {
  entry: Entry;
  version: CompiledVersion;
  lane: Lane;
  channels: Channel[];
}

/** One statement gives every submission its id and its template's published version. */
async function identify(ctx: Ctx, tx: Queryable, submissions: Submission[]): Promise<Entry[]> {
  const rows = await tx.query<{ id: number; versionId: number | null }>(
    prepared(sql`
    select belfry.next_notification_id(${ctx.clock.now()}) as id,
      (select published_version_id from belfry.templates where key = wanted and archived_at is null) as version_id
    from unnest(${submissions.map(({ input }) => input.template)}::text[]) wanted`),
  );
  return submissions.map((submission, index) =>
    Object.assign({}, submission, {
      id: rows[index]?.id as number,
      traceId: submission.traceId ?? newTraceId(),
      versionId: submission.templateVersionId ?? rows[index]?.versionId ?? undefined,
    }),
  );
}

function answerOf(entry: Entry): Accepted {
  return { id: formatNotificationId(entry.id), traceId: entry.traceId };
}

/** A code that also went to the person's other channels would prove nothing about the new address. */
function defaultChannels({ address }: Entry["input"], written: Channel[]): Channel[] {
  if (!address?.email && !address?.phone) return written;
  return written.filter((channel) =>
    channel === "email" ? address.email : channel === "sms" && address.phone,
  );
}

async function understand(ctx: Ctx, tx: Queryable, entry: Entry): Promise<Understood | BelfryError> {
  const { template, data, sendAt, expiresAt } = entry.input;
  if (entry.versionId === undefined)
    return invalidField("template", `There is no published template "${template}".`);
  const version = await loadVersion(ctx, tx, entry.versionId);
  const lane = entry.input.lane ?? version.lane;
  const refusal = laneRefusal(entry, lane);
  if (refusal) return refusal;
  const channels = [...new Set(entry.input.channels ?? defaultChannels(entry.input, version.channels))];
  if (channels.length === 0)
    return invalidField("address", `The template "${template}" has no content for this kind of address.`);
  const lacking = channels.find((channel) => !version.channels.includes(channel));
  if (lacking) return invalidField("channels", `The template "${template}" has no content for ${lacking}.`);
  if (sendAt && expiresAt && expiresAt <= sendAt)
    return invalidField("expiresAt", "Must be later than sendAt.");
  const missing = version.missingData(data, channels);
  if (missing.length > 0) {
    return new BelfryError(
      "invalid",
      `The template "${template}" needs ${missing.join(", ")}.`,
      missing.map((field) => ({ field, message: "The template prints this, and has no default for it." })),
    );
  }
  return { entry, version, channels, lane };
}

type Write = (insert: Sql) => Promise<unknown>;

async function store(
  ctx: Ctx,
  tx: Queryable,
  intents: (Understood & { recipientId: number })[],
  write: Write,
): Promise<void> {
  if (intents.length === 0) return;
  const now = ctx.clock.now();
  const nowText = now.toISOString();
  const rows = intents.map(({ entry, version, lane, channels, recipientId }) => {
    const { data, address, email, cancelKey, sendAt, expiresAt } = entry.input;
    const { visible, secrets } = splitSecrets(data, version.secretVariables);
    return {
      id: entry.id,
      lane,
      channels,
      template_id: version.templateId,
      template_version_id: entry.templateVersionId,
      recipient_id: recipientId,
      data: visible,
      sealed: secrets && ctx.secrets.seal(secrets).toString("base64"),
      options: address || email || entry.optedIn ? { address, email, optedIn: entry.optedIn } : undefined,
      trace_id: entry.traceId,
      idempotency_key: entry.idempotency?.key,
      cancel_key: cancelKey,
      source: entry.source,
      resend_of: entry.resendOf,
      send_at: sendAt,
      expires_at: expiresAt,
      lifetime_seconds: version.expiresAfterSeconds,
      created_at: entry.requestedAt ?? nowText,
    };
  });
  await write(
    prepared(sql`
    with intent as (
      select * from json_to_recordset(${JSON.stringify(rows)}) as r(
        id bigint, lane belfry.lane, channels belfry.channel[], template_id int, template_version_id int,
        recipient_id bigint, data json, sealed text, options json, trace_id text, idempotency_key text, cancel_key text,
        source text, resend_of bigint, send_at timestamptz, expires_at timestamptz, lifetime_seconds int,
        created_at timestamptz)
    ), secrets as (
      insert into belfry.notification_secrets select id, decode(sealed, 'base64') from intent where sealed is not null
    )
    insert into belfry.notifications (
      id, lane, channels, template_id, template_version_id, recipient_id, data, options, trace_id, idempotency_key,
      cancel_key, source, resend_of, send_at, expires_at, lifetime_seconds, has_secrets, state, created_at)
    select id, lane, channels, template_id, template_version_id, recipient_id, data, options, trace_id, idempotency_key,
      cancel_key, source, resend_of, send_at, expires_at, lifetime_seconds, sealed is not null, 'created', created_at
    from intent`),
  );
  await keepCopyHashes(
    tx,
    rows.flatMap(({ id, options }) => copyAddresses(options?.email).map((address) => ({ id, address }))),
  );

  const dueAt = (row: (typeof rows)[number]): Date => (row.send_at && row.send_at > now ? row.send_at : now);
  const batches = [...groupBy(rows, (row) => `${row.lane} ${dueAt(row).getTime()}`).values()];
  await enqueue(
    ctx,
    tx,
    batches.map((batch) => ({
      lane: batch[0].lane,
      step: "fan-out",
      dueAt: dueAt(batch[0]),
      notificationIds: batch.map((row) => row.id),
      deliveryIds: null,
    })),
  );
}

/**
 * Records intents as part of `tx`, and returns a receipt for each submission, in order. One that is refused
 * fails alone. This is the only way in: REST, the outbox and Belfry's own sends all come through here.
 */
export async function acceptAll(
  ctx: Ctx,
  tx: Queryable,
  submissions: Submission[],
  write: Write = (insert) => tx.query(insert),
): Promise<Receipt[]> {
  const startedAt = ctx.clock.now().getTime();
  const [entries, named] = await Promise.all([
    identify(ctx, tx, submissions),
    findNamed(
      tx,
      submissions.map(({ input }) => input.to),
    ),
    ensureToday(ctx, tx),
  ]);

  // Repeats are answered first, since they must not touch the recipient again.
  const keyed = entries.flatMap((entry) => (entry.idempotency ? [{ entry, ...entry.idempotency }] : []));
  const uses = await claimKeys(
    ctx,
    tx,
    keyed.map((request) => ({ answer: answerOf(request.entry), ...request })),
  );
  const firstUsers = new Map<string, Entry>();
  for (const [index, { entry, key }] of keyed.entries()) {
    const use = uses[index];
    if (use === undefined) firstUsers.set(key, entry);
    else entry.receipt = use instanceof BelfryError ? use : { ...(use.answer as Accepted), replayed: true };
  }

  const understood: Understood[] = [];
  for (const entry of entries.filter(({ receipt }) => !receipt)) {
    const result = await understand(ctx, tx, entry);
    if (result instanceof BelfryError) entry.receipt = result;
    else understood.push(result);
  }
  const recipients = await resolveRecipients(
    ctx,
    tx,
    understood.map(({ entry }) => entry.input.to),
    named,
  );
  const intents = understood.flatMap((intent, index) => {
    const recipientId = recipients[index] as number | BelfryError;
    if (typeof recipientId === "number") return [{ recipientId, ...intent }];
    intent.entry.receipt = recipientId;
    return [];
  });
  await store(ctx, tx, intents, write);
  for (const { entry, lane } of intents) {
    reportSpan?.({
      name: "accept",
      kind: "producer",
      traceId: entry.traceId,
      id: spanIdOf(entry.id),
      parentId: entry.parentSpanId,
      startedAt,
      endedAt: ctx.clock.now().getTime(),
      attributes: {
        "belfry.notification_id": answerOf(entry).id,
        "belfry.template": entry.input.template,
        "belfry.lane": lane,
      },
    });
  }

  const refusedKeys = [...firstUsers].flatMap(([key, entry]) => (entry.receipt ? [key] : []));
  await releaseKeys(tx, refusedKeys);
  return entries.map((entry) => {
    // A twin that arrived in the same group shares the first one's refusal.
    const refusal = entry.idempotency && firstUsers.get(entry.idempotency.key)?.receipt;
    return refusal ?? entry.receipt ?? { replayed: false, ...answerOf(entry) };
  });
}

/** As `acceptAll`, in a transaction of their own. The intents travel with its commit, which saves a round trip. */
export function acceptAndCommit(ctx: Ctx, submissions: Submission[]): Promise<Receipt[]> {
  return ctx.db.transaction((tx) =>
    acceptAll(ctx, tx, submissions, (insert) =>
      tx.beforeCommit("+intents", async () => {
        await tx.query(insert);
      }),
    ),
  );
}

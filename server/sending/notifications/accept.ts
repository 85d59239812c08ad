import { z } from "zod";
import { BelfryError, invalidField } from "#server/platform/base/errors.ts";
import { newTraceId, reportSpan, spanIdOf } from "#server/platform/base/trace.ts";
import { coalesce } from "#server/platform/db/coalesce.ts";
import { only, prepared, type Queryable, sql, unseen } from "#server/platform/db/sql.ts";
import { kilobyte, megabyte } from "#server/platform/http/body-limit.ts";
import {
  claimKeys,
  type KeyedRequest,
  keyedRequest,
  releaseKeys,
} from "#server/platform/http/idempotency.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { type CompiledVersion, splitSecrets } from "#server/content/definition/version.ts";
import { formatNotificationId } from "#server/channels/messages/ids.ts";
import { type Channel, contactFieldOf, type Lane } from "#server/channels/registry.ts";
import { type ActorCtx, laneRefusal, operation } from "#server/workspace/access/operation.ts";
import { authorOf } from "#server/audience/recipients/address-changes.ts";
import { findNamed, givenBy, resolveRecipients } from "#server/audience/recipients/resolve.ts";
import { loadVersion } from "#server/content/rendering/compiled.ts";
import {
  type NewIntent,
  newIntentIds,
  writeIntents,
  type WriteOptions,
} from "#server/ledger/intents/write.ts";
import { type Accepted, acceptedSchema, type NotificationInput, notificationInput } from "./input.ts";
import { parseInput } from "#server/platform/base/validation.ts";

interface Origin extends Pick<NewIntent, "source" | "resendOf" | "requestedAt"> {
  /** Send this version instead of the published one. */
  templateVersionId?: number;
  traceId?: string;
  parentSpanId?: string;
  idempotency?: KeyedRequest;
  /** It only warms the road, and gets no span. */
  untraced?: true;
  /** It needs no opt-in. */
  optedIn?: true;
  /** The only lanes that its caller may use. */
  lanes?: readonly Lane[];
}

export interface Submission extends Origin {
  input: NotificationInput;
}

/** `replayed`: the idempotency key had been used, and this is the first use's answer. */
export type Receipt = (Accepted & { replayed: boolean }) | BelfryError;

export const sendNotification = operation({
  permission: "notifications:send",
  input: notificationInput,
  output: acceptedSchema.extend({ replayed: z.boolean() }),
  audit: { none: "The ledger is the record of sends." },
  run: (ctx, input) =>
    commitsOf(ctx)
      [sizeOf(input)](submissionBy(ctx, input, ctx.idempotencyKey))
      .then(unlessRefused),
});

export function submissionBy(ctx: ActorCtx, input: NotificationInput, key: string | undefined): Submission {
  const { actor } = ctx;
  return {
    input:
      typeof input.to === "string"
        ? input
        : Object.assign({}, input, { to: givenBy(authorOf(actor), input.to) }),
    source: actor.via,
    lanes: actor.lanes,
    traceId: ctx.traceId,
    parentSpanId: ctx.parentSpanId,
    idempotency: keyedRequest(ctx, key, input),
  };
}

function unlessRefused(receipt: Receipt): Accepted & { replayed: boolean } {
  if (receipt instanceof BelfryError) throw receipt;
  return receipt;
}

/** Sends that arrive together share a commit, but only with those of like size, so that a code waits for no attachment. */
const commitsOf = perContext((ctx) => {
  const accept = (submissions: Submission[]): Promise<Receipt[]> =>
    ctx.db.transaction((tx) => acceptAll(ctx, tx, submissions, { atCommit: true }));
  return { small: coalesce(accept), medium: coalesce(accept, 50), large: coalesce(accept, 1) };
});

function sizeOf({ data, email }: NotificationInput): "small" | "medium" | "large" {
  let bytes = JSON.stringify(data).length;
  for (const { content } of email?.attachments ?? []) bytes += content.length;
  return bytes > megabyte ? "large" : bytes > 8 * kilobyte ? "medium" : "small";
}

/**
 * Accepts sends as part of `tx`, and returns a receipt for each, in order. One that is refused fails alone.
 * REST, the outbox and Belfry's own sends all come through here.
 */
export async function acceptAll(
  ctx: Ctx,
  tx: Queryable,
  submissions: Submission[],
  writing?: WriteOptions,
): Promise<Receipt[]> {
  const startedAt = ctx.clock.now().getTime();
  const [sends, named] = await Promise.all([
    identify(ctx, tx, submissions),
    findNamed(
      tx,
      submissions.map(({ input }) => input.to),
    ),
  ]);
  // Repeats are answered first, since they must not touch the recipient again.
  const repeats = await answerRepeats(ctx, tx, sends);
  const fresh = sends.filter((send) => !repeats.has(send));
  const versions = await loadVersions(ctx, tx, fresh);
  const checked = fresh.map((send) => check(send, versions.get(send.versionId)));
  const results = await findPeople(ctx, tx, checked, named);
  const intents = results.filter((result): result is NewIntent => !(result instanceof BelfryError));
  await writeIntents(ctx, tx, intents, writing);

  // A twin that came under the same key in the same group shares the first one's refusal.
  const refusals = new Map<string | number, BelfryError>();
  for (const [index, send] of fresh.entries()) {
    const result = results[index] as NewIntent | BelfryError;
    if (result instanceof BelfryError) refusals.set(keyOrId(send), result);
    else if (!send.submission.untraced) traceAcceptance(ctx, send, result.lane, startedAt);
  }
  await releaseKeys(
    tx,
    [...refusals.keys()].filter((key) => typeof key === "string"),
  );
  return sends.map(
    (send) => refusals.get(keyOrId(send)) ?? repeats.get(send) ?? { replayed: false, ...send.answer },
  );
}

interface Send {
  submission: Submission;
  id: number;
  /** Undefined if its template is not published. */
  versionId: number | undefined;
  /** What its caller hears if it is accepted. */
  answer: Accepted;
}

const keyOrId = ({ submission, id }: Send): string | number => submission.idempotency?.key ?? id;

/** One statement gives every submission its id and its template's published version. */
async function identify(ctx: Ctx, tx: Queryable, submissions: Submission[]): Promise<Send[]> {
  const keys = [...new Set(submissions.map(({ input }) => input.template))];
  const { ids, versions } = await tx.one<{ ids: number[]; versions: [key: string, id: number][] | null }>(
    prepared(sql`
    select ${newIntentIds(ctx, submissions.length)} as ids,
      json_agg(json_build_array(key, published_version_id)) as versions
    from belfry.templates
    where key = any(${unseen(keys, "text[]")}) and archived_at is null and published_version_id is not null`),
  );
  const published = new Map(versions);
  return submissions.map((submission, index) => {
    const id = ids[index] as number;
    return {
      submission,
      id,
      versionId: submission.templateVersionId ?? published.get(submission.input.template),
      answer: { id: formatNotificationId(id), traceId: submission.traceId ?? newTraceId() },
    };
  });
}

/** Stores each new idempotency key with its answer, and gives the receipts of the sends whose key had been used. */
async function answerRepeats(ctx: Ctx, tx: Queryable, sends: Send[]): Promise<Map<Send, Receipt>> {
  const keyed = sends.flatMap((send) => {
    const { idempotency } = send.submission;
    return idempotency ? [{ send, answer: send.answer, ...idempotency }] : [];
  });
  const uses = await claimKeys(ctx, tx, keyed);
  const repeats = new Map<Send, Receipt>();
  for (const [index, { send }] of keyed.entries()) {
    const use = uses[index];
    if (use)
      repeats.set(send, use instanceof BelfryError ? use : { ...(use.answer as Accepted), replayed: true });
  }
  return repeats;
}

async function loadVersions(
  ctx: Ctx,
  tx: Queryable,
  sends: Send[],
): Promise<Map<number | undefined, CompiledVersion>> {
  const versions = new Map<number, CompiledVersion>();
  for (const { versionId } of sends)
    if (versionId && !versions.has(versionId)) versions.set(versionId, await loadVersion(ctx, tx, versionId));
  return versions;
}

interface Checked {
  send: Send;
  version: CompiledVersion;
  lane: Lane;
  channels: Channel[];
}

function check(send: Send, version: CompiledVersion | undefined): Checked | BelfryError {
  const { input } = send.submission;
  const { template, data, sendAt, expiresAt } = input;
  if (!version) return invalidField("template", `There is no published template "${template}".`);
  const lane = input.lane ?? version.lane;
  const refusal = laneRefusal(send.submission, lane);
  if (refusal) return refusal;
  const channels = input.channels ? [...new Set(input.channels)] : defaultChannels(input, version.channels);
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
  return { send, version, channels, lane };
}

/** A code that also went to the person's other channels would prove nothing about the new address. */
function defaultChannels({ address }: NotificationInput, written: Channel[]): Channel[] {
  if (!address?.email && !address?.phone) return written;
  return written.filter((channel) => {
    const field = contactFieldOf(channel);
    return field && address[field];
  });
}

/** Finds, makes or updates the recipient of each send that passed its check, which makes it an intent. */
async function findPeople(
  ctx: Ctx,
  tx: Queryable,
  checked: (Checked | BelfryError)[],
  named: Map<string, number | undefined>,
): Promise<(NewIntent | BelfryError)[]> {
  const refs = checked.flatMap((one) => (one instanceof BelfryError ? [] : one.send.submission.input.to));
  const people = (await resolveRecipients(ctx, tx, refs, named)).values();
  return checked.map((one) => {
    if (one instanceof BelfryError) return one;
    const person = people.next().value as number | BelfryError;
    return person instanceof BelfryError ? person : intentOf(one, person);
  });
}

function intentOf({ send, version, lane, channels }: Checked, recipientId: number): NewIntent {
  const { input, source, templateVersionId, optedIn, idempotency, resendOf, requestedAt } = send.submission;
  const { address, email } = input;
  const { visible, secrets } = splitSecrets(input.data, version.secretVariables);
  return {
    id: send.id,
    source,
    traceId: send.answer.traceId,
    lane,
    channels,
    template: {
      id: version.templateId,
      pinnedVersionId: templateVersionId,
      lifetimeSeconds: version.expiresAfterSeconds,
    },
    to: { recipientId },
    data: visible,
    secrets,
    options: address || email || optedIn ? { address, email, optedIn } : undefined,
    idempotencyKey: idempotency?.key,
    cancelKey: input.cancelKey,
    resendOf,
    sendAt: input.sendAt,
    expiresAt: input.expiresAt,
    requestedAt,
  };
}

function traceAcceptance(ctx: Ctx, { id, answer, submission }: Send, lane: Lane, startedAt: number): void {
  reportSpan?.({
    name: "accept",
    kind: "producer",
    traceId: answer.traceId,
    id: spanIdOf(id),
    parentId: submission.parentSpanId,
    startedAt,
    endedAt: ctx.clock.now().getTime(),
    attributes: {
      "belfry.notification_id": answer.id,
      "belfry.template": submission.input.template,
      "belfry.lane": lane,
    },
  });
}

/** For Belfry's own sends, which need no permission. They are accepted all or none, and it answers for the first. */
export function acceptOwnSends(
  ctx: Ctx,
  given: z.input<typeof notificationInput>[],
  origin: Origin,
): Promise<Accepted> {
  const submissions = given.map((one) => ({ ...origin, input: parseInput(notificationInput, one) }));
  return ctx.db.transaction(async (tx) => {
    const { id, traceId } = only((await acceptAll(ctx, tx, submissions)).map(unlessRefused));
    return { id, traceId };
  });
}

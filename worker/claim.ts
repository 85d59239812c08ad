import { expectedSignals } from "#server/providers/accounts/signals.ts";
import { requestTopUp } from "#server/sending/campaigns/run/jobs.ts";
import { slowStreamOf, type TakenRow, wake, wakeQueues } from "#server/ledger/backlog/backlog.ts";
import { idsOf } from "#server/channels/messages/ids.ts";
import { storeSlots, withSlot } from "#server/ledger/rules/frequency.ts";
import { transition } from "#server/ledger/deliveries/transitions.ts";
import { isLanePaused } from "#server/providers/health/pauses.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { only, prepared, type Queryable, sql } from "#server/platform/db/sql.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { takes } from "#server/providers/accounts/traffic.ts";
import { stagingSandbox } from "#server/providers/health/sandbox.ts";
import { attachedBytes, type AttachmentRoom } from "./attachments.ts";
import type { Batch, Request, SendingStream } from "./batch.ts";
import { createDispatcher, type Dispatcher } from "./dispatcher.ts";
import { withFairShare } from "./fair-share.ts";
import { learnFrom } from "./learn.ts";
import { planClaim, sendOf } from "./plan.ts";
import type { Ready } from "./render.ts";
import { requestKeyOf } from "./requests.ts";
import { chooseRoute, takePermits } from "./routing.ts";
import type { Scene } from "./scene.ts";
import { deferDeliveries, endDeliveries, putBack } from "./set-aside.ts";
import { readSetup } from "./setup.ts";
import type { Slow } from "./slow-messages.ts";
import { withinSmsBudget } from "./sms-budget.ts";
import { loadSubjects, trafficOf } from "./subjects.ts";
import { separateQueues } from "./take.ts";

function dispatcherFor(
  {
    stream,
    settings,
    usable,
    senderDomains,
  }: Pick<Scene, "stream" | "settings" | "usable" | "senderDomains">,
  now: number,
): Dispatcher {
  return createDispatcher(usable, {
    lane: stream.lane,
    now,
    maxAttempts: settings.retry.maxAttempts,
    senderDomains,
  });
}

async function readScene(ctx: Ctx, stream: SendingStream): Promise<Scene> {
  const { providers: all, pauses, settings, categories, allowTo, ...setup } = await readSetup(ctx);
  const senderDomains = stream.step === "email" ? setup.senderDomains : undefined;
  const providers = all.filter((provider) => provider.channel === stream.step);
  const paused = isLanePaused(pauses, stream.lane);
  const usable = paused ? [] : providers.filter(({ key }) => !pauses({ provider: key }));
  const sandbox = paused || !allowTo ? undefined : await stagingSandbox(ctx, stream.step);
  const now = ctx.clock.now().getTime();
  const dispatcher = dispatcherFor({ stream, settings, usable, senderDomains }, now);
  return {
    ctx,
    stream,
    settings: withFairShare(settings, stream, dispatcher.routeOf(null)),
    categories,
    providers,
    usable,
    senderDomains,
    allowTo,
    sandbox,
    now,
    dispatcher,
    room: 0,
  };
}

/** Where traffic has separate queues, any provider may be some queue's first choice. */
function roomFor({ dispatcher, usable, stream, now }: Scene, claimant: Claimant, separate: boolean): number {
  const routes = separate
    ? usable.filter((one) => takes(one, stream.lane, {})).map((one) => chooseRoute([one], stream.lane, now))
    : [dispatcher.routeOf(null)];
  const open = routes.flatMap((route) => route.shares).filter(({ capacity }) => capacity > 0);
  if (open.length === 0) return 0;
  const room = claimant.room(Math.max(...open.map(({ provider }) => adapterFor(provider.type).batchSize)));
  return separate ? room : Math.min(room, dispatcher.routeOf(null).capacity);
}

/** Keeps the requests that their provider's limiter lets out, and puts the others back. */
async function withinRates(
  scene: Scene,
  tx: Queryable,
  requests: Request<Ready>[],
): Promise<Request<Ready>[]> {
  const kept: Request<Ready>[] = [];
  for (const [known, wanted] of groupBy(requests, (request) => request.provider)) {
    const index = scene.usable.indexOf(known);
    const { provider, permitted } =
      index === -1
        ? { provider: known, permitted: known === scene.sandbox ? wanted : [] }
        : await takePermits(scene.ctx, known, scene.stream.lane, wanted);
    if (index !== -1) scene.usable[index] = provider;
    // A refund must start from the health that has this spending in it.
    for (const request of permitted) kept.push(Object.assign(request, { provider }));
    const refused: Record<"inLine" | "aside", Ready[]> = { inLine: [], aside: [] };
    for (const { members } of wanted.slice(permitted.length)) {
      // Where its kind of traffic has another provider to go to, a request waits for this one out of the way.
      const inLine = members.every((member) => {
        const { shares } = scene.dispatcher.routeOf(trafficOf(member));
        return shares.length === 1 && shares[0]?.provider === known;
      });
      (inLine ? refused.inLine : refused.aside).push(...members);
    }
    const { nextAt } = chooseRoute(index === -1 ? [] : [provider], scene.stream.lane, scene.now);
    await putBack(scene, tx, refused.inLine);
    await putBack(scene, tx, refused.aside, nextAt);
  }
  return kept;
}

function keeping(requests: Request<Ready>[], keep: (member: Ready) => boolean): Request<Ready>[] {
  return requests
    .map((request) => (request.repeat ? request : { ...request, members: request.members.filter(keep) }))
    .filter((request) => request.members.length > 0);
}

/** Takes each person's frequency slots. Whoever another worker reached meanwhile is put back, to be decided again. */
async function withinCaps(
  scene: Scene,
  tx: Queryable,
  requests: Request<Ready>[],
): Promise<Request<Ready>[]> {
  if (scene.stream.lane === "critical") return requests;
  const members = requests.flatMap((request) => (request.repeat ? [] : request.members));
  const updates = [...groupBy(members, (member) => member.delivery.recipientId)].map(
    ([recipientId, sends]) => ({
      recipientId,
      readVersion: sends[0].person?.slotsVersion ?? null,
      slots: sends.reduce(
        (slots, send) => withSlot(sendOf(send, scene.now), slots, scene.settings.caps),
        sends[0].person?.slots ?? [],
      ),
    }),
  );
  const raced = await storeSlots(tx, scene.stream.step, updates);
  if (raced.size === 0) return requests;
  await putBack(
    scene,
    tx,
    members.filter((member) => raced.has(member.delivery.recipientId)),
  );
  return keeping(requests, (member) => !raced.has(member.delivery.recipientId));
}

/** Writes down, before any call, who is sending what: all that recovery needs if this worker dies. */
async function markSending(
  scene: Scene,
  tx: Queryable,
  workerId: string,
  requests: Request<Ready>[],
): Promise<Batch> {
  const { stream, settings, allowTo, now } = scene;
  const ids = idsOf(requests.flatMap((request) => request.members.map((member) => member.delivery)));
  const at = new Date(now);
  const { id } = only(
    await tx.query<{ id: number }>(
      prepared(sql`
      insert into belfry.backlog (lane, step, owner, due_at, review_at, waiting_since, notification_ids, delivery_ids)
      values (${stream.lane}, ${stream.step}, ${workerId}, ${at}, ${at}, ${at}, ${ids.notificationIds}, ${ids.deliveryIds})
      returning id`),
    ),
  );
  const signalsOf = expectedSignals(scene.ctx, settings);
  const moves = requests.flatMap((request) => {
    if (adapterFor(request.provider.type).deduplicates) request.key ??= requestKeyOf(request.members);
    return request.members.map(
      ({ delivery, message, version, locale, variables, intent, category, renderedAt }) => ({
        key: delivery,
        set: {
          batchId: id,
          claimedAt: renderedAt,
          providerId: request.provider.id,
          signals: signalsOf(request.provider, { intent, category, version }),
          templateVersionId: version.id,
          address: message.to,
          locale,
          variables,
          requestKey: request.key ?? null,
          reason: null,
        },
      }),
    );
  });
  const claimed = new Set((await transition(tx, "claim", moves)).map((move) => move.key.id));
  const sending = keeping(requests, (member) => claimed.has(member.delivery.id));
  let attached = 0;
  for (const { members } of sending) for (const { intent } of members) attached += attachedBytes(intent);
  return { id, stream, settings, allowTo, requests: sending, attachedBytes: attached };
}

/** Sets the stream's job for when a provider can next take something, judged by what this claim has spent. */
async function wakeWithCapacity(
  scene: Scene,
  tx: Queryable,
  traffic: string[] | undefined,
  slowToo: boolean,
): Promise<void> {
  const { ctx, stream } = scene;
  const now = ctx.clock.now().getTime();
  const dispatcher = dispatcherFor(scene, now);
  const nextAt = (kind: string | null): Date => new Date(dispatcher.routeOf(kind).nextAt);
  const notBefore = nextAt(null).getTime() > now ? nextAt(null) : undefined;
  if (slowToo) await wake(ctx, tx, slowStreamOf(stream), notBefore);
  await (traffic
    ? wakeQueues(ctx, tx, stream, new Map(traffic.map((kind) => [kind, nextAt(kind)])))
    : wake(ctx, tx, stream, notBefore));
}

export interface Claimant {
  workerId: string;
  /** How many deliveries it can take, given the size of the provider's requests. */
  room(requestSize: number): number;
  roomForAttachments: AttachmentRoom;
  /** Called before the commit. If the claim then fails, the batch may or may not exist. */
  onClaim(batch: Batch): void;
}

/** Where a claim gets its rows, and where it leaves the deliveries that are slow to render. */
export interface Source {
  isSlow: boolean;
  take(scene: Scene, tx: Queryable, queues: string[] | undefined): Promise<TakenRow[]>;
  leaveSlow(tx: Queryable, slow: Slow[]): Promise<void>;
}

/** How many of the deliveries that a claim took needed a provider, and how many did not. */
export interface Tally {
  sendable: number;
  setAside: number;
}

/** Claims the stream's next batch in one short transaction, reading consent as it is at this moment. */
export async function claimBatch(
  ctx: Ctx,
  stream: SendingStream,
  claimant: Claimant,
  source: Source,
): Promise<Tally> {
  const scene = await readScene(ctx, stream);
  const queues = await separateQueues(scene);
  scene.room = roomFor(scene, claimant, queues !== undefined);
  const tally = { sendable: 0, setAside: 0 };
  /** Counted against quota and budget, and not yet part of a batch. */
  let paidFor: Request<Ready>[] = [];

  async function claim(tx: Queryable): Promise<void> {
    const rows = await source.take(scene, tx, queues);
    const traffic = new Set(queues);
    if (rows.length > 0) {
      const subjects = await loadSubjects(scene, tx, rows, claimant.roomForAttachments);
      if (queues) for (const subject of subjects) traffic.add(trafficOf(subject));
      const plan = planClaim(scene, subjects);
      paidFor = await withinSmsBudget(scene, plan, await withinRates(scene, tx, plan.requests));
      const requests = await withinCaps(scene, tx, paidFor);
      if (requests.length > 0) claimant.onClaim(await markSending(scene, tx, claimant.workerId, requests));
      paidFor = [];
      await endDeliveries(scene, tx, plan.ended);
      await deferDeliveries(scene, tx, plan.deferred);
      if (plan.slow.length > 0) await source.leaveSlow(tx, plan.slow);
      for (const [retryAt, group] of groupBy(plan.waiting, (waiting) => waiting.retryAt)) {
        const waiting = group.map(({ subject }) => subject);
        await putBack(scene, tx, waiting, retryAt);
      }
      tally.setAside = plan.ended.length + plan.deferred.length + plan.slow.length;
      tally.sendable = subjects.length - tally.setAside;
    }
    for (const campaignId of new Set(rows.map((row) => row.campaignId))) {
      if (campaignId !== null) await requestTopUp(ctx, tx, { campaignId, channel: stream.step });
    }
    await wakeWithCapacity(scene, tx, queues && [...traffic], source.isSlow);
  }

  await ctx.db.transaction(claim).catch(async (error: unknown) => {
    const uncalled = paidFor.map((request) => ({ request, startedAt: scene.now, endedAt: scene.now }));
    await learnFrom(ctx, stream.lane, uncalled).catch(() => {});
    throw error;
  });
  return tally;
}

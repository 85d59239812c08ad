import pLimit from "p-limit";
import { type DeliveryKey, formatDeliveryId } from "#server/channels/messages/ids.ts";
import { applyProviderEvents } from "./provider-events.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { takesCallbacks } from "#server/platform/network/local-hosts.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { recentProviders } from "../accounts/store.ts";

// A provider gives up on a callback within seconds, so messages that stay `sent` are asked after.

/** The wait before each question. Twilio may queue a message for ten hours. */
const waitSeconds = [900, 7200, 43_200];
/** Where no callback can reach us these come first, so that a refused code is still worth sending elsewhere. */
const promptWaitSeconds = [2, 5, 15, 60, 240];

function waitsFor(ctx: Ctx): number[] {
  return takesCallbacks(ctx.config.url) ? waitSeconds : [...promptWaitSeconds, ...waitSeconds];
}

/** For each run of the chore. */
const maxQuestions = 50;
const maxCleared = 5000;
const concurrency = 10;
/** When callbacks fail wholesale, questions fall behind. One this overdue is dropped. */
const staleHours = 48;

/** Call with the record of their acceptance. */
export async function schedulePolls(ctx: Ctx, tx: Queryable, keys: DeliveryKey[]): Promise<void> {
  if (keys.length === 0) return;
  await tx.query(sql`
    insert into belfry.status_polls (notification_id, delivery_id, due_at)
    select *, ${ctx.clock.now()}::timestamptz + ${waitsFor(ctx)[0]} * interval '1 second'
    from unnest(${keys.map((key) => key.notificationId)}::bigint[], ${keys.map((key) => key.id)}::bigint[])
    on conflict (notification_id, delivery_id) do update set due_at = excluded.due_at, asked = 0`);
}

interface Question extends DeliveryKey {
  providerId: number;
  providerMessageId: string;
}

/** Forgets the due messages that have ended, and counts a question against each of those that it returns. */
function takeQuestions(ctx: Ctx): Promise<Question[]> {
  const now = ctx.clock.now();
  return ctx.db.query<Question>(sql`
    with due as (
      select * from belfry.status_polls where due_at <= ${now} order by due_at limit ${maxCleared} for update skip locked
    ), looked_at as (
      select due.*, d.provider_id, d.provider_message_id,
        d.provider_id is not null and due_at > ${now}::timestamptz - ${staleHours} * interval '1 hour' as open
      from due left join lateral (
        select provider_id, provider_message_id from belfry.deliveries
        where notification_id = due.notification_id and id = due.delivery_id
          and state = 'sent' and provider_message_id is not null offset 0
      ) d on true
    ), chosen as (
      select *, (${waitsFor(ctx)}::int[])[asked + 2] as next_wait from looked_at where open order by asked, due_at limit ${maxQuestions}
    ), ended as (
      delete from belfry.status_polls where (notification_id, delivery_id) in (
        select notification_id, delivery_id from looked_at where not open
        union all select notification_id, delivery_id from chosen where next_wait is null)
    ), moved_on as (
      update belfry.status_polls p set asked = p.asked + 1, due_at = ${now}::timestamptz + next_wait * interval '1 second'
      from chosen c where (p.notification_id, p.delivery_id) = (c.notification_id, c.delivery_id) and next_wait is not null
    )
    select notification_id, delivery_id as id, provider_id, provider_message_id from chosen`);
}

export async function pollUnfinished(ctx: Ctx, stopping?: AbortSignal): Promise<void> {
  const questions = await takeQuestions(ctx);
  if (questions.length === 0) return;
  const providers = [...(await recentProviders(ctx).get()).values()];
  for (const [providerId, own] of groupBy(questions, (question) => question.providerId)) {
    const provider = providers.find(({ id }) => id === providerId);
    if (!provider?.config) continue;
    const { type, config } = provider;
    const answers = await pLimit(concurrency).map(own, (question) => {
      const sent = { ...question, deliveryId: formatDeliveryId(question) };
      return stopping?.aborted ? undefined : adapterFor(type).poll?.(config, sent, ctx.clock.now());
    });
    const events = answers.filter((event) => event !== undefined);
    await applyProviderEvents(ctx, providerId, events);
  }
}

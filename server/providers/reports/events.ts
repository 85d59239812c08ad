import { applyProviderEvents } from "./provider-events.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { ProviderEvent, UnlinkedEvent, Webhook } from "#server/channels/adapter/adapter.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import { dayMs, minuteMs } from "#server/platform/time/durations.ts";
import { normalizeEmail } from "#server/channels/messages/addresses.ts";
import { type DeliveryKey, formatDeliveryId } from "#server/channels/messages/ids.ts";

/** Mail servers give up after five days at most. */
const longestDelayMs = 7 * dayMs;
/** The provider's clock is not ours, and a send is recorded only after its answer. */
const clockSlackMs = minuteMs;
const maxCandidates = 50;

interface Candidate extends DeliveryKey {
  /** Which of the events it is for, from 1. */
  position: number;
  sentAt: number;
  providerMessageId: string | null;
}

/** For each event, the emails that this provider took for its address in the days before it, newest first. */
function candidatesOf(db: Queryable, providerId: number, events: UnlinkedEvent[]): Promise<Candidate[]> {
  const addresses = events.map(({ recipient }) => normalizeEmail(recipient) ?? "");
  const times = events.map(({ at }) => at.getTime());
  return db.query<Candidate>(sql`
    select e.position, d.*
    from unnest(${addresses}::text[], ${times}::bigint[]) with ordinality as e(address, at, position)
    join belfry.recipients r on r.email = e.address
    cross join lateral (
      select notification_id, id, belfry.ms(sent_at) as sent_at, provider_message_id from belfry.deliveries
      where recipient_id = r.id and channel = 'email' and address = e.address and provider_id = ${providerId}
        and e.at - belfry.ms(sent_at) between ${-clockSlackMs}::bigint and ${longestDelayMs}::bigint
      order by notification_id desc limit ${maxCandidates}
    ) d
    order by d.sent_at desc, d.id desc`);
}

function choose(
  { type, at, messageId, mention }: UnlinkedEvent,
  candidates: Candidate[],
): Candidate | undefined {
  const named = candidates.find(({ providerMessageId: id }) => id && (messageId ?? mention)?.includes(id));
  // An id that is not one of ours belongs to the account's other mail.
  if (named || messageId) return named;
  // A dead address is dead for every message, but any other failure may be another message's.
  if (type !== "bounced" && candidates.length > 1) return undefined;
  return candidates.find(({ sentAt }) => sentAt < at.getTime() + 1000) ?? candidates.at(-1);
}

/** Finds the delivery of each event by its address and time. An event that has none is dropped. */
async function linkEvents(
  db: Queryable,
  providerId: number,
  events: UnlinkedEvent[],
): Promise<ProviderEvent[]> {
  if (events.length === 0) return [];
  const byEvent = groupBy(await candidatesOf(db, providerId, events), ({ position }) => position);
  return events.flatMap((event, index) => {
    const delivery = choose(event, byEvent.get(index + 1) ?? []);
    return delivery ? [{ ...event, deliveryId: formatDeliveryId(delivery) }] : [];
  });
}

/** A campaign causes an event a message, so each process notes a provider's arrivals this often at most. */
const noteEveryMs = 10_000;
const lastNoted = perContext(() => new Map<number, number>());

/** Applies what a provider has told us unasked, and notes that it is in touch. */
export async function receiveEvents(ctx: Ctx, providerId: number, events: Webhook["events"]): Promise<void> {
  const linked = events.filter((event) => event.deliveryId !== undefined);
  const unlinked = events.filter((event) => event.deliveryId === undefined);
  const found = await linkEvents(ctx.db, providerId, unlinked);
  await applyProviderEvents(ctx, providerId, [...linked, ...found]);
  const now = ctx.clock.now();
  if (now.getTime() - (lastNoted(ctx).get(providerId) ?? 0) < noteEveryMs) return;
  lastNoted(ctx).set(providerId, now.getTime());
  await ctx.db.query(sql`
    insert into belfry.last_provider_events as e values (${providerId}, ${now})
    on conflict (provider_id) do update set at = greatest(e.at, excluded.at)`);
}

export async function lastEventTimes(db: Queryable): Promise<Map<number, Date>> {
  const rows = await db.query<{ providerId: number; at: Date }>(
    sql`select * from belfry.last_provider_events`,
  );
  return new Map(rows.map(({ providerId, at }) => [providerId, at]));
}

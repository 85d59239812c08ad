import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import type { WebhookEndpoint } from "#server/platform/generated/client.ts";
import { isDatabaseOutage } from "#server/platform/db/outage.ts";
import { prepared, type Sql, sql } from "#server/platform/db/sql.ts";
import { type EventRow, payloadOf, selectEvents } from "./payload.ts";
import { createPoster, type Poster, timeoutSeconds } from "./post.ts";

/** The wait after each failure of one event: a little over three days in all. */
const retryMinutes = [5 / 60, 1, 5, 30, 120, 300, 600, 840, 1200, 1440];
const requestsAtOnce = 64;
/** An endpoint that has failed this often in a row gets one request at a time, and its other events spend no attempts. */
export const downAfter = 5;
const restMs = 30_000;
/** If its worker dies, a claimed event is due again after this. */
const claimMs = 3 * timeoutSeconds * 1000;
const attemptsKept = 20;

function claim(ctx: Ctx, endpoint: WebhookEndpoint): Promise<EventRow[]> {
  const now = ctx.clock.now();
  return selectEvents(
    ctx.db,
    sql`
      update belfry.webhook_events set due_at = ${new Date(now.getTime() + claimMs)}
      where id = any(array(
        select id from belfry.webhook_events where endpoint_id = ${endpoint.id} and due_at <= ${now}
        order by due_at, id limit ${endpoint.failuresInARow < downAfter ? requestsAtOnce : 1} for update skip locked))
      returning *`,
  );
}

async function recordAttempts(ctx: Ctx, events: EventRow[], failures: (string | null)[]): Promise<void> {
  const now = ctx.clock.now();
  const rows = events.map((event, index) => {
    const failure = failures[index] ?? null;
    const minutes = failure === null ? undefined : retryMinutes[event.failures];
    return {
      id: event.id,
      failed: failure !== null,
      due_at: minutes && new Date(now.getTime() + minutes * minuteMs * (0.9 + Math.random() / 5)),
      attempts: [...event.attempts, { at: now, failure }].slice(-attemptsKept),
    };
  });
  await ctx.db.query(sql`
    update belfry.webhook_events e set due_at = r.due_at, attempts = r.attempts, failures = failures + r.failed::int,
      delivered_at = case when not r.failed then ${now}::timestamptz end
    from json_to_recordset(${JSON.stringify(rows)}) as r(id bigint, failed boolean, due_at timestamptz, attempts jsonb)
    where e.id = r.id and e.id = any(${events.map((event) => event.id)}::bigint[])`);
}

export const healthy = { failuresInARow: 0, failingSince: null, lastFailure: null, restingUntil: null };

/** Answers from an address that has since been changed say nothing of the new one. */
export async function recordHealth(
  ctx: Ctx,
  { id, url, failuresInARow, failingSince }: WebhookEndpoint,
  failures: (string | null)[],
): Promise<void> {
  const now = ctx.clock.now();
  const inARow = failuresInARow + failures.length;
  await ctx.prisma.webhookEndpoint.updateMany({
    where: { id, url },
    data: failures.includes(null)
      ? { ...healthy, lastSuccessAt: now }
      : {
          failuresInARow: inARow,
          failingSince: failingSince ?? now,
          lastFailure: failures[0],
          restingUntil: inARow < downAfter ? null : new Date(now.getTime() + restMs),
        },
  });
}

/** Posts what is due to one endpoint. False if there was nothing to do. */
async function postRound(ctx: Ctx, poster: Poster, id: number): Promise<boolean> {
  const endpoint = await ctx.prisma.webhookEndpoint.findUnique({ where: { id, paused: false } });
  if (!endpoint || (endpoint.restingUntil && endpoint.restingUntil > ctx.clock.now())) return false;
  const events = (await claim(ctx, endpoint)).toReversed();
  if (events.length === 0) return false;
  const failures = await poster.post(endpoint, events.map(payloadOf));
  await recordAttempts(ctx, events, failures);
  await recordHealth(ctx, endpoint, failures);
  return true;
}

/** Each endpoint is served by a loop of its own, which holds no job slot and no connection while it waits. */
const loops = perContext(() => new Map<number, Promise<void>>());

async function serve(ctx: Ctx, id: number, stopping?: AbortSignal): Promise<void> {
  const poster = createPoster(ctx);
  try {
    while (!stopping?.aborted && (await postRound(ctx, poster, id)));
  } catch (err) {
    ctx.log[isDatabaseOutage(err) ? "debug" : "error"]({ err, endpointId: id }, "Could not serve a webhook");
  }
  await poster.close();
  loops(ctx).delete(id);
}

const hasDueEvent = (now: Date): Sql =>
  sql`coalesce((select min(due_at) from belfry.webhook_events where endpoint_id = w.id) <= ${now}, false)`;

/** Null if there is no endpoint. */
export const anyEndpointDue = (now: Date): Sql =>
  sql`(select bool_or(${hasDueEvent(now)}) from belfry.webhook_endpoints w where not paused)`;

/** Starts posting to every endpoint that has something due, and waits for none of them. */
export async function startDispatch(ctx: Ctx, stopping?: AbortSignal): Promise<void> {
  const due = await ctx.db.query<{ id: number }>(
    prepared(
      sql`select id from belfry.webhook_endpoints w where not paused and ${hasDueEvent(ctx.clock.now())}`,
    ),
  );
  const running = loops(ctx);
  for (const { id } of due) if (!running.has(id)) running.set(id, serve(ctx, id, stopping));
}

export async function dispatchEnded(ctx: Ctx): Promise<void> {
  await Promise.all(loops(ctx).values());
}

import { z } from "zod";
import { invalidField, notFound } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { directionOf, pageFields, pageOf, sortField, toPage } from "#server/platform/db/pagination.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { empty, type Sql, sql } from "#server/platform/db/sql.ts";
import { byKey, permission, requireEndpoint } from "./endpoints.ts";
import { type EventRow, parseEventId, payloadOf, payloadSchema, selectEvents } from "./payload.ts";
import { type EventState, eventStates } from "./vocabulary.ts";

const eventSchema = z.object({
  state: z.enum(eventStates),
  nextAttemptAt: timestampSchema.nullable().describe("Set while it waits after a failure."),
  attempts: z.array(z.object({ at: timestampSchema, failure: z.string().nullable() })),
  payload: payloadSchema,
});

/** Its last attempt failed, whether or not another is to come. The list and the replay mean the same events. */
const hasFailed = sql`delivered_at is null and failures > 0`;

const inState: Record<EventState, Sql> = {
  waiting: sql`and due_at is not null`,
  delivered: sql`and delivered_at is not null`,
  failed: sql`and ${hasFailed}`,
};

function present(row: EventRow): z.output<typeof eventSchema> {
  const ended = row.deliveredAt ? "delivered" : "failed";
  return {
    state: row.dueAt ? "waiting" : ended,
    nextAttemptAt: row.dueAt && row.failures > 0 ? row.dueAt.toISOString() : null,
    attempts: row.attempts,
    payload: payloadOf(row),
  };
}

export const listEvents = operation({
  permission,
  input: byKey.extend({
    state: z.enum(eventStates).optional().describe("`failed` includes those that wait for a retry."),
    sort: sortField(["timestamp"], "-timestamp"),
    ...pageFields(z.int()),
  }),
  output: pageOf(eventSchema),
  audit: { none: "It only reads." },
  async run(ctx, { key, state, sort, limit, cursor }) {
    const direction = directionOf(sort);
    const { id } = await requireEndpoint(ctx, key);
    const rows = await selectEvents(
      ctx.db,
      sql`
        select * from belfry.webhook_events
        where endpoint_id = ${id} ${state ? inState[state] : empty} ${cursor ? sql`and id ${direction.after} ${cursor}` : empty}
        order by id ${direction.order} limit ${limit + 1}`,
      direction,
    );
    return toPage(rows, limit, present, (row) => row.id);
  },
});

export const replayEvents = operation({
  permission,
  input: byKey.extend({
    id: z
      .string()
      .optional()
      .describe("One event, in any state. Without it, every event that has failed or awaits a retry."),
  }),
  output: z.object({ count: z.number() }),
  audit: {
    action: "webhook.replayed",
    subject: ({ key }) => key,
    details: ({ id }, { count }) => ({ id, count }),
  },
  async run(ctx, { key, id }) {
    const endpoint = await requireEndpoint(ctx, key);
    const row = id === undefined ? undefined : parseEventId(id);
    if (id !== undefined && row === undefined)
      throw invalidField("id", "Give an event's id, which starts with evt_.");
    const { count } = await ctx.db.one<{ count: number }>(sql`
      with replayed as (
        update belfry.webhook_events set due_at = default, delivered_at = null, failures = 0
        where endpoint_id = ${endpoint.id}
          and ${row === undefined ? hasFailed : sql`id = ${row}`}
        returning 1
      ), woken as (
        update belfry.webhook_endpoints set resting_until = null where id = ${endpoint.id}
      ) select count(*) from replayed`);
    if (id !== undefined && count === 0) throw notFound("event", id);
    return { count };
  },
});

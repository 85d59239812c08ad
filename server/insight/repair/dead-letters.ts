import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { invalidField } from "#server/platform/base/errors.ts";
import { type ActorCtx, operation } from "#server/workspace/access/operation.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { answerOf, instantSchema, type RowOf, timestampSchema } from "#server/platform/text/schemas.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { empty, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { type DeliveryKey, idsOf, parseDeliveryId } from "#server/channels/messages/ids.ts";
import { addEvents } from "#server/ledger/deliveries/events.ts";
import { deliveryCondition, deliveryFilterSchema } from "../deliveries/filter.ts";
import { replayAll } from "./replay.ts";
import {
  deliverySchema,
  presentDelivery,
  reasonSchema,
  selectDeliveries,
} from "#server/ledger/deliveries/views.ts";
import { discard } from "../deliveries/resends.ts";

/** What differs between messages that fail for one cause: addresses, numbers, ids and times. Status codes are shorter. */
const particulars = String.raw`[^\s<>]+@[^\s<>]+|\d\d:\d\d:\d\d\S*|\d+(\.\d+){3}|\+?(?=[\w-]*\d)[\w-]{8,}[\w.-]*`;

/** A short key that is the same for details which say the same thing. It holds nobody's address, so it can be in a URL. */
function answerKeyOf(detail: Sql): Sql {
  return sql`left(md5(regexp_replace(coalesce(${detail}, ''), ${particulars}, '', 'g')), 12)`;
}

/** The unknown ones may have arrived, so nothing touches them unless they are asked for by name. */
const stateSchema = z.enum(["failed", "unknown"]).default("failed");
const filterSchema = deliveryFilterSchema.extend({
  state: stateSchema,
  answer: z.string().max(32).optional().describe("A cause's `answer`."),
  lastAt: instantSchema
    .optional()
    .describe("A cause's `lastAt`. It leaves out those that have failed since."),
});
const pageSize = 500;

async function deadLetterCondition(
  ctx: Ctx,
  { answer, lastAt, ...filter }: z.output<typeof filterSchema>,
): Promise<Sql> {
  return sql`d.failed_at is not null and ${await deliveryCondition(ctx, { ...filter, state: [filter.state] })}
    ${answer ? sql`and ${answerKeyOf(sql`d.detail`)} = ${answer}` : empty}
    ${lastAt ? sql`and date_trunc('milliseconds', d.failed_at) <= ${lastAt}` : empty}`;
}

type Position = [notificationId: number, id: number];

/** The end of a statement that reads deliveries newest first, from just after `position`. */
function newestFirst(position: Position | null | undefined, limit: number): Sql {
  const after =
    position &&
    sql`and d.notification_id <= ${position[0]} and (d.notification_id, d.id) < (${position[0]}, ${position[1]})`;
  return sql`${after ?? empty} order by d.notification_id desc, d.id desc limit ${limit}`;
}

export const listDeadLetters = operation({
  permission: "read",
  input: filterSchema.extend(pageFields(z.tuple([z.int(), z.int()]))),
  output: pageOf(deliverySchema),
  async run(ctx, { cursor, limit, ...filter }) {
    const condition = await deadLetterCondition(ctx, filter);
    const rows = await selectDeliveries(ctx.db, sql`where ${condition} ${newestFirst(cursor, limit + 1)}`);
    return toPage(rows, limit, presentDelivery, (row): Position => [row.notificationId, row.id]);
  },
});

const causeSchema = z.object({
  state: stateSchema,
  reason: reasonSchema,
  channel: channelSchema,
  /** Null for those that neither reached one nor expired in its outage. The filter for that is `provider: null`. */
  provider: z.string().nullable(),
  template: z.string(),
  answer: z.string().describe("A key for what its members were told, apart from addresses, ids and times."),
  count: z.number(),
  /** One member's provider answer or render error. */
  example: z.string().nullable(),
  firstAt: timestampSchema,
  lastAt: timestampSchema,
});
type Cause = z.output<typeof causeSchema>;

/** Largest first. A cause's first six fields are a filter that selects its members. */
export const listDeadLetterCauses = operation({
  permission: "read",
  input: filterSchema,
  output: z.object({
    data: z.array(causeSchema).describe("The largest 200."),
    total: z.number().describe("The dead letters of all causes."),
  }),
  async run(ctx, filter) {
    const rows = await ctx.db.query<RowOf<Cause> & { total: number }>(sql`
      select d.state, d.reason, d.channel, p.key as provider, t.key as template, ${answerKeyOf(sql`d.detail`)} as answer,
        sum(count)::bigint as count, max(d.detail) as example, min(first_at) as first_at, max(last_at) as last_at,
        (sum(sum(count)) over ())::bigint as total
      from (
        select d.state, d.reason, d.channel, d.provider_id, d.template_id, d.detail, count(*),
          min(d.failed_at) as first_at, max(d.failed_at) as last_at
        from belfry.deliveries d where ${await deadLetterCondition(ctx, filter)} group by 1, 2, 3, 4, 5, 6
      ) d
      join belfry.templates t on t.id = d.template_id
      left join belfry.providers p on p.id = d.provider_id
      group by 1, 2, 3, 4, 5, 6 order by 7 desc, 5, 6 limit 200`);
    return { total: rows[0]?.total ?? 0, data: rows.map((row) => answerOf(causeSchema, row)) };
  },
});

const selectionSchema = z
  .strictObject({
    ids: z.array(z.string().max(40)).min(1).max(1000).optional(),
    filter: filterSchema.optional(),
  })
  .refine(
    (input) => (input.ids === undefined) !== (input.filter === undefined),
    "Give either ids or a filter.",
  );
type Selection = z.output<typeof selectionSchema>;

function selectionCondition(ctx: Ctx, { ids = [], filter }: Selection): Promise<Sql> | Sql {
  if (filter) return deadLetterCondition(ctx, filter);
  const keys = ids.map((id) => {
    const key = parseDeliveryId(id);
    if (!key) throw invalidField("ids", `"${id}" is not a delivery's id.`);
    return key;
  });
  const { notificationIds, deliveryIds } = idsOf(keys);
  return sql`d.failed_at is not null
    and (d.notification_id, d.id) in (select * from unnest(${notificationIds}::bigint[], ${deliveryIds}::bigint[]))`;
}

/** Acts on the selected dead letters a page at a time, each in its own transaction, and counts those it moved. */
async function actOn(
  ctx: ActorCtx,
  selection: Selection,
  act: (tx: Queryable, keys: DeliveryKey[]) => Promise<number>,
): Promise<number> {
  const condition = await selectionCondition(ctx, selection);
  let count = 0;
  for (let last: DeliveryKey | undefined; ;) {
    const keys = await ctx.db.query<DeliveryKey>(sql`
      select notification_id, id from belfry.deliveries d
      where ${condition} ${newestFirst(last && [last.notificationId, last.id], pageSize)}`);
    if (keys.length > 0) count += await ctx.db.transaction((tx) => act(tx, keys));
    if (keys.length < pageSize) return count;
    last = keys.at(-1);
  }
}

export const replayDeadLetters = operation({
  permission: "deliveries:act",
  input: selectionSchema,
  output: z.object({
    replayed: z.number(),
    refused: z.array(z.object({ message: z.string(), count: z.number() })),
  }),
  audit: { action: "dead_letters.replayed", details: (_input, { replayed }) => ({ replayed }) },
  async run(ctx, selection) {
    const refused = new Map<string, number>();
    const replayed = await actOn(ctx, selection, async (tx, keys) => {
      const { count, refusals } = await replayAll(ctx, tx, keys);
      for (const message of refusals) refused.set(message, (refused.get(message) ?? 0) + 1);
      return count;
    });
    return { replayed, refused: [...refused].map(([message, count]) => ({ message, count })) };
  },
});

/** They leave the list, and keep their state and their history. */
export const discardDeadLetters = operation({
  permission: "deliveries:act",
  input: selectionSchema,
  output: z.object({ discarded: z.number() }),
  audit: { action: "dead_letters.discarded", details: (_input, outcome) => outcome },
  async run(ctx, selection) {
    const event = { at: ctx.clock.now(), type: "discarded", detail: { by: ctx.actor.name } } as const;
    const discarded = await actOn(ctx, selection, async (tx, keys) => {
      const events = (await discard(tx, keys)).map((key) => ({ key, ...event }));
      await addEvents(tx, events);
      return events.length;
    });
    return { discarded };
  },
});

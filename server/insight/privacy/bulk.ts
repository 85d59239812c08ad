import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { conflict } from "#server/platform/base/errors.ts";
import { type ActorCtx, operation } from "#server/workspace/access/operation.ts";
import type { Actor } from "#server/workspace/access/permissions.ts";
import { addJob } from "#server/platform/runtime/queue.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { sourceOf } from "#server/audience/consent/history.ts";
import { leaveMarketing } from "#server/audience/consent/leave.ts";
import { erasePeople } from "./erase.ts";
import { filterDetails } from "#server/audience/people/audit.ts";
import { findRecipientIds, recipientIdSchema } from "#server/audience/people/identity.ts";
import { requireList } from "#server/audience/recipients/lists.ts";
import { type Move, moveMembers, withTwinWhoLeft } from "#server/audience/recipients/memberships.ts";
import {
  countRecipients,
  type Filter,
  filterFields,
  findRecipients,
} from "#server/audience/recipients/search.ts";
import { formatNumber } from "#server/platform/text/counts.ts";

const batchSize = 2000;

const actionSchema = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("addToList"), list: keySchema }),
  z.strictObject({ type: z.literal("unsubscribeFromList"), list: keySchema }),
  z.strictObject({ type: z.literal("leaveMarketing") }),
  z.strictObject({ type: z.literal("delete") }),
]);
type Action = z.output<typeof actionSchema>;

const skipReasons = ["guest", "left", "unconfirmed", "already"] as const;

const resultSchema = z.object({
  processed: z.number(),
  changed: z.number(),
  /** The rest of those processed, by why nothing changed for them. */
  skipped: z.partialRecord(z.enum(skipReasons), z.number()),
  /** When it is not `finished`, workers do the rest. */
  finished: z.boolean(),
});
type Result = z.output<typeof resultSchema>;
type Effect = Pick<Result, "changed" | "skipped">;

function changedOf(ids: number[], changed: number): Effect {
  return { changed, skipped: changed < ids.length ? { already: ids.length - changed } : {} };
}

/** Like an import, this brings back nobody who left, and confirms for nobody. */
async function addToList(ctx: ActorCtx, tx: Queryable, list: Move["list"], ids: number[]): Promise<Effect> {
  const twins = await withTwinWhoLeft(tx, list.id, ids);
  const people = await tx.query<{ id: number; skip: (typeof skipReasons)[number] | null }>(sql`
    select r.id, case
      when m.state = 'subscribed' then 'already'
      when m.state = 'pending' then 'unconfirmed'
      when m.state = 'unsubscribed' or r.id = any(${twins}::bigint[]) then 'left'
      when r.guest then 'guest' end as skip
    from belfry.recipients r left join belfry.list_members m on m.list_id = ${list.id} and m.recipient_id = r.id
    where r.id = any(${ids})`);
  const recipientIds = people.filter(({ skip }) => !skip).map(({ id }) => id);
  const source = sourceOf(ctx.actor);
  const added = await moveMembers(ctx, tx, { list, recipientIds, to: "subscribed", from: [], source });
  const { changed, skipped } = changedOf(recipientIds, added.length);
  for (const { skip } of people) if (skip) skipped[skip] = (skipped[skip] ?? 0) + 1;
  return { changed, skipped };
}

async function apply(ctx: ActorCtx, tx: Queryable, action: Action, ids: number[]): Promise<Effect> {
  const source = sourceOf(ctx.actor);
  if (action.type === "delete") {
    await erasePeople(ctx, tx, ids);
    return changedOf(ids, ids.length);
  }
  if (action.type === "leaveMarketing") return changedOf(ids, await leaveMarketing(ctx, tx, ids, source));
  const list = await requireList(tx, action.list);
  if (action.type === "addToList") return addToList(ctx, tx, list, ids);
  const from = ["pending" as const, "subscribed" as const];
  const moved = await moveMembers(ctx, tx, { list, recipientIds: ids, to: "unsubscribed", from, source });
  return changedOf(ids, moved.length);
}

interface BulkJob {
  actor: Actor;
  action: Action;
  filter: Filter;
  beforeId?: number;
}

/** Acts on one batch, newest first, and leaves a job for the rest. Every action can safely be repeated. */
async function step(ctx: Ctx, job: BulkJob): Promise<Result> {
  const found = await findRecipients(ctx, job.filter, batchSize + 1, job.beforeId);
  const ids = found.slice(0, batchSize).map(({ id }) => id);
  const finished = found.length <= batchSize;
  return ctx.db.transaction(async (tx) => {
    const effect = await apply({ ...ctx, actor: job.actor }, tx, job.action, ids);
    const payload = { ...job, beforeId: ids.at(-1) };
    if (!finished) await addJob(ctx, tx, { task: "recipients:bulk", key: randomUUID(), payload });
    return { processed: ids.length, ...effect, finished };
  });
}

export async function continueBulkAction(ctx: Ctx, job: BulkJob): Promise<void> {
  const keys = [job.filter.list, "list" in job.action ? job.action.list : undefined];
  for (const key of keys) {
    // The list was deleted meanwhile, and the rest of the work with it.
    if (key !== undefined && !(await ctx.prisma.list.findUnique({ where: { key } }))) return;
  }
  const { segment } = job.filter;
  if (segment !== undefined && !(await ctx.prisma.segment.findUnique({ where: { key: segment } }))) return;
  await step(ctx, job);
}

export const actOnRecipients = operation({
  permission: "recipients:write",
  input: z
    .strictObject({
      action: actionSchema,
      ids: z.array(recipientIdSchema).max(batchSize).optional(),
      filter: z
        .strictObject(filterFields)
        .refine(({ q }) => q !== "", { path: ["q"], error: "It is empty. To act on everyone, leave it out." })
        .optional(),
      atMost: z
        .int()
        .min(0)
        .optional()
        .describe("Refuses the action if `filter` matches more people than this."),
    })
    .refine(({ ids, filter }) => !ids !== !filter, "Give either `ids` or `filter`."),
  output: resultSchema,
  audit: {
    action: "recipients.changed",
    details: ({ action, filter }, outcome) => ({
      ...action,
      filter: filter && filterDetails(filter),
      ...outcome,
    }),
  },
  async run(ctx, { action, ids = [], filter, atMost }) {
    if (filter && atMost !== undefined) {
      const { count } = await countRecipients(ctx, filter);
      const more = `${formatNumber(count)} people match, which is more than the ${formatNumber(atMost)} that you saw`;
      if (count > atMost) throw conflict(`Nothing was done: ${more}.`);
    }
    if (filter) return step(ctx, { actor: ctx.actor, action, filter });
    const found = (await findRecipientIds(ctx.db, ids)).filter((id) => id !== undefined);
    const effect = await ctx.db.transaction((tx) => apply(ctx, tx, action, found));
    return { processed: found.length, ...effect, finished: true };
  },
});

import { z } from "zod";
import { type ActorCtx, operation } from "#server/workspace/access/operation.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { recipientAudit } from "#server/audience/people/audit.ts";
import { recipientIdSchema, requireRecipientId } from "#server/audience/people/identity.ts";
import { feedQuerySchema, feedSchema, readFeed } from "./feed.ts";
import { headSchema, type Reader } from "./items.ts";
import { markAllRead, markedSchema, markItem, marksSchema, readAllSchema } from "./marks.ts";
import { signToken } from "./tokens.ts";

const oneRecipient = { id: recipientIdSchema };

async function readerOf({ db, actor }: ActorCtx, id: string): Promise<Reader> {
  return {
    recipientId: await requireRecipientId(db, id),
    seesSecrets: actor.via !== "console" && actor.permissions.includes("notifications:send"),
  };
}

export const listInboxItems = operation({
  permission: "read",
  input: feedQuerySchema.extend(oneRecipient),
  output: feedSchema,
  run: async (ctx, { id, ...query }) => readFeed(ctx, await readerOf(ctx, id), query),
});

export const markInboxItem = operation({
  permission: "recipients:write",
  input: marksSchema.extend(oneRecipient),
  output: markedSchema,
  audit: recipientAudit("inbox_item_marked"),
  run: async (ctx, { id, ...marks }) => markItem(ctx, await readerOf(ctx, id), marks),
});

export const markInboxRead = operation({
  permission: "recipients:write",
  input: readAllSchema.extend(oneRecipient),
  output: headSchema,
  audit: recipientAudit("inbox_marked_read"),
  run: async (ctx, { id, ...range }) => markAllRead(ctx, await readerOf(ctx, id), range),
});

/** Its holder reads what was sent to this person, so it takes the permission of whoever sends. */
export const createInboxToken = operation({
  permission: "notifications:send",
  input: z.strictObject({ ...oneRecipient, expiresInSeconds: z.int().min(1).max(86_400).default(3600) }),
  output: z.object({ token: z.string(), expiresAt: timestampSchema }),
  audit: recipientAudit("inbox_opened"),
  async run(ctx, { id, expiresInSeconds }) {
    const expiresAt = ctx.clock.now().getTime() + expiresInSeconds * 1000;
    const triedBy = ctx.actor.via === "console" ? ctx.actor.name : undefined;
    const token = signToken(ctx, { ...(await readerOf(ctx, id)), expiresAt, triedBy, key: ctx.actor.key });
    return { token, expiresAt: new Date(expiresAt).toISOString() };
  },
});

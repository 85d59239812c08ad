import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { notFound } from "#server/platform/base/errors.ts";
import { type ActorCtx, operation } from "#server/workspace/access/operation.ts";
import { type Page, pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { answerOf, noOutput, timestampSchema } from "#server/platform/text/schemas.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { containing, empty, type Sql, sql } from "#server/platform/db/sql.ts";
import {
  type Channel,
  channelDefinitions,
  channels,
  type Content,
  outsideChannels,
} from "#server/channels/registry.ts";
import { defuseLinks } from "#server/audience/consent/links.ts";
import { normalizeEmail, normalizePhone } from "#server/channels/messages/addresses.ts";
import { rowOfOwnId } from "#server/audience/people/identity.ts";
import { withoutEndpoint } from "#server/channels/push/webpush/subscription.ts";
import type { SealedMessage } from "#server/channels/adapter/sandbox-messages.ts";

const pollMs = 100;

interface Row extends Pick<SandboxMessage, "deliveryId" | "channel" | "secret"> {
  id: number;
  address: string;
  sealed: Buffer;
  createdAt: Date;
}

type FieldName = { [C in Channel]: keyof Content[C] }[Channel];
const fieldNames = channels.flatMap((channel) => Object.keys(channelDefinitions[channel].fields));
type TextShape = Record<FieldName, z.ZodString>;
const textShape = Object.fromEntries(fieldNames.map((name) => [name, z.string()])) as TextShape;

const messageSchema = z.object({
  deliveryId: z.string(),
  traceId: z.string(),
  channel: channelSchema,
  to: z.string(),
  secret: z.boolean(),
  /** Null when it holds secret variables and the caller may not manage providers. */
  content: z
    .object({
      ...textShape,
      receiptUrl: z.string(),
      cc: z.array(z.string()),
      bcc: z.array(z.string()),
      headers: z.record(z.string(), z.string()),
      attachments: z.array(
        z.object({ filename: z.string(), content: z.string(), contentType: z.string().optional() }),
      ),
    })
    .partial()
    .nullable(),
  createdAt: timestampSchema,
});
export type SandboxMessage = z.output<typeof messageSchema>;
type Shown = NonNullable<SandboxMessage["content"]>;

/** A person's own links act as that person, so they are only for those who may change recipients anyway. */
function withoutOwnLinks(content: Shown, deliveryId: string): Shown {
  return JSON.parse(defuseLinks(JSON.stringify({ ...content, receiptUrl: undefined }), deliveryId)) as Shown;
}

function present(ctx: ActorCtx, row: Row): SandboxMessage {
  const { content, envelope, traceId, receiptUrl } = ctx.secrets.open(row.sealed) as SealedMessage;
  const { permissions } = ctx.actor;
  // Whoever manages providers could route these secrets anywhere already.
  const hidden = row.secret && !permissions.includes("providers:write");
  const whole = { ...content, ...envelope, receiptUrl };
  const shown = permissions.includes("recipients:write") ? whole : withoutOwnLinks(whole, row.deliveryId);
  const to = withoutEndpoint(row.address);
  return answerOf(messageSchema, { ...row, traceId, to, content: hidden ? null : shown });
}

function readRows(ctx: Ctx, condition: Sql, limit: number): Promise<Row[]> {
  return ctx.db.query<Row>(sql`
    select id, delivery_id, channel, address, secret, sealed, created_at from belfry.sandbox_messages
    where expires_at > ${ctx.clock.now()} ${condition} order by id desc limit ${limit}`);
}

function hasRecipientId(id: string): Sql {
  return sql`recipient_id = (select id from belfry.recipients where external_id = ${id} or id = ${rowOfOwnId(id) ?? null})`;
}

/** `to` is an address, a token or a recipient's id. An unescaped `+` in a query string arrives as a space. */
function addressedTo(to: string | undefined): Sql {
  if (!to) return empty;
  const email = normalizeEmail(to.trim().replaceAll(" ", "+"));
  const phone = normalizePhone(to.replace(/^ /, "+"));
  return sql`and (address = any(${[to, email, phone].filter(Boolean)}::text[]) or ${hasRecipientId(to)})`;
}

const listInput = z.strictObject({
  to: z.string().max(4096).optional(),
  /** Any part of an address, or a recipient's id. */
  q: z.string().trim().max(4096).optional(),
  channel: channelSchema.optional().describe("In-app messages are listed only if this asks for them."),
  /** Seconds to wait for a first match. */
  wait: z.coerce.number<number | string>().min(0).max(60, "Wait for up to 60 seconds.").default(0),
  ...pageFields(z.int()),
});

async function findMessages(
  ctx: ActorCtx,
  input: z.output<typeof listInput>,
  otherwise = empty,
): Promise<Page<SandboxMessage>> {
  const condition = sql`${addressedTo(input.to)}
    ${input.q ? sql`and (address ilike ${containing(input.q)} or ${hasRecipientId(input.q)})` : empty}
    ${input.channel ? sql`and channel = ${input.channel}` : otherwise}
    ${input.cursor ? sql`and id < ${input.cursor}` : empty}`;
  const giveUp = AbortSignal.timeout(Math.round(input.wait * 1000));
  let rows = await readRows(ctx, condition, input.limit + 1);
  while (rows.length === 0 && input.wait > 0 && !giveUp.aborted) {
    await sleep(pollMs);
    rows = await readRows(ctx, condition, input.limit + 1);
  }
  const show = (row: Row): SandboxMessage => present(ctx, row);
  return toPage(rows, input.limit, show, (row) => row.id);
}

export const listSandboxMessages = operation({
  permission: "read",
  input: listInput,
  output: pageOf(messageSchema),
  // A test that waits for an email must not be handed the copy of an in-app message, which comes sooner.
  run: (ctx, input) => findMessages(ctx, input, sql`and channel = any(${outsideChannels})`),
});

function headlineField(channel: Channel): FieldName {
  const { titleField, fields } = channelDefinitions[channel];
  return (titleField ?? Object.keys(fields)[0]) as FieldName;
}

/** The same list with one line in place of each message's content, light enough to poll. */
export const listSandboxHeadlines = operation({
  permission: "read",
  input: listInput,
  output: pageOf(messageSchema.omit({ content: true }).extend({ headline: z.string().nullable() })),
  async run(ctx, input) {
    const { data, nextCursor } = await findMessages(ctx, input);
    const headlines = data.map(({ content, ...message }) => ({
      ...message,
      headline: content && (content[headlineField(message.channel)] ?? "").slice(0, 200),
    }));
    return { data: headlines, nextCursor };
  },
});

export const getSandboxMessage = operation({
  permission: "read",
  input: z.strictObject({ deliveryId: z.string() }),
  output: messageSchema,
  async run(ctx, { deliveryId }) {
    const [row] = await readRows(ctx, sql`and delivery_id = ${deliveryId}`, 1);
    if (!row) throw notFound("sandbox message", deliveryId);
    return present(ctx, row);
  },
});

export const clearSandbox = operation({
  permission: "providers:write",
  input: listInput.pick({ to: true }),
  output: noOutput,
  audit: { none: "The sandbox is scratch space, which tests clear between cases." },
  async run(ctx, { to }) {
    await ctx.db.query(sql`delete from belfry.sandbox_messages where true ${addressedTo(to)}`);
  },
});

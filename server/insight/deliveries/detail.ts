import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { notFound } from "#server/platform/base/errors.ts";
import { type ActorCtx, operation } from "#server/workspace/access/operation.ts";
import { only, type Queryable, sql } from "#server/platform/db/sql.ts";
import { requireKept } from "#server/ledger/deliveries/partitions.ts";
import { readCategories } from "#server/content/surroundings/categories.ts";
import { withRenderingAside } from "#server/content/rendering/aside.ts";
import { loadVersion } from "#server/content/rendering/compiled.ts";
import type { CompiledVersion } from "#server/content/definition/version.ts";
import type { Category } from "#server/channels/messages/category.ts";
import { compose } from "#server/ledger/rules/compose.ts";
import { copyAddresses, erasedCopy } from "#server/ledger/deliveries/copies.ts";
import { explain, readTimeWords } from "./explain.ts";
import { formatDeliveryId, parseDeliveryId } from "#server/channels/messages/ids.ts";
import type { Intent } from "#server/ledger/deliveries/intents.ts";
import { canBeReplayed, type ReplayFacts, replayRefusal } from "./resends.ts";
import { timelineOf, timelineStepSchema } from "./timeline.ts";
import {
  type DeliveryRow,
  deliverySchema,
  presentDelivery,
  selectDeliveries,
} from "#server/ledger/deliveries/views.ts";
import { accountSchema } from "#server/ledger/deliveries/words.ts";
import type { Channel, Content } from "#server/channels/registry.ts";
import { shownOptionsOfSend } from "#server/ledger/deliveries/option-fields.ts";
import { contentSchemaOf, fieldSets } from "#server/channels/schemas.ts";
import { email } from "#server/channels/email/definition.ts";

export const deliveryIdInput = z.strictObject({ id: z.string().max(40) });

export async function requireDelivery(ctx: Ctx, id: string, db: Queryable = ctx.db): Promise<DeliveryRow> {
  const key = parseDeliveryId(id);
  const [row] = key
    ? await selectDeliveries(db, sql`where notification_id = ${key.notificationId} and id = ${key.id}`)
    : [];
  if (!row && key) await requireKept(ctx, `The delivery "${id}"`, [key.notificationId]);
  if (!row) throw notFound("delivery", id);
  return row;
}

const texts = z.array(z.string()).optional();
const envelopeSchema = z.object({ cc: texts, bcc: texts, attachments: texts });
const contentSchema = z.union(
  fieldSets.map((fields) =>
    contentSchemaOf(fields).extend(fields === email.fields ? envelopeSchema.shape : {}),
  ),
) as unknown as z.ZodType<
  Content[Exclude<Channel, "email">] | (Content["email"] & z.output<typeof envelopeSchema>)
>;

/** Its secret variables stay masked. */
type Request = Pick<Intent, "data" | "options" | "hasSecrets" | "versionId"> &
  ReplayFacts & {
    source: string;
    createdAt: Date;
    sendAt: Date | null;
    recipientDeleted: boolean;
    guest: boolean;
  };

/** Renders it again from what the delivery kept. Null if it never got as far as being rendered. */
async function contentOf(
  ctx: ActorCtx,
  row: DeliveryRow,
  made: { intent: Request; version: CompiledVersion; category: Category },
): Promise<z.output<typeof contentSchema> | null> {
  const { channel, locale, variables, claimedAt } = row;
  // The person's own links change their preferences. Whoever may not do that gets links that lead to nobody.
  const recipientId = ctx.actor.permissions.includes("recipients:write") ? row.recipientId : 0;
  if (locale === null || claimedAt === null) return null;
  const deliveryId = formatDeliveryId(row);
  const kept = { deliveryId, recipientId, channel, locale, variables: variables ?? {}, now: +claimedAt };
  const composed = await withRenderingAside((render) => compose(ctx, { ...made, ...kept }, { render }));
  if ("error" in composed) return null;
  if (!composed.envelope) return composed.content as Content[Channel];
  const { from, replyTo, cc, bcc, attachments } = composed.envelope;
  const names = attachments?.map((file) => file.filename);
  return { ...(composed.content as Content["email"]), from, replyTo, cc, bcc, attachments: names };
}

export const getDelivery = operation({
  permission: "read",
  input: deliveryIdInput,
  output: deliverySchema.extend({
    ...accountSchema.shape,
    timeline: z.array(timelineStepSchema),
    content: contentSchema.nullable(),
    templateVersion: z.number(),
    /** The send's `data`, with its secret variables masked. */
    data: z.record(z.string(), z.unknown()),
    hasSecrets: z.boolean(),
    /** Once they are, it can be neither replayed nor resent. */
    secretsDeleted: z.boolean(),
    replayable: z
      .boolean()
      .describe(
        "It failed or its outcome is unknown, it has not been sent again, and it is not too late to replay it.",
      ),
    resent: z.boolean().describe("The team has sent it again as a new message."),
    copies: z.array(z.string()).describe("An email's cc and bcc addresses, except those of erased people."),
    source: z.string(),
    currentAddress: z
      .string()
      .nullable()
      .describe("For email and SMS: where it would go if it were sent again."),
    redirected: z.boolean().describe("The send gave its own address, instead of the recipient's."),
    recipientDeleted: z.boolean(),
    guest: z.boolean().describe("Its recipient is known only as the address of a send."),
    /** The same intent's other deliveries to this person. */
    siblings: z.array(deliverySchema),
  }),
  async run(ctx, { id }) {
    const row = await requireDelivery(ctx, id);
    const intent = await ctx.db.one<Request>(sql`
      select n.data, ${shownOptionsOfSend} as options, n.has_secrets, n.source, n.created_at, n.send_at, n.expires_at,
        n.state = 'cancelled' as cancelled,
        n.has_secrets and not exists (select from belfry.notification_secrets where notification_id = n.id) as secrets_gone,
        not exists (select from belfry.recipients where id = ${row.recipientId}) as recipient_deleted,
        exists (select from belfry.recipients where id = ${row.recipientId} and guest) as guest,
        coalesce(${row.templateVersionId}, n.template_version_id, t.published_version_id) as version_id
      from belfry.notifications n join belfry.templates t on t.id = n.template_id where n.id = ${row.notificationId}`);
    const [version, categories, at, siblings, timeline] = await Promise.all([
      loadVersion(ctx, ctx.db, intent.versionId),
      readCategories(ctx.db),
      readTimeWords(ctx),
      selectDeliveries(
        ctx.db,
        sql`where recipient_id = ${row.recipientId} and notification_id = ${row.notificationId} and id <> ${row.id}`,
      ),
      timelineOf(ctx.db, row, intent),
    ]);
    const resent = timeline.some(({ type }) => type === "resent");
    const category = only(categories.filter(({ key }) => key === version.categoryKey));
    const copies = row.channel === "email" ? copyAddresses(intent.options?.email) : [];
    const ownAddresses = Object.values(intent.options?.address ?? {});
    return {
      ...presentDelivery(row),
      ...(await explain(ctx, row, at)),
      timeline,
      content: await contentOf(ctx, row, { intent, version, category }),
      templateVersion: version.number,
      data: intent.data,
      hasSecrets: intent.hasSecrets,
      secretsDeleted: intent.secretsGone,
      replayable: canBeReplayed(row) && !resent && !replayRefusal(intent, ctx.clock.now()),
      resent,
      copies: copies.filter((copy) => copy !== erasedCopy),
      source: intent.source,
      currentAddress: row.currentAddress,
      redirected: row.currentAddress !== null && ownAddresses.includes(row.currentAddress),
      recipientDeleted: intent.recipientDeleted,
      guest: intent.guest,
      siblings: siblings.map(presentDelivery),
    };
  },
});

import pLimit from "p-limit";
import { z } from "zod";
import { deliveryIdInput, requireDelivery } from "../deliveries/detail.ts";
import { formatNotificationId, parseNotificationId } from "#server/channels/messages/ids.ts";
import { type Intent, type IntentOptions, loadIntents } from "#server/ledger/deliveries/intents.ts";
import { readResends, recordResend, secretsGoneMessage } from "../deliveries/resends.ts";
import type { DeliveryRow } from "#server/ledger/deliveries/views.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { BelfryError, conflict, invalidField } from "#server/platform/base/errors.ts";
import { type ActorCtx, operation, requireLane } from "#server/workspace/access/operation.ts";
import { only, type Queryable, sql } from "#server/platform/db/sql.ts";
import { parseInput } from "#server/platform/base/validation.ts";
import { loadVersion } from "#server/content/rendering/compiled.ts";
import { acceptAll } from "#server/sending/notifications/accept.ts";
import { type Addressee, correctAddress, readCorrection } from "./corrected-address.ts";
import { type Accepted, acceptedSchema, notificationInput } from "#server/sending/notifications/input.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import { Overtaken, type Revision } from "#server/workspace/access/revision.ts";
import { newTraceId } from "#server/platform/base/trace.ts";
import { storeDigests } from "#server/sending/flows/digests.ts";
import { dispatchSends, lockSends } from "#server/sending/flows/sends.ts";

/** Sends the same items again, at once, on the delivery's channel. */
async function resendDigest(
  ctx: Ctx,
  tx: Queryable,
  { id, options, versionId }: Intent,
  { recipientId, lane, channel }: DeliveryRow,
): Promise<Accepted> {
  const traceId = newTraceId();
  const [masked] = await tx.query<{ items: Intent["data"][] }>(sql`
      select n.options #> '{digest,items}' as items
      from belfry.notifications n join belfry.recipients r on r.id = n.recipient_id where n.id = ${id}`);
  if (!masked) throw conflict("Its recipient has been deleted.");
  const items = masked.items.map((visible, index) => ({
    visible,
    data: options?.digest?.items[index] ?? visible,
    expiresAt: null,
  }));
  const version = await loadVersion(ctx, tx, versionId);
  const pinnedVersionId = version.number === 0 ? versionId : null;
  const digest = { version, pinnedVersionId, recipientId, lane, options, traceId, items, resendOf: id };
  const ids = await storeDigests(ctx, tx, [{ ...digest, channels: [channel], since: ctx.clock.now() }]);
  await dispatchSends(ctx, tx, await lockSends(ctx, tx, ids));
  return { id: formatNotificationId(only(ids)), traceId };
}

const resendInput = deliveryIdInput.extend({
  address: z
    .string()
    .max(500)
    .optional()
    .describe("A corrected email address or phone number to send it to. It needs `recipients:write`."),
  saveAddress: z
    .boolean()
    .optional()
    .describe("Also saves `address` on the recipient's profile, unless they are a guest."),
  copies: z.boolean().optional().describe("Sends it to the email's cc and bcc addresses too."),
});
type ResendInput = z.output<typeof resendInput>;

/** For sends that may have attachments, since many of those at once would fill the memory. */
const oneAtATime = perContext(() => pLimit(1));

/** Undefined if the published version can send it. A campaign and a test keep their own. */
async function versionToPin(
  ctx: ActorCtx,
  tx: Queryable,
  row: DeliveryRow,
  intent: Intent,
): Promise<number | undefined> {
  const { pinned, archived } = await tx.one<{ pinned: boolean; archived: boolean }>(sql`
    select n.template_version_id is not null as pinned, t.archived_at is not null as archived
    from belfry.notifications n join belfry.templates t on t.id = n.template_id where n.id = ${intent.id}`);
  const version = await loadVersion(ctx, tx, intent.versionId);
  const fits =
    version.channels.includes(row.channel) && version.missingData(intent.data, [row.channel]).length === 0;
  if (!fits) return row.templateVersionId ?? intent.versionId;
  return pinned || archived ? intent.versionId : undefined;
}

async function resendPlain(
  ctx: ActorCtx,
  tx: Queryable,
  row: DeliveryRow,
  intent: Intent,
  recipientId: number,
): Promise<Accepted> {
  const input = parseInput(notificationInput, {
    template: row.template,
    to: `~${recipientId}`,
    data: intent.data,
    lane: row.lane,
    channels: [row.channel],
    address: intent.options?.address,
    email: intent.options?.email,
  });
  const templateVersionId = await versionToPin(ctx, tx, row, intent);
  const receipt = only(
    await acceptAll(ctx, tx, [{ input, source: "resend", resendOf: intent.id, templateVersionId }]),
  );
  if (receipt instanceof BelfryError) throw receipt;
  return { id: receipt.id, traceId: receipt.traceId };
}

function withoutCopies(email: IntentOptions["email"]): IntentOptions["email"] {
  return email && { ...email, cc: undefined, bcc: undefined };
}

async function resend(ctx: ActorCtx, row: DeliveryRow, first: Intent, given: ResendInput): Promise<Accepted> {
  if (first.secretsGone) throw conflict(secretsGoneMessage);
  if (given.saveAddress && given.address === undefined)
    throw invalidField("address", "Give the address that is to be saved.");
  const correction = given.address === undefined ? undefined : await readCorrection(ctx, row, given.address);
  const email = given.copies ? first.options?.email : withoutCopies(first.options?.email);
  const same: Addressee = { recipientId: row.recipientId, address: first.options?.address };

  // In one transaction, so that a send which is refused changes nobody's address.
  return ctx.db.transaction(async (tx) => {
    const [person] = await tx.query(sql`select from belfry.recipients where id = ${row.recipientId}`);
    if (!person) throw conflict("Its recipient has been deleted.");
    const { recipientId, address } = correction
      ? await correctAddress(ctx, tx, same, correction, given.saveAddress)
      : same;
    const intent = { ...first, options: { ...first.options, address, email } };
    const accepted = intent.options.digest
      ? await resendDigest(ctx, tx, intent, { ...row, recipientId })
      : await resendPlain(ctx, tx, row, intent, recipientId);
    const resendId = parseNotificationId(accepted.id) as number;
    await recordResend(ctx, tx, row, { resendId, stopWaiting: correction !== undefined });
    return accepted;
  });
}

/** Two people who answer the same ticket must not both send it, nor undo each other's correction. */
const revision: Revision<ResendInput> = {
  async check(ctx, tx, { id }, seen) {
    const { recipientId } = await requireDelivery(ctx, id, tx);
    // The person comes first, as in an erasure. Every resend to them then waits for the one before.
    await tx.query(sql`select from belfry.recipients where id = ${recipientId} for no key update`);
    const row = await requireDelivery(ctx, id, tx);
    const resends = (await readResends(tx, [row]))(row);
    const current = { resends: resends.length, currentAddress: row.currentAddress };
    const shown = isRecord(seen) ? seen : {};
    if (shown.resends !== current.resends) {
      const who = resends.at(-1)?.by ?? "Someone else";
      throw new Overtaken(
        `${who} has just sent it again, so yours did not go. Repeat it only if they need both.`,
        current,
      );
    }
    if (shown.currentAddress !== current.currentAddress) {
      const now = row.currentAddress ? `changed to ${row.currentAddress}` : "removed";
      throw new Overtaken(
        `Their address has just been ${now}, so nothing was sent. Check that, and try again.`,
        current,
      );
    }
  },
};

/** Makes a new intent for the same person and channel, linked to the first. Consent applies to it like any other. */
export const resendDelivery = operation({
  permission: "deliveries:act",
  input: resendInput,
  output: acceptedSchema,
  revision,
  audit: {
    action: "delivery.resent",
    subject: ({ id }) => id,
    details: ({ address, copies }, { id }) => ({
      notification: id,
      correctedAddress: address === undefined ? undefined : true,
      copies: copies || undefined,
    }),
  },
  async run(ctx, given) {
    const row = await requireDelivery(ctx, given.id);
    requireLane(ctx.actor, row.lane);
    const ids = [row.notificationId];
    const [light] = (await loadIntents(ctx, ctx.db, ids, { lightOnly: true })).values();
    if (light && !light.isHeavy) return resend(ctx, row, light, given);
    return oneAtATime(ctx)(async () =>
      resend(ctx, row, only([...(await loadIntents(ctx, ctx.db, ids)).values()]), given),
    );
  },
});

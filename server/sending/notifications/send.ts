import { z } from "zod";
import { kilobyte, megabyte } from "#server/platform/http/body-limit.ts";
import { coalesce } from "#server/platform/db/coalesce.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { fingerprintOf, type KeyedRequest } from "#server/platform/http/idempotency.ts";
import { type ActorCtx, operation } from "#server/workspace/access/operation.ts";
import { only } from "#server/platform/db/sql.ts";
import { parseInput } from "#server/platform/base/validation.ts";
import { authorOf } from "#server/audience/recipients/address-changes.ts";
import { givenBy } from "#server/audience/recipients/resolve.ts";
import { acceptAll, acceptAndCommit, type Origin, type Receipt, type Submission } from "./accept.ts";
import { type Accepted, acceptedSchema, type NotificationInput, notificationInput } from "./input.ts";

const commitsOf = perContext((ctx) => {
  const accept = (submissions: Submission[]): Promise<Receipt[]> => acceptAndCommit(ctx, submissions);
  return { small: coalesce(accept), medium: coalesce(accept, 50), large: coalesce(accept, 1) };
});

/** Sends that arrive together share a commit, but only with those of like size, so that a code waits for no attachment. */
function submit(ctx: Ctx, submission: Submission): Promise<Receipt> {
  const { data, email } = submission.input;
  let bytes = JSON.stringify(data).length;
  for (const { content } of email?.attachments ?? []) bytes += content.length;
  return commitsOf(ctx)[bytes > megabyte ? "large" : bytes > 8 * kilobyte ? "medium" : "small"](submission);
}

function unlessRefused(receipt: Receipt): Accepted & { replayed: boolean } {
  if (receipt instanceof BelfryError) throw receipt;
  return receipt;
}

/** The same send under the same key counts once, whether it comes by REST or through an outbox. */
export function keyedSend(
  ctx: Ctx,
  key: string | null | undefined,
  input: NotificationInput,
): KeyedRequest | undefined {
  return key ? { key, fingerprint: fingerprintOf(ctx, input) } : undefined;
}

/** For Belfry's own sends, which need no permission. It resolves once the intent is committed. */
export async function acceptNotification(
  ctx: Ctx,
  given: z.input<typeof notificationInput>,
  origin: Origin,
): Promise<Accepted> {
  const input = parseInput(notificationInput, given);
  const { id, traceId } = unlessRefused(await submit(ctx, { ...origin, input }));
  return { id, traceId };
}

/** As `acceptNotification`, for sends that are accepted all or none. It answers for the first. */
export function acceptTogether(
  ctx: Ctx,
  given: z.input<typeof notificationInput>[],
  origin: Origin,
): Promise<Accepted> {
  const submissions = given.map((one) => ({ ...origin, input: parseInput(notificationInput, one) }));
  return ctx.db.transaction(async (tx) => {
    const { id, traceId } = only((await acceptAll(ctx, tx, submissions)).map(unlessRefused));
    return { id, traceId };
  });
}

export function submissionBy(ctx: ActorCtx, input: NotificationInput, key: string | undefined): Submission {
  return {
    input: Object.assign({}, input, { to: givenBy(authorOf(ctx.actor), input.to) }),
    source: ctx.actor.via,
    lanes: ctx.actor.lanes,
    traceId: ctx.traceId,
    parentSpanId: ctx.parentSpanId,
    idempotency: keyedSend(ctx, key, input),
  };
}

export const sendNotification = operation({
  permission: "notifications:send",
  input: notificationInput,
  output: acceptedSchema.extend({ replayed: z.boolean() }),
  audit: { none: "The ledger is the record of sends." },
  run: async (ctx, input) => unlessRefused(await submit(ctx, submissionBy(ctx, input, ctx.idempotencyKey))),
});

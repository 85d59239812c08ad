import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError, invalidField } from "#server/platform/base/errors.ts";
import type { Queryable } from "#server/platform/db/sql.ts";
import type { Author, AuthoredChange } from "./address-changes.ts";
import { normalizeEmail, normalizePhone } from "#server/channels/messages/addresses.ts";
import { recipientFields } from "../people/fields.ts";
import { findRecipientIds, recipientIdSchema, rowOfOwnId } from "../people/identity.ts";
import { saveTypedRecipients } from "./save.ts";

const recipientObject = z
  .strictObject({
    id: recipientIdSchema
      .refine((id) => rowOfOwnId(id) === undefined, "Give one of Belfry's own ids as plain text.")
      .optional(),
    ...recipientFields,
  })
  .refine((to) => to.id ?? to.email ?? to.phone, "Give an id, an email address or a phone number.");

/** A send's `to`: an id, a recipient to create or update, or the addresses of someone with no account. */
export const recipientRefSchema = z.union([recipientIdSchema, recipientObject], {
  error: "Use a recipient's id as text, or an object with an id, an email address or a phone number.",
});

export type RecipientRef = string | (z.output<typeof recipientObject> & { by?: Author });

/** Names who gave the reference, for the history of a recipient whose address it changes. */
export function givenBy(by: Author, ref: RecipientRef): RecipientRef {
  return typeof ref === "string" ? ref : { by, ...ref };
}

/** Belfry's own sends give plain ids, so an object that names no author came through an outbox. */
const outbox: Author = { source: "api", name: "the outbox" };

function noSuchRecipient(id: string): BelfryError {
  const field = normalizeEmail(id) ? "email" : normalizePhone(id) && "phone";
  const advice = field
    ? `To write to a bare address, give an object: ${JSON.stringify({ [field]: id })}.`
    : "Create them first, or send an object with this id.";
  return invalidField("to", `There is no recipient "${id}". ${advice}`);
}

function asFieldOfTo(error: BelfryError): BelfryError {
  const [problem] = error.details ?? [];
  return problem ? invalidField(`to.${problem.field}`, problem.message) : error;
}

/** The rows that the plain ids among `refs` name. */
export async function findNamed(
  tx: Queryable,
  refs: RecipientRef[],
): Promise<Map<string, number | undefined>> {
  const ids = refs.filter((ref) => typeof ref === "string");
  const rows = await findRecipientIds(tx, ids, { hold: true });
  return new Map(ids.map((id, index) => [id, rows[index]]));
}

/**
 * The recipient's row for each reference, in order, or why it has none. `tx` must be a transaction.
 * `foundEarlier` is its answer to `findNamed`, for a caller that could ask along with something else.
 */
export async function resolveRecipients(
  ctx: Ctx,
  tx: Queryable,
  refs: RecipientRef[],
  foundEarlier?: Map<string, number | undefined>,
): Promise<(number | BelfryError)[]> {
  // Objects go first, so that a plain id finds someone whom the same batch introduces.
  const changes = refs
    .filter((ref) => typeof ref !== "string")
    .map((ref): AuthoredChange => ({ by: outbox, guest: ref.id === undefined || undefined, ...ref }));
  const saved = changes.length > 0 ? await saveTypedRecipients(ctx, tx, changes) : [];
  const found = (changes.length === 0 && foundEarlier) || (await findNamed(tx, refs));

  const savedIds = saved
    .map((result) => (result instanceof BelfryError ? asFieldOfTo(result) : result.person.id))
    .values();
  return refs.map((ref) => {
    if (typeof ref !== "string") return savedIds.next().value as number | BelfryError;
    return found.get(ref) ?? noSuchRecipient(ref);
  });
}

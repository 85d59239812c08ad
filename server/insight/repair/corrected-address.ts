import type { IntentOptions } from "#server/ledger/deliveries/intents.ts";
import type { DeliveryRow } from "#server/ledger/deliveries/views.ts";
import { BelfryError, invalidField } from "#server/platform/base/errors.ts";
import { type ActorCtx, requirePermission } from "#server/workspace/access/operation.ts";
import { type Database, only, type Queryable } from "#server/platform/db/sql.ts";
import { normalizeEmail, normalizePhone } from "#server/channels/messages/addresses.ts";
import { phoneAdvice } from "#server/audience/people/fields.ts";
import { putRecipient, readRecipient } from "#server/audience/recipients/recipients.ts";
import { saveRecipients } from "#server/audience/recipients/save.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { readSuppressionsOf } from "#server/audience/consent/suppression-list.ts";
import { contactFieldOf } from "#server/channels/registry.ts";

/** Whom a send is for, and the addresses that it uses in place of theirs. */
export interface Addressee {
  recipientId: number;
  address: IntentOptions["address"];
}

interface Correction {
  field: "email" | "phone";
  value: string;
}

/** Checks the address that someone typed for a delivery. */
export async function readCorrection(ctx: ActorCtx, row: DeliveryRow, typed: string): Promise<Correction> {
  // Choosing where someone's message goes is as much as changing their address.
  requirePermission(ctx.actor, "recipients:write");
  const field = contactFieldOf(row.channel);
  if (!field) throw invalidField("address", "Only an email or a text message can go to another address.");
  const isEmail = field === "email";
  const value = isEmail
    ? normalizeEmail(typed)
    : normalizePhone(typed, (await readSettings(ctx.db)).defaultCountry);
  if (!value)
    throw invalidField("address", isEmail ? "Use an email address, such as ada@example.com." : phoneAdvice);
  if (value === (row.address ?? row.currentAddress))
    throw invalidField("address", "This is the address that it already has. Type the corrected one.");
  // It would not arrive, and would still cancel the first message and replace the address on their profile.
  if ((await readSuppressionsOf(ctx.db, [value])).some(({ reason }) => reason !== "complaint")) {
    throw invalidField(
      "address",
      "This address is suppressed, so nothing would reach it. If it is right, lift its suppression first.",
    );
  }
  return { field, value };
}

/**
 * The addressee that the send would have had without the slip. A guest is only an address, so the message goes to
 * whoever has the right one, under their consent. Anyone else keeps it, and it is redirected unless they `save` it.
 */
export async function correctAddress(
  ctx: ActorCtx,
  tx: Queryable,
  { recipientId, address }: Addressee,
  { field, value }: Correction,
  save = false,
): Promise<Addressee> {
  const recipient = await readRecipient(tx, recipientId);
  const { id, guest, email, phone, name, locale, timeZone, attributes } = recipient;
  if (guest && !address?.[field]) {
    const known = { name: name ?? undefined, locale: locale ?? undefined, timeZone: timeZone ?? undefined };
    const change = { ...known, attributes, email, phone, [field]: value, guest } as const;
    const saved = only(await saveRecipients(ctx, tx, [change]));
    if (saved instanceof BelfryError) throw saved;
    return { recipientId: saved.person.id, address: undefined };
  }
  if (guest || !save) return { recipientId, address: { [field]: value } };
  // The operation enters the change in the audit log, and both are committed with the send.
  const db: Database = { ...tx, transaction: (work) => work(tx) };
  await putRecipient({ ...ctx, db }, { id, [field]: value });
  return { recipientId, address: undefined };
}

import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { changePreferences, type PreferencesPatch } from "#server/audience/consent/change.ts";
import type { Preferences } from "#server/audience/consent/consent.ts";
import { hasLeftMarketing } from "#server/audience/consent/leave.ts";
import { readCategories } from "#server/content/surroundings/categories.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";
import { moveMembers } from "#server/audience/recipients/memberships.ts";
import { saveRecipients } from "#server/audience/recipients/save.ts";
import { unlessThrows } from "#server/platform/base/errors.ts";

const lifetimeMs = 7 * dayMs;

/** What a confirmation link holds. What was typed into the form is believed only once the link is used. */
const invitationSchema = z.object({
  listId: z.int(),
  recipientId: z.int(),
  email: z.string(),
  name: z.string().optional(),
  locale: z.string().optional(),
  issuedAt: z.int(),
});
export type Invitation = z.output<typeof invitationSchema>;

export function confirmationUrl(ctx: Ctx, invitation: Invitation): string {
  return `${ctx.config.url}/confirm/${ctx.secrets.seal({ invitation }).toString("base64url")}`;
}

function unseal(ctx: Ctx, token: string): Invitation | undefined {
  const opened = unlessThrows(() => ctx.secrets.open(Buffer.from(token, "base64url")));
  return z.object({ invitation: invitationSchema }).safeParse(opened).data?.invitation;
}

export interface OpenInvitation extends Invitation {
  listKey: string;
  listName: string;
  subscribed: boolean;
  /** What confirming withdraws, since they would otherwise be subscribed and get nothing. */
  withdrawals: PreferencesPatch;
}

/** Someone who turned off only some kinds of marketing keeps those choices. */
async function withdrawalsFor(
  db: Queryable,
  hasLeft: boolean,
  chosen: Preferences,
): Promise<PreferencesPatch> {
  const marketing = (await readCategories(db)).filter(({ kind }) => kind === "marketing");
  const choiceFor = (key: string): boolean | undefined => chosen.categories?.[key]?.email;
  const refused = marketing.filter(({ key }) => choiceFor(key) === false);
  const getsSome = marketing.some(({ key, optIn }) => choiceFor(key) ?? !optIn);
  const patch: PreferencesPatch = {};
  if (hasLeft) patch.allMarketing = true;
  if (chosen.channels?.email === false) patch.channels = { email: true };
  if (!getsSome && refused.length > 0)
    patch.categories = Object.fromEntries(refused.map(({ key }) => [key, { email: null }]));
  return patch;
}

/** A link dies with age, with a change of address, and when its holder leaves the list after it was sent. */
export async function openInvitation(ctx: Ctx, token: string): Promise<OpenInvitation | undefined> {
  const invitation = unseal(ctx, token);
  if (!invitation || ctx.clock.now().getTime() > invitation.issuedAt + lifetimeMs) return undefined;
  type Row = Pick<OpenInvitation, "listKey" | "listName" | "subscribed"> & {
    hasLeft: boolean;
    preferences: Preferences | null;
  };
  const [found] = await ctx.db.query<Row>(sql`
    select l.key as list_key, l.name as list_name, ${hasLeftMarketing} as has_left, r.preferences,
      m.state = 'subscribed' as subscribed
    from belfry.list_members m
    join belfry.lists l on l.id = m.list_id
    join belfry.recipients r on r.id = m.recipient_id
    where l.id = ${invitation.listId} and r.id = ${invitation.recipientId} and r.email = ${invitation.email}
      and (m.state <> 'unsubscribed' or m.changed_at < ${new Date(invitation.issuedAt)})`);
  if (!found) return undefined;
  const { hasLeft, preferences, ...rest } = found;
  return { ...invitation, ...rest, withdrawals: await withdrawalsFor(ctx.db, hasLeft, preferences ?? {}) };
}

/** Someone who subscribes is no longer a guest. */
export async function admit(tx: Queryable, recipientId: number): Promise<void> {
  await tx.query(sql`update belfry.recipients set guest = false where id = ${recipientId} and guest`);
}

export function acceptInvitation(ctx: Ctx, invitation: OpenInvitation): Promise<void> {
  const { listId, listKey, recipientId, name, locale } = invitation;
  return ctx.db.transaction(async (tx) => {
    const id = publicRecipientId({ id: recipientId, externalId: null });
    await saveRecipients(ctx, tx, [{ id, defaults: { name, locale } }]);
    await admit(tx, recipientId);
    await moveMembers(ctx, tx, {
      list: { id: listId, key: listKey },
      recipientIds: [recipientId],
      to: "subscribed",
      from: ["pending", "unsubscribed"],
      source: "confirmation_link",
    });
    await changePreferences(ctx, tx, recipientId, invitation.withdrawals, "confirmation_link");
  });
}

import { translated } from "#emails/starters/starter.ts";
import { acceptOwnSends } from "../notifications/accept.ts";
import { type Limit, takeAttempt } from "#server/workspace/access/rate-limits.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError, unlessThrows } from "#server/platform/base/errors.ts";
import { addJob } from "#server/platform/runtime/queue.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { ensureOwnTemplate } from "#server/content/publishing/publish.ts";
import { findTemplate } from "#server/content/templates/store.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";
import type { Saved } from "#server/audience/people/matching.ts";
import { moveMembers } from "#server/audience/recipients/memberships.ts";
import { saveRecipients } from "#server/audience/recipients/save.ts";
import { wordsByLanguage } from "#server/content/languages/language.ts";
import { z } from "zod";
import { dayMs } from "#server/platform/time/durations.ts";
import { changePreferences, type PreferencesPatch } from "#server/audience/consent/change.ts";
import type { Preferences } from "#server/audience/consent/consent.ts";
import { hasLeftMarketing } from "#server/audience/consent/leave.ts";
import { readCategories } from "#server/content/surroundings/categories.ts";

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
type Invitation = z.output<typeof invitationSchema>;

function confirmationUrl(ctx: Ctx, invitation: Invitation): string {
  return `${ctx.config.url}/confirm/${ctx.secrets.seal({ invitation }).toString("base64url")}`;
}

function unseal(ctx: Ctx, token: string): Invitation | undefined {
  const opened = unlessThrows(() => ctx.secrets.open(Buffer.from(token, "base64url")));
  return z.object({ invitation: invitationSchema }).safeParse(opened).data?.invitation;
}

interface OpenInvitation extends Invitation {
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

export const signUpTask = "recipients:sign-up";
export const confirmationTask = "recipients:confirmation";

/** So that the form cannot be used to flood someone's mailbox. */
const perMailbox: Limit = { name: "sign-up mailbox", max: 3, minutes: 24 * 60 };

const templateKey = "list-confirmation";

async function ensureTemplate(ctx: Ctx): Promise<void> {
  const content = translated(wordsByLanguage, ({ signUp: { confirm, mailIntro, mailIgnore } }) => ({
    email: {
      subject: `${confirm}: {{ data.listName }}`,
      blocks: [
        { type: "heading", text: "{{ data.listName }}" },
        { type: "text", markdown: mailIntro },
        { type: "button", text: confirm, url: "{{ data.confirmUrl }}" },
        { type: "text", markdown: mailIgnore },
      ],
    },
  }));
  await ensureOwnTemplate(ctx, {
    key: templateKey,
    name: "Confirm a subscription",
    category: "transactional",
    defaultLocale: "en",
    secretVariables: ["confirmUrl"],
    sampleData: { listName: "Newsletter", confirmUrl: "https://example.com/confirm" },
    content,
  });
}

type Request = Omit<Invitation, "issuedAt">;

async function whyUnsendable(tx: Queryable, email: string): Promise<string | undefined> {
  // A complaint stops marketing alone.
  const [suppression] = await tx.query(sql`
    select from belfry.suppressions where channel = 'email' and address = ${email} and reason <> 'complaint'`);
  if (suppression) return "Their address is on the suppression list.";
  const archived = (await findTemplate(tx, templateKey))?.archivedAt;
  return archived ? `The template "${templateKey}" is archived.` : undefined;
}

/** Has a confirmation sent once `tx` commits, or else says why none will be. */
export async function askToConfirm(ctx: Ctx, tx: Queryable, request: Request): Promise<string | undefined> {
  const obstacle = await whyUnsendable(tx, request.email);
  if (obstacle) return obstacle;
  const mailbox = request.email.replace(/\+[^@]*/, "");
  if ((await takeAttempt(ctx, tx, perMailbox, `${request.listId} ${mailbox}`)) > 0)
    return `Their mailbox has been asked ${perMailbox.max} times for this list in the last day.`;
  const key = `confirm:${request.listId}:${request.recipientId}`;
  await addJob(ctx, tx, { task: confirmationTask, key, payload: request });
  return undefined;
}

export async function sendConfirmation(ctx: Ctx, request: Request): Promise<void> {
  const list = await ctx.prisma.list.findUnique({ where: { id: request.listId } });
  if (!list) return;
  await ensureTemplate(ctx);
  const confirmUrl = confirmationUrl(ctx, { ...request, issuedAt: ctx.clock.now().getTime() });
  const notification = {
    template: templateKey,
    to: publicRecipientId({ id: request.recipientId, externalId: null }),
    // The link proves this address, and so must go to no other.
    address: { email: request.email },
    channels: ["email" as const],
    data: { listName: list.name, confirmUrl },
  };
  await acceptOwnSends(ctx, [notification], { source: "sign-up" }).catch((error: unknown) => {
    if (!(error instanceof BelfryError)) throw error;
    ctx.log.warn(
      { list: list.key, reason: error.message },
      "A subscription's confirmation could not be sent",
    );
  });
}

/** What the form does, after it has answered. Anyone can type any address, so nothing that is known changes. */
export async function signUp(ctx: Ctx, request: Omit<Request, "recipientId">): Promise<void> {
  const list = await ctx.prisma.list.findUnique({ where: { id: request.listId } });
  if (!list) return;
  await ctx.db.transaction(async (tx) => {
    const change = { email: request.email, unconfirmed: true as const, defaults: { locale: request.locale } };
    const [{ person }] = (await saveRecipients(ctx, tx, [change])) as [Saved];
    const recipientIds = [person.id];
    await moveMembers(ctx, tx, { list, recipientIds, to: "pending", from: [], source: "sign_up_form" });
    await askToConfirm(ctx, tx, { ...request, recipientId: person.id });
  });
}

import { translated } from "#emails/starters/starter.ts";
import { acceptOwnSends } from "../notifications/own-sends.ts";
import { type Limit, takeAttempt } from "#server/workspace/access/rate-limits.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { addJob } from "#server/platform/runtime/queue.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { ensureOwnTemplate } from "#server/content/publishing/publish.ts";
import { findTemplate } from "#server/content/templates/store.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";
import type { Saved } from "#server/audience/people/matching.ts";
import { moveMembers } from "#server/audience/recipients/memberships.ts";
import { saveRecipients } from "#server/audience/recipients/save.ts";
import { confirmationUrl, type Invitation } from "./invitation.ts";
import { wordsByLanguage } from "#server/content/languages/language.ts";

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

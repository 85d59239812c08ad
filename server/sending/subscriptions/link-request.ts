// A link from a message opens marketing choices only. Its holder may have one that opens them all mailed to the person.
import { translated } from "#emails/starters/starter.ts";
import { acceptOwnSends } from "../notifications/accept.ts";
import { type Limit, takeAttempt } from "#server/workspace/access/rate-limits.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { addJob } from "#server/platform/runtime/queue.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";
import { ensureOwnTemplate } from "#server/content/publishing/publish.ts";
import { requestedLink } from "#server/audience/consent/links.ts";
import { wordsByLanguage } from "#server/content/languages/language.ts";

export const linkRequestTask = "preferences:link";

/** A link lasts as long as this window, so a stranger who uses the limit up leaves the person with links that work. */
const perMailbox: Limit = { name: "preference link mailbox", max: 3, minutes: 24 * 60 };

const templateKey = "preference-link";

/** Its category is a required one, since someone who turned email off needs this mail to turn it on again. */
function ensureTemplate(ctx: Ctx): Promise<void> {
  return ensureOwnTemplate(ctx, {
    key: templateKey,
    name: "Link to all preferences",
    category: "security",
    lane: "standard",
    defaultLocale: "en",
    secretVariables: ["url"],
    sampleData: { url: "https://example.com/preferences" },
    content: translated(wordsByLanguage, ({ title, more, leave }) => ({
      email: {
        subject: title,
        blocks: [
          { type: "heading", text: title },
          { type: "text", markdown: more.mailIntro },
          { type: "button", text: leave.manage, url: "{{ data.url }}" },
          { type: "text", markdown: more.mailIgnore },
        ],
      },
    })),
  });
}

/** A worker does the rest, so that the time an answer takes reveals nothing either. */
export async function askForLink(ctx: Ctx, recipientId: number): Promise<void> {
  const key = `${linkRequestTask}:${recipientId}`;
  await addJob(ctx, ctx.db, { task: linkRequestTask, key, payload: { recipientId } });
}

export async function mailRequestedLink(ctx: Ctx, { recipientId }: { recipientId: number }): Promise<void> {
  const person = await ctx.prisma.recipient.findUnique({ where: { id: recipientId } });
  if (!person?.email || (await takeAttempt(ctx, ctx.db, perMailbox, person.email)) > 0) return;
  const expiresAt = ctx.clock.now().getTime() + perMailbox.minutes * minuteMs;
  try {
    await ensureTemplate(ctx);
    const notification = {
      template: templateKey,
      to: publicRecipientId({ id: recipientId, externalId: null }),
      channels: ["email" as const],
      data: { url: requestedLink(ctx, recipientId, person.email, expiresAt) },
    };
    await acceptOwnSends(ctx, [notification], { source: "preference centre" });
  } catch (error) {
    if (!(error instanceof BelfryError)) throw error;
    ctx.log.warn({ reason: error.message }, "A link to someone's preferences could not be sent");
  }
}

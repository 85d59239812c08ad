import { escapeUTF8 } from "entities";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Role } from "#server/workspace/access/permissions.ts";
import { mailThrough, readMailers } from "#server/providers/mail/direct-mail.ts";

interface Letter {
  to: string;
  /** Of the account that the link opens. */
  role: Role;
  subject: string;
  opening: string;
  link: string;
  closing: string;
}

/**
 * Mails a link that opens an account, and resolves to why it failed if it did. It never touches the ledger or the
 * sandbox, which the whole team can read. Whoever sets a provider up can read its mail too, so an owner's link
 * goes only through one that an owner saved last.
 */
export async function mailLink(
  ctx: Ctx,
  { to, role, subject, opening, link, closing }: Letter,
): Promise<string | undefined> {
  const paragraphs = [escapeUTF8(opening), `<a href="${link}">${link}</a>`, escapeUTF8(closing)];
  const content = {
    subject,
    text: [opening, link, closing].join("\n\n"),
    html: paragraphs.map((paragraph) => `<p>${paragraph}</p>`).join(""),
  };
  const real = await ctx.prisma.provider.findMany({
    where: { removedAt: null, channel: "email", type: { not: "sandbox" } },
  });
  if (real.length === 0) return "Belfry has no provider that could mail it.";
  const trusted = real.filter(({ savedByOwner }) => savedByOwner || role !== "owner");
  if (trusted.length === 0)
    return "An owner's link is mailed only through a provider that an owner saved last.";
  const { providers, allowTo } = await readMailers(ctx);
  const usable = providers.filter(({ key }) => trusted.some((one) => one.key === key));
  const failure = await mailThrough(ctx, { providers: usable, allowTo }, to, content);
  if (failure === undefined) return undefined;
  ctx.log.warn({ subject }, "A link for a team member could not be mailed");
  return `Sending it failed: ${failure.replace(/\.?$/, ".")}`;
}

import { z } from "zod";
import { subscriberOf } from "#server/platform/http/client-address.ts";
import { clearAttempts, type Limit, takeAttempt } from "#server/workspace/access/rate-limits.ts";
import { record } from "#server/workspace/access/audit-log.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { hourMs } from "#server/platform/time/durations.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import type { User } from "#server/platform/generated/client.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { nobody, type Role } from "#server/workspace/access/permissions.ts";
import { addJob } from "#server/platform/runtime/queue.ts";
import { noOutput, timestampSchema } from "#server/platform/text/schemas.ts";
import { sql } from "#server/platform/db/sql.ts";
import { setPassword } from "#server/workspace/team/account.ts";
import { mailLink } from "./mail.ts";
import { memberAudit, oneMember, requireMember } from "#server/workspace/team/members.ts";
import { hashPassword } from "#server/workspace/team/passwords.ts";
import { memberBehind } from "#server/workspace/team/powers.ts";
import { linkTokenSchema, passwordSchema } from "#server/workspace/team/schemas.ts";
import { perAccount } from "#server/workspace/team/sign-in.ts";
import { hashToken, randomToken } from "#server/workspace/access/tokens.ts";

export const resetMailTask = "team:reset-mail";

const perMailbox: Limit = { name: "reset mailbox", max: 3, minutes: 60 };
const perAddress: Limit = { name: "reset address", max: 20, minutes: 60 };

const linkSchema = z.object({ link: z.string(), expiresAt: timestampSchema });

async function issueLink(
  ctx: Ctx,
  reset: { userId: number; issuerId: number | null },
  hours: number,
): Promise<z.output<typeof linkSchema>> {
  const token = randomToken();
  const expiresAt = new Date(ctx.clock.now().getTime() + hours * hourMs);
  await ctx.prisma.passwordReset.create({ data: { ...reset, tokenHash: hashToken(token), expiresAt } });
  return { link: `${ctx.config.url}/reset-password?token=${token}`, expiresAt: expiresAt.toISOString() };
}

/** For an owner, or the command line, to pass on. The old password works until the link is used. */
export const createResetLink = operation({
  permission: "team:write",
  input: oneMember,
  output: linkSchema,
  audit: memberAudit("reset_link_made"),
  async run(ctx, { email }) {
    const { id } = await requireMember(ctx, ctx.db, email);
    return issueLink(ctx, { userId: id, issuerId: memberBehind(ctx.actor) }, 24);
  },
});

/** A job does the rest, so that neither the answer nor its timing shows who has an account. */
export const requestReset = operation({
  permission: "public",
  input: oneMember,
  output: noOutput,
  audit: { none: "Anyone can type any address. The job records it if it is a member's." },
  async run(ctx, { email }) {
    const { db, clientAddress } = ctx;
    const minutes =
      (await takeAttempt(ctx, db, perAddress, subscriberOf(clientAddress))) ||
      (await takeAttempt(ctx, db, perMailbox, email));
    if (minutes > 0) throw new BelfryError("rate_limited", `Too many requests. Try again in ${minutes} min.`);
    const key = `reset:${hashToken(email)}`;
    await addJob(ctx, db, { task: resetMailTask, key, payload: { email, clientAddress } });
  },
});

export async function mailResetLink(
  ctx: Ctx,
  { email, clientAddress }: { email: string; clientAddress?: string },
): Promise<void> {
  const user = await ctx.prisma.user.findUnique({ where: { email } });
  // A password would be a way round the identity provider, for someone who has only that.
  if (!user?.passwordHash) return;
  const { link } = await issueLink(ctx, { userId: user.id, issuerId: null }, 1);
  const failure = await mailLink(ctx, {
    to: email,
    role: user.role as Role,
    subject: "Reset your Belfry password",
    opening: `Choose a new password for ${new URL(ctx.config.url).host} here:`,
    link,
    closing: "The link works once, for an hour. If you did not ask for it, you can ignore this message.",
  });
  const entry = { action: "account.reset_requested", subject: email, details: { mailed: !failure } } as const;
  await record({ ...ctx, actor: nobody, clientAddress }, ctx.db, entry);
}

const spent = (): BelfryError =>
  new BelfryError("not_found", "This link has expired or been used. Ask for a new one.");

async function requireHolder(ctx: Ctx, token: string): Promise<User> {
  const reset = await ctx.prisma.passwordReset.findUnique({ where: { tokenHash: hashToken(token) } });
  if (!reset || reset.expiresAt <= ctx.clock.now()) throw spent();
  return ctx.prisma.user.findUniqueOrThrow({ where: { id: reset.userId } });
}

const holderSchema = z.object({ email: z.string(), twoFactor: z.boolean() });
const present = ({ email, totpSecret }: User): z.output<typeof holderSchema> => ({
  email,
  twoFactor: totpSecret !== null,
});

export const readResetLink = operation({
  permission: "public",
  input: z.strictObject({ token: linkTokenSchema }),
  output: holderSchema,
  run: async (ctx, { token }) => present(await requireHolder(ctx, token)),
});

/** Two-factor sign-in stays on: a mailbox alone must not open the account. */
export const resetPassword = operation({
  permission: "public",
  input: z.strictObject({ token: linkTokenSchema, password: passwordSchema }),
  output: holderSchema,
  audit: { action: "account.password_reset", subject: (_input, holder) => holder?.email },
  async run(ctx, { token, password }) {
    const user = await requireHolder(ctx, token);
    const passwordHash = await hashPassword(password);
    await ctx.db.transaction(async (tx) => {
      const used = await tx.query(
        sql`delete from belfry.password_resets where token_hash = ${hashToken(token)} returning 1`,
      );
      if (used.length === 0) throw spent();
      await setPassword(tx, user.id, passwordHash);
    });
    await clearAttempts(ctx, perAccount, user.email);
    return present(user);
  },
});

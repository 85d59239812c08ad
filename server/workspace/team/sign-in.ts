import { subscriberOf } from "#server/platform/http/client-address.ts";
import { clearAttempts, type Limit, returnAttempt, takeAttempt } from "../access/rate-limits.ts";
import { record } from "../access/audit-log.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import type { User } from "#server/platform/generated/client.ts";
import { useCode } from "./codes.ts";
import { verifyPassword } from "./passwords.ts";
import { userEmailSchema } from "./schemas.ts";
import { openSession } from "./session.ts";
import { codeNeeded } from "./vocabulary.ts";

export type VisitorCtx = Ctx & { clientAddress?: string };

export const perAccount: Limit = { name: "sign-in account", max: 10, minutes: 10 };
const perAddress: Limit = { name: "sign-in address", max: 50, minutes: 10 };

/**
 * Runs a guess at someone's password or code, which throws if it is wrong. It is counted first, so that
 * parallel guesses gain nothing, and whether or not anyone has that email address.
 */
export async function guess<Result>(
  ctx: VisitorCtx,
  email: string,
  check: () => Promise<Result>,
): Promise<Result> {
  const subscriber = subscriberOf(ctx.clientAddress);
  const minutes =
    (await takeAttempt(ctx, ctx.db, perAddress, subscriber)) ||
    (await takeAttempt(ctx, ctx.db, perAccount, email));
  if (minutes > 0)
    throw new BelfryError("rate_limited", `Too many wrong tries. Try again in ${minutes} min.`);
  const result = await check();
  await returnAttempt(ctx, perAddress, subscriber);
  await returnAttempt(ctx, perAccount, email);
  return result;
}

function note(ctx: VisitorCtx, { email }: User, happened: string, details: object): Promise<void> {
  const actor = { name: email, via: "console" } as const;
  return record({ ...ctx, actor }, ctx.db, { action: `account.${happened}`, subject: email, details });
}

/** Returns the token for the session's cookie. */
export async function admit(ctx: VisitorCtx, user: User, method: string): Promise<string> {
  await note(ctx, user, "signed_in", { method });
  await ctx.prisma.user.update({ where: { id: user.id }, data: { lastSignInAt: ctx.clock.now() } });
  return openSession(ctx, user.id);
}

const mismatch = (): BelfryError => new BelfryError("unauthorized", "That email and password do not match.");

export async function signInWithPassword(
  ctx: VisitorCtx,
  given: { email: string; password: string; code?: string },
): Promise<string> {
  const email = userEmailSchema.safeParse(given.email).data;
  if (email === undefined || email.includes("\0")) throw mismatch();

  const { user, method } = await guess(ctx, email, async () => {
    const found = await ctx.prisma.user.findUnique({ where: { email } });
    if (!(await verifyPassword(given.password, found?.passwordHash ?? undefined)) || !found) {
      if (found) await note(ctx, found, "sign_in_failed", { wrong: "password" });
      throw mismatch();
    }
    if (!found.totpSecret) return { user: found, method: "password" };
    if (!given.code) return { user: found };
    const kind = await useCode(ctx, found, given.code);
    if (kind) return { user: found, method: `password and ${kind}` };
    await note(ctx, found, "sign_in_failed", { wrong: "code" });
    throw new BelfryError("unauthorized", "That code is wrong, or has been used already.");
  });
  if (!method) throw new BelfryError("unauthorized", codeNeeded);
  await clearAttempts(ctx, perAccount, email);
  return admit(ctx, user, method);
}

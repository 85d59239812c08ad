import { randomBytes } from "node:crypto";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { User } from "#server/platform/generated/client.ts";
import { sql } from "#server/platform/db/sql.ts";
import { hashToken } from "../access/tokens.ts";

const stepMs = 30_000;

const plain = (code: string): string => code.replaceAll(/[\s-]/g, "").toLowerCase();

/** The half-minute that `code` belongs to, if it is this one or a neighbour. */
export async function stepOfCode(ctx: Ctx, secret: string, code: string): Promise<number | undefined> {
  const { TOTP } = await import("otpauth");
  const timestamp = ctx.clock.now().getTime();
  if (!/^\d{6}$/.test(plain(code))) return undefined;
  const offset = new TOTP({ secret }).validate({ token: plain(code), timestamp, window: 1 });
  return offset === null ? undefined : Math.floor(timestamp / stepMs) + offset;
}

/** Ten codes of 80 bits each, which is too many to guess even from their hashes. */
export function newRecoveryCodes(): { codes: string[]; hashes: string[] } {
  const codes = Array.from({ length: 10 }, () =>
    randomBytes(10)
      .toString("hex")
      .replaceAll(/.{5}(?!$)/g, "$&-"),
  );
  return { codes, hashes: codes.map((code) => hashToken(plain(code))) };
}

/** Spends a code from the person's authenticator, or a recovery code, and says which it was. */
export async function useCode(
  ctx: Ctx,
  user: User,
  code: string,
): Promise<"code" | "recovery code" | undefined> {
  const step = user.totpSecret && (await stepOfCode(ctx, ctx.secrets.open(user.totpSecret) as string, code));
  const hash = hashToken(plain(code));
  const spent = await ctx.db.query(
    step
      ? sql`update belfry.users set totp_last_step = ${step} where id = ${user.id} and totp_last_step < ${step} returning id`
      : sql`
        update belfry.users set recovery_code_hashes = array_remove(recovery_code_hashes, ${hash})
        where id = ${user.id} and ${hash} = any(recovery_code_hashes) returning id`,
  );
  if (spent.length === 0) return undefined;
  return step ? "code" : "recovery code";
}

import { z } from "zod";
import { BelfryError, invalidField } from "#server/platform/base/errors.ts";
import type { User } from "#server/platform/generated/client.ts";
import { type ActorCtx, operation } from "../access/operation.ts";
import { permissions, type Role, roles } from "../access/permissions.ts";
import { noInput, noOutput } from "#server/platform/text/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { hashPassword, verifyPassword } from "./passwords.ts";
import { nameSchema, passwordSchema } from "./schemas.ts";
import { guess } from "./sign-in.ts";

export function signedInUser(ctx: ActorCtx): Promise<User> {
  const id = ctx.actor.userId;
  if (id === undefined) throw new BelfryError("unauthorized", "Sign in to the console first.");
  return ctx.prisma.user.findUniqueOrThrow({ where: { id } });
}

/** So that an unattended browser is not enough to take an account over. */
export async function confirmPassword(ctx: ActorCtx, password: string): Promise<User> {
  const user = await signedInUser(ctx);
  return guess(ctx, user.email, async () => {
    if (await verifyPassword(password, user.passwordHash ?? undefined)) return user;
    throw invalidField("currentPassword", "That is not your current password.");
  });
}

/** Also ends the person's sessions and reset links, in case the old password was stolen. */
export async function setPassword(db: Queryable, userId: number, passwordHash: string): Promise<void> {
  await db.query(sql`
    with ended as (
      delete from belfry.sessions where user_id = ${userId}
    ), spent as (
      delete from belfry.password_resets where user_id = ${userId}
    )
    update belfry.users set password_hash = ${passwordHash} where id = ${userId}`);
}

/** Who is signed in, and where. */
export const getViewer = operation({
  permission: "read",
  input: noInput,
  output: z.object({
    name: z.string(),
    email: z.string(),
    role: z.enum(roles),
    permissions: z.array(z.enum(permissions)),
    hasPassword: z.boolean(),
    /** Null while two-factor sign-in is off. */
    recoveryCodesLeft: z.number().nullable(),
    environment: z.string().nullable(),
    url: z.string(),
  }),
  async run(ctx) {
    const { name, email, role, passwordHash, totpSecret, recoveryCodeHashes } = await signedInUser(ctx);
    return {
      name,
      email,
      role: role as Role,
      permissions: [...ctx.actor.permissions],
      hasPassword: passwordHash !== null,
      recoveryCodesLeft: totpSecret && recoveryCodeHashes.length,
      environment: ctx.config.environment ?? null,
      url: ctx.config.url,
    };
  },
});

export const changeName = operation({
  permission: "read",
  input: z.strictObject({ name: nameSchema }),
  output: noOutput,
  audit: { action: "account.renamed", details: (input) => input },
  async run(ctx, { name }) {
    await ctx.prisma.user.update({ where: { id: (await signedInUser(ctx)).id }, data: { name } });
  },
});

export const changePassword = operation({
  permission: "read",
  input: z.strictObject({ currentPassword: z.string(), newPassword: passwordSchema }),
  output: noOutput,
  audit: { action: "account.password_changed" },
  async run(ctx, { currentPassword, newPassword }) {
    const { id } = await confirmPassword(ctx, currentPassword);
    await setPassword(ctx.db, id, await hashPassword(newPassword));
  },
});

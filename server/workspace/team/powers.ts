import type { Ctx } from "#server/platform/runtime/context.ts";
import { forbidden } from "#server/platform/base/errors.ts";
import { type Actor, type Permission, type Role, rolePermissions } from "../access/permissions.ts";

/** Giving a role, or getting into an account that has it, must not be a way to more than one has. */
export function requireAtLeast(actor: Actor, role: Role): void {
  const lacking = rolePermissions[role].find((permission) => !actor.permissions.includes(permission));
  if (lacking) throw forbidden(`The role "${role}" includes "${lacking}", which you lack.`);
  if (actor.lanes) throw forbidden("Members may use every lane, so a key that may not cannot manage them.");
}

/** The member who is signed in, or who made the key. Nobody is behind the command line or BELFRY_API_KEY. */
export function memberBehind(actor: Actor): number | null {
  return actor.userId ?? actor.keyOwnerId ?? null;
}

/** Whether someone is still a member who has this permission. A token or a link that they made depends on it. */
export async function memberMay(
  ctx: Ctx,
  where: { id: number } | { email: string },
  permission: Permission,
): Promise<boolean> {
  const member = await ctx.prisma.user.findUnique({ where, select: { role: true } });
  return member !== null && rolePermissions[member.role as Role].includes(permission);
}

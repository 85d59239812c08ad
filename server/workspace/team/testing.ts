import type { Role } from "../access/permissions.ts";
import type { TestCtx } from "#server/platform/runtime/testing.ts";
import { screenForViewer } from "#server/api/viewers/screen.ts";
import { hashPassword } from "./passwords.ts";
import { memberActor, openSession, sessionCookie } from "./session.ts";

export const password = "a long enough password";
let passwordHash: Promise<string> | undefined;

export interface TestMember extends TestCtx {
  email: string;
  /** The `cookie` header of their session. */
  cookie: string;
}

/** A context that acts as a new member, who is signed in. Their address is `NAME@example.com`. */
export async function addMember(ctx: TestCtx, role: Role, name: string = role): Promise<TestMember> {
  const email = `${name}@example.com`;
  passwordHash ??= hashPassword(password);
  const { id } = await ctx.prisma.user.create({
    data: { email, name, role, passwordHash: await passwordHash, createdAt: ctx.clock.now() },
  });
  const actor = memberActor({ id, email, role });
  return {
    ...ctx,
    actor,
    screen: screenForViewer,
    email,
    cookie: `${sessionCookie(ctx).name}=${await openSession(ctx, id)}`,
  };
}

export function tokenOf(link: string): string {
  return /token=(\w+)/.exec(link)?.[1] ?? "";
}

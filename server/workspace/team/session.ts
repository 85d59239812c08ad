import { parse } from "hono/utils/cookie";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Actor, type Role, rolePermissions } from "../access/permissions.ts";
import { prepared, sql } from "#server/platform/db/sql.ts";
import { hashToken, randomToken } from "../access/tokens.ts";

export const sessionSeconds = 30 * 86_400;

/** Browsers share cookies between a host's ports, so each installation names its own. */
export function sessionCookie(ctx: Ctx): { name: string; secure: boolean } {
  const secure = ctx.config.url.startsWith("https:");
  const suffix = ctx.secrets.sign("cookie-name", "").slice(0, 6);
  return { name: `${secure ? "__Host-" : ""}belfry.session.${suffix}`, secure };
}

/** Returns the token for the session's cookie. */
export async function openSession(ctx: Ctx, userId: number): Promise<string> {
  const now = ctx.clock.now();
  const token = randomToken();
  await ctx.prisma.session.create({
    data: { tokenHash: hashToken(token), userId, expiresAt: new Date(now.getTime() + sessionSeconds * 1000) },
  });
  return token;
}

export async function closeSession(ctx: Ctx, token: string): Promise<void> {
  await ctx.prisma.session.deleteMany({ where: { tokenHash: hashToken(token) } });
}

export function memberActor({ id, email, role }: { id: number; email: string; role: Role }): Actor {
  const actor: Actor = { via: "console", name: email, userId: id, permissions: rolePermissions[role] };
  return role === "viewer" ? { masked: true, ...actor } : actor;
}

/** The person is read afresh each time, so that removing them or changing their role takes effect at once. */
export async function cookieActor(ctx: Ctx, headers: Headers): Promise<Actor | undefined> {
  const { name } = sessionCookie(ctx);
  const token = parse(headers.get("cookie") ?? "", name)[name];
  if (!token) return undefined;
  const [user] = await ctx.db.query<{ id: number; email: string; role: Role }>(
    prepared(sql`
    select u.id, u.email, u.role from belfry.sessions s join belfry.users u on u.id = s.user_id
    where s.token_hash = ${hashToken(token)} and s.expires_at > ${ctx.clock.now()}`),
  );
  return user && memberActor(user);
}

/** Browsers send `Sec-Fetch-Site` only to HTTPS and loopback addresses; elsewhere `Origin` tells. */
function comesFromConsole(ctx: Ctx, headers: Headers): boolean {
  const site = headers.get("sec-fetch-site");
  if (site) return site === "same-origin";
  const origin = URL.parse(headers.get("origin") ?? "");
  return origin !== null && [headers.get("host"), new URL(ctx.config.url).host].includes(origin.host);
}

/** Who is signed in to the console. A write that another site caused counts as nobody's. */
export async function sessionActor(ctx: Ctx, request: Request): Promise<Actor | undefined> {
  const reads = request.method === "GET" || request.method === "HEAD";
  return reads || comesFromConsole(ctx, request.headers) ? cookieActor(ctx, request.headers) : undefined;
}

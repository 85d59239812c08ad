import type { RequestListener } from "node:http";
import { serialize } from "hono/utils/cookie";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sessionCookie } from "#server/workspace/team/session.ts";
import { admit } from "#server/workspace/team/sign-in.ts";

const entrancePath = (ctx: Ctx): string => `/demo/${ctx.secrets.sign("demo entrance", "")}/enter`;

export const entranceLink = (ctx: Ctx): string => ctx.config.url + entrancePath(ctx);

async function ownerCookie(ctx: Ctx): Promise<string> {
  const owner = await ctx.prisma.user.findFirstOrThrow({ where: { role: "owner" }, orderBy: { id: "asc" } });
  const token = await admit(ctx, owner, "the demo's link");
  return serialize(sessionCookie(ctx).name, token, { httpOnly: true, sameSite: "Lax", path: "/" });
}

/** Signs in whoever opens the printed link, as the owner. */
export function withEntrance(ctx: Ctx, listener: RequestListener): RequestListener {
  const path = entrancePath(ctx);
  return (request, response) => {
    if (request.url !== path) return listener(request, response);
    ownerCookie(ctx).then(
      (cookie) => response.writeHead(303, { location: "/", "set-cookie": cookie }).end(),
      (err: unknown) => {
        ctx.log.error({ err }, "The demo's link failed");
        response.writeHead(500).end();
      },
    );
  };
}

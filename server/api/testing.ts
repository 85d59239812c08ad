import type { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Permission } from "#server/workspace/access/permissions.ts";
import { createApi } from "./http/app.ts";
import { createHost } from "./http/host.ts";
import { apiRoutes, consoleProcedures } from "./routes.ts";

/** Sends a request as a page of the console would, unless `headers` says otherwise. */
export type Web = (method: string, path: string, headers: object, body?: BodyInit) => Promise<Response>;

/** Answers as a web process does, from Hono or from the part that Next calls. */
export function webOf(ctx: Ctx): Web {
  const [api, host] = [createApi(ctx), createHost(ctx)];
  return async (method, path, given, body) => {
    const headers = { "content-type": "application/json", "sec-fetch-site": "same-origin", ...given };
    const init = { method, headers, body, duplex: "half" };
    const request = new Request(ctx.config.url + path, init);
    if (path.startsWith("/api/auth")) return host.handleAuth(request, async () => new Response());
    return path.startsWith("/api/trpc") ? host.handleTrpc(request) : api.request(request);
  };
}

export interface Door {
  /** Such as `trpc keys.create` or `POST /keys`. */
  name: string;
  permission: Permission | "public";
  input: z.ZodType;
  writes: boolean;
  /** A parameter of the path that `input` lacks is 1. */
  knock(cookie: string, input: Record<string, unknown>): Promise<Response>;
}

/** Every procedure of the console and every route of the REST API. */
export function doorsOf(ctx: Ctx): Door[] {
  const web = webOf(ctx);
  const procedures = consoleProcedures.map(({ path, operation, writes }): Door => {
    const knock: Door["knock"] = (cookie, input) =>
      web("POST", `/api/trpc/${path}`, { cookie }, JSON.stringify(input));
    return { name: `trpc ${path}`, permission: operation.permission, input: operation.input, writes, knock };
  });
  const routes = apiRoutes.map(({ method, path, permission, input: schema }): Door => {
    const knock: Door["knock"] = (cookie, input) => {
      const url = `/api/v1${path.replaceAll(/:(\w+)/g, (_, name: string) => `${(input[name] as string) ?? 1}`)}`;
      const rest = Object.entries(input).filter(([name]) => !path.includes(`:${name}`));
      return method === "GET"
        ? web(method, `${url}?${new URLSearchParams(rest as string[][]).toString()}`, { cookie })
        : web(method, url, { cookie }, JSON.stringify(Object.fromEntries(rest)));
    };
    return { name: `${method} ${path}`, permission, input: schema, writes: method !== "GET", knock };
  });
  return [...procedures, ...routes];
}

import type { RequestListener } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { RouterRoute } from "hono/types";
import { TrieRouter } from "hono/router/trie-router";
import { createApi } from "./app.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { outageSentences } from "#server/platform/db/outage.ts";
import { readOutage } from "#server/platform/runtime/readiness.ts";

/** Says whether Hono has a route for a request. Middleware for every path claims none. */
function routeMatcher(routes: RouterRoute[]): (method: string, path: string) => boolean {
  const router = new TrieRouter<true>();
  for (const { method, path } of routes) if (path !== "/*") router.add(method, path, true);
  return (method, path) => router.match(method === "HEAD" ? "GET" : method, path)[0].length > 0;
}

/** Hono answers what it has a route for, at a thirtieth of Next's cost. The rest goes to `pages`. */
export function routeRequests(ctx: Ctx, pages: RequestListener): RequestListener {
  const api = createApi(ctx);
  api.get("/healthz", (c) => c.text("ok"));
  api.get("/readyz", async (c) => {
    const outage = await readOutage(ctx);
    return outage ? c.text(outageSentences[outage], 503) : c.text("ready");
  });
  const hasRoute = routeMatcher(api.routes);
  const answer = getRequestListener(api.fetch);

  return (request, response) => {
    const [path = ""] = (request.url ?? "").split("?", 1);
    if (path.startsWith("/api/v1/") || hasRoute(request.method ?? "", path)) void answer(request, response);
    else pages(request, response);
  };
}

import { createHash, randomUUID } from "node:crypto";
import { Hono } from "hono";
import { parseInput } from "#server/platform/base/validation.ts";
import { fileParts } from "#server/platform/http/body-limit.ts";
import { honoClientAddress } from "#server/platform/http/client-address.ts";
import { authenticateKey, type Key } from "#server/workspace/keys/authenticate.ts";
import { admitRequest } from "#server/workspace/access/rate-limits.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError, invalidField } from "#server/platform/base/errors.ts";
import { once } from "#server/workspace/requests/once.ts";
import { type Operation, requirePermission } from "#server/workspace/access/operation.ts";
import { outageSentences, toPublicError } from "#server/platform/db/outage.ts";
import { type Actor, nobody } from "#server/workspace/access/permissions.ts";
import { maxJsonBytes, readIdempotencyKey, withJson } from "#server/workspace/requests/request.ts";
import { readTrace } from "#server/platform/base/trace.ts";
import type { RestContext, RestEnv, Route } from "#server/workspace/requests/route.ts";
import { apiRoutes } from "../routes.ts";
import { noteRefusedRequest } from "./refused-request.ts";
import { sessionActor } from "#server/workspace/team/session.ts";
import { screenDownload, screenForViewer, unmasked } from "../viewers/screen.ts";
import { publicRoutes } from "./public-routes.ts";
import type { RequestListener } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { RouterRoute } from "hono/types";
import { TrieRouter } from "hono/router/trie-router";
import { readOutage } from "#server/platform/runtime/readiness.ts";

async function identify(ctx: Ctx, c: RestContext): Promise<{ actor: Actor; key?: Key }> {
  const header = c.req.header("authorization");
  const token = /^bearer +(\S+)$/i.exec(header ?? "")?.[1];
  const key = token ? await authenticateKey(ctx, token) : undefined;
  // The console's uploads and downloads come with its session instead of a key.
  const actor = token ? key?.actor : await sessionActor(ctx, c.req.raw);
  if (actor) return { actor, key };
  throw new BelfryError(
    "unauthorized",
    token ? "This API key is unknown or revoked." : "Send an API key as `Authorization: Bearer KEY`.",
  );
}

function overLimit({ ratePerSecond }: Key): string {
  return `This key's limit of requests a second is ${ratePerSecond.toLocaleString("en")}. Try again in a second.`;
}

function callOperation(
  route: Route & { operation: Operation },
  c: RestContext,
  body: Record<string, unknown>,
): Promise<Response> {
  const parameters: Record<string, string> = c.req.param();
  for (const [name, value] of Object.entries(parameters)) {
    if (name in body && body[name] !== value) throw invalidField(name, "Differs from the one in the path.");
  }
  const given = { ...c.req.query(), ...body, ...parameters };
  const { operation, sameRequest } = route;
  const identity = sameRequest && ((): unknown => sameRequest(parseInput(operation.input, given) as never));
  return once(c, route, { body, identity, run: (ctx) => operation(ctx, given) });
}

/** A file takes as long to arrive as its sender likes, so it is stored before the transaction that puts it to use. */
async function callWithFile(route: Extract<Route, { receive: unknown }>, c: RestContext): Promise<Response> {
  const { ctx } = c.var;
  const hash = ctx.idempotencyKey === undefined ? undefined : createHash("sha256");
  async function* hashed(): AsyncGenerator<Uint8Array> {
    for await (const part of fileParts(ctx, c.req.raw)) {
      hash?.update(part);
      yield part;
    }
  }
  const { run, discard } = await route.receive(c, hashed());
  return once(c, route, { body: null, uploadHash: hash?.digest("base64"), run }).finally(discard);
}

function serve(route: Route, c: RestContext): Promise<Response> {
  if ("handle" in route) return route.handle(c);
  if ("receive" in route) return callWithFile(route, c);
  return withJson(c, maxJsonBytes, (body) => callOperation(route, c, body));
}

/** Everything that is served without Next: the REST API, and the addresses that providers and mail clients call. */
export function createApi(ctx: Ctx): Hono<RestEnv> {
  const api = new Hono<RestEnv>();

  for (const route of apiRoutes) {
    api.on(route.method, `/api/v1${route.path}`, async (c) => {
      const { actor, key } = await identify(ctx, c);
      const clientAddress = honoClientAddress(ctx.config, c);
      // A viewer changes nothing, and a stored answer would reach them unmasked.
      const idempotencyKey = actor.masked ? undefined : readIdempotencyKey(c);
      // Spreading `ctx` would give each request's copy a shape of its own, which slows all that reads it.
      const caller = { actor, clientAddress, idempotencyKey, screen: screenForViewer };
      c.set("ctx", Object.assign({}, ctx, readTrace(c.req.header("traceparent")), caller));
      if (key) await admitRequest(ctx, key, key.id, () => overLimit(key));
      // Operations check too, but a repeated Idempotency-Key is answered without reaching them.
      if (route.permission !== "public") requirePermission(actor, route.permission);
      if (actor.masked && !("operation" in route)) c.var.ctx.actor = screenDownload(actor, route);
      return serve(route, c);
    });
  }

  api.get("/metrics", async (c) => {
    const { actor } = await identify(ctx, c);
    const { renderMetrics } = await import("#server/insight/alerts/metrics.ts");
    return renderMetrics({ ...ctx, actor: unmasked(actor) });
  });

  let document: Promise<string> | undefined;
  api.get("/api/v1/openapi.json", async (c) => {
    document ??= import("../openapi/document.ts").then(({ openApiDocument }) =>
      JSON.stringify(openApiDocument(ctx.config.url)),
    );
    return c.body(await document, 200, {
      "content-type": "application/json",
      "access-control-allow-origin": "*",
    });
  });

  const publicCtx = { ...ctx, actor: nobody };
  for (const { method, path, handler } of publicRoutes.routes) {
    api.on(method, path, (c, next) => {
      c.set("ctx", publicCtx);
      return handler(c, next) as Promise<Response>;
    });
  }
  api.notFound((c) => {
    throw new BelfryError("not_found", `There is no ${c.req.method} ${c.req.path}.`);
  });

  api.onError((thrown, c) => {
    const requestId = randomUUID();
    const log = ctx.log.child({ requestId, traceId: readTrace(c.req.header("traceparent")).traceId });
    const error = toPublicError(thrown, log);
    const { code, message, details, status } = error;
    noteRefusedRequest(ctx, c, requestId, error);
    if (code === "unavailable" || code === "rate_limited")
      c.header("retry-after", String(error.retryAfterSeconds));
    return c.json({ error: { code, message, requestId, details } }, status);
  });
  return api;
}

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

import { TRPCError } from "@trpc/server";
import { fetchRequestHandler } from "@trpc/server/adapters/fetch";
import type { AuthOptions } from "next-auth";
import { clientAddressHeader } from "#server/platform/http/client-address.ts";
import { readManualContents, readManualPage } from "./manual.ts";
import { kilobyte, withBody } from "#server/platform/http/body-limit.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { toPublicError } from "#server/platform/db/outage.ts";
import { nobody } from "#server/workspace/access/permissions.ts";
import { maxJsonBytes } from "#server/workspace/requests/request.ts";
import { type AppRouter, appRouter } from "../routes.ts";
import { screenForViewer as screen } from "../viewers/screen.ts";
import { authOptions } from "./auth-options.ts";
import { cookieActor, sessionActor } from "#server/workspace/team/session.ts";
import type { VisitorCtx } from "#server/workspace/team/sign-in.ts";

export type Caller = ReturnType<AppRouter["createCaller"]>;

/** All that the Next application can ask of the server it runs in. */
export interface Host {
  isDemo: boolean;
  readManualContents: typeof readManualContents;
  readManualPage: typeof readManualPage;
  /** Answers the browser's calls under `/api/auth` with `nextAuth`, which only Next can run. */
  handleAuth(
    request: Request,
    nextAuth: (body: string | undefined, options: AuthOptions) => Promise<Response>,
  ): Promise<Response>;
  /** Answers the browser's calls under `/api/trpc`. */
  handleTrpc(request: Request): Promise<Response>;
  /** Calls procedures as nobody, for the pages that need no sign-in. */
  publicCaller: Caller;
  /** Calls procedures as whoever these headers show to be signed in. For rendering: it has no CSRF check. */
  callerFor(headers: Headers): Promise<Caller | undefined>;
}

/** Enough to sign in, join or reset a password. */
const strangersRules = { maxBytes: 16 * kilobyte, fromStranger: true };

function callProcedure(
  { url, method, headers }: Request,
  body: BodyInit,
  createContext: () => ActorCtx,
): Promise<Response> {
  return fetchRequestHandler({
    endpoint: "/api/trpc",
    req: new Request(url, { method, headers, body: method === "POST" ? body : null }),
    router: appRouter,
    // Queries travel by POST too: their input may be a whole template.
    allowMethodOverride: true,
    allowBatching: false,
    createContext,
  });
}

export function createHost(ctx: Ctx): Host {
  const visitorOf = (request: Request): VisitorCtx => ({
    ...ctx,
    clientAddress: request.headers.get(clientAddressHeader) || undefined,
  });

  async function handleCall(request: Request): Promise<Response> {
    const actor = await sessionActor(ctx, request);
    const call = (body: BodyInit): Promise<Response> =>
      callProcedure(request, body, () => ({ ...visitorOf(request), screen, actor: actor ?? nobody }));
    const isOverAnyLimit = Number(request.headers.get("content-length")) > maxJsonBytes;
    if (actor || isOverAnyLimit) return withBody(ctx, request, { maxBytes: maxJsonBytes }, call);
    return withBody(ctx, request, strangersRules, call).catch((error: unknown) => {
      // It is most likely a member whose session ended while they were writing.
      const isLarge = error instanceof BelfryError && error.code === "too_large";
      throw isLarge ? new BelfryError("unauthorized", "Sign in, and try again.") : error;
    });
  }

  return {
    isDemo: ctx.config.demo === true,
    readManualContents,
    readManualPage,
    handleAuth: (request, nextAuth) =>
      withBody(ctx, request, strangersRules, async (body) => body.toString()).then(
        (body) => nextAuth(body || undefined, authOptions(visitorOf(request))),
        (error: Error) => new Response(error.message, { status: 413 }),
      ),
    handleTrpc: (request) =>
      handleCall(request).catch((error: unknown) =>
        // Only tRPC can put an error in the form that its client reads.
        callProcedure(request, "{}", () => {
          throw new TRPCError({ code: "BAD_REQUEST", cause: toPublicError(error, ctx.log) });
        }),
      ),
    publicCaller: appRouter.createCaller({ ...ctx, actor: nobody }),
    async callerFor(headers) {
      const actor = await cookieActor(ctx, headers);
      return actor && appRouter.createCaller({ ...ctx, screen, actor });
    },
  };
}

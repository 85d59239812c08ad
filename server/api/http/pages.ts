import type { IncomingMessage, RequestListener, Server, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { finished } from "node:stream/promises";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { packageRoot } from "#server/platform/base/package-root.ts";
import { clientAddressHeader, clientAddressOf } from "#server/platform/http/client-address.ts";
import { restStoragesWhenIdle } from "./async-storage.ts";
import { randomBytes } from "node:crypto";
import type { Config } from "#server/platform/base/config.ts";

/** For the scripts that the console's layouts write into a page. */
const nonceHeader = "x-belfry-nonce";

const newNonce = (): string => randomBytes(16).toString("base64");

/** Only scripts with this page's nonce run, and those that they load. */
function contentSecurityPolicy(nonce: string, dev: boolean): string {
  return [
    "default-src 'self'",
    `script-src 'nonce-${nonce}' 'strict-dynamic'${dev ? " 'unsafe-eval'" : ""}`,
    // An email's preview inherits this policy, and has its own styles, fonts and pictures.
    "style-src 'self' 'unsafe-inline' https:",
    "font-src 'self' data: https:",
    "img-src 'self' data: blob: https: http:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}

function protectiveHeaders({ url }: Config): Map<string, string> {
  const headers = new Map([
    ["x-content-type-options", "nosniff"],
    // Set-up links, invitations and password resets carry tokens.
    ["referrer-policy", "same-origin"],
  ]);
  return url.startsWith("https:") ? headers.set("strict-transport-security", "max-age=31536000") : headers;
}

type NextHandler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

async function startNext(ctx: Ctx, httpServer: Server, dev: boolean): Promise<NextHandler> {
  const withStorages = restStoragesWhenIdle();
  const [{ default: next }, { createHost }] = await Promise.all([import("next"), import("./host.ts")]);
  // Next bundles its own copy of whatever it imports, so it is handed the running server through a global.
  Object.assign(globalThis, { [Symbol.for("belfry.host")]: createHost(ctx) });
  // next-auth takes its own address from nowhere else, other than a header that anyone can send.
  process.env.NEXTAUTH_URL = ctx.config.url;
  const { port } = httpServer.address() as AddressInfo;
  const app = next({ dir: packageRoot, dev, httpServer, port });
  await withStorages(() => app.prepare());
  const handle = app.getRequestHandler();
  return (request, response) =>
    withStorages(() => Promise.all([handle(request, response), finished(response).catch(() => {})]));
}

/** Next reads the nonce from the request's copy of the policy. It is told nothing that a client made up. */
function protect(ctx: Ctx, request: IncomingMessage, response: ServerResponse, dev: boolean): void {
  const nonce = newNonce();
  const policy = contentSecurityPolicy(nonce, dev);
  const clientAddress = clientAddressOf(ctx.config, request) ?? "";
  for (const name of Object.keys(request.headers)) {
    if (name.startsWith("x-forwarded-")) delete request.headers[name];
  }
  Object.assign(request.headers, {
    [clientAddressHeader]: clientAddress,
    [nonceHeader]: nonce,
    "content-security-policy": policy,
  });
  response.setHeaders(protectiveHeaders(ctx.config).set("content-security-policy", policy));
}

/** Serves the console. Next loads with its first page, so the API never waits for it. */
export function servePages(ctx: Ctx, httpServer: Server, dev: boolean): RequestListener {
  let started: Promise<NextHandler> | undefined;
  return (request, response) => {
    protect(ctx, request, response, dev);
    started ??= startNext(ctx, httpServer, dev);
    started
      .then((handle) => handle(request, response))
      .catch((error: unknown) => {
        ctx.log.error({ err: error }, "A page could not be served");
        if (response.headersSent) response.destroy();
        else response.writeHead(500).end("Something went wrong in Belfry. Its log has the details.");
      });
  };
}

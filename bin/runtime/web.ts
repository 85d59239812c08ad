import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { Option } from "commander";
import type { Environment } from "./environment.ts";
import { servePages } from "#server/api/http/pages.ts";
import { listen, type WebServer } from "#server/api/http/server.ts";
import { startChores } from "#server/platform/runtime/chores.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Lifetime } from "./lifetime.ts";
import { say } from "./output.ts";

export const devOption = new Option("--dev", "compile pages as they change").hideHelp();

export async function takePort({ host, port }: Environment, { defer }: Lifetime): Promise<WebServer> {
  const server = await listen(host, port);
  defer(() => server.close());
  return server;
}

/** Node.js loads its HTTP classes, and Hono compiles its routes, for the first request. Let that be our own. */
async function warmHttp({ node }: WebServer): Promise<void> {
  const { address, port } = node.address() as AddressInfo;
  const host = { "::": "::1", "0.0.0.0": "127.0.0.1" }[address] ?? address;
  const request = get({ host, port, path: "/healthz", agent: false, signal: AbortSignal.timeout(1000) });
  await once(request, "response").then(
    ([response]: IncomingMessage[]) => response?.resume(),
    () => {},
  );
  request.on("error", () => {});
}

export async function serveWeb(ctx: Ctx, server: WebServer, { defer }: Lifetime, dev = false): Promise<void> {
  const { routeRequests } = await import("#server/api/http/app.ts");
  const { prepareFirstOwner } = await import("#server/workspace/team/first-owner.ts");
  const { choresFor } = await import("#server/background.ts");
  const { endLiveConnections } = await import("#server/ledger/inbox/live.ts");
  const { warmUp } = await import("./warm-up.ts");
  const setUpLink = await prepareFirstOwner(ctx);
  const chores = startChores(ctx, [...choresFor("web"), ["warmUp", warmUp()]]);
  defer(() => chores.stop());
  server.serve(routeRequests(ctx, servePages(ctx, server.node, dev)));
  // Again, because the requests under way must end before the database that they use.
  defer(() => {
    endLiveConnections(ctx);
    return server.close();
  });
  await warmHttp(server);

  say(`Belfry is ready at ${ctx.config.url}`);
  if (setUpLink) say(`Open ${setUpLink} to create the first owner. The link works once.`);
}

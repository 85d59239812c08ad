import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener, type Server, type ServerResponse } from "node:http";
import { cannotStart } from "#server/platform/base/config.ts";

export interface WebServer {
  node: Server;
  /** Answers every request from now on, and those that have been waiting. */
  serve(listener: RequestListener): void;
  /** Takes no more requests, and gives those under way a moment to finish. */
  close(): Promise<void>;
}

const closingGraceMs = 5000;
/** Longer than a load balancer's usual minute, so that it never reuses a connection as it closes. */
const keepAliveMs = 75_000;

function explain(error: NodeJS.ErrnoException, host: string, port: number): Error {
  if (error.code === "EADDRINUSE")
    return cannotStart(`Port ${port} is already in use: stop what is using it, or choose another with PORT.`);
  if (error.code === "EACCES")
    return cannotStart(`This user may not listen on port ${port}: choose one above 1023 with PORT.`);
  return cannotStart(
    `Belfry cannot listen on "${host}" (${error.code}): set BELFRY_HOST to an address of this machine.`,
  );
}

/** For a request that waited for a start which then failed. It may be the API's, so it gets the API's error. */
function turnAway(response: ServerResponse): void {
  const error = {
    code: "unavailable",
    message: "Belfry is not running. Try again.",
    requestId: randomUUID(),
  };
  response
    .writeHead(503, { "content-type": "application/json", "retry-after": "1" })
    .end(JSON.stringify({ error }));
}

/** Takes the port before anything slow has started. Until `serve`, requests wait and `/readyz` says 503. */
export async function listen(host: string, port: number): Promise<WebServer> {
  const waiting: Parameters<RequestListener>[] = [];
  let handle: RequestListener = (request, response) => {
    if (request.url === "/healthz") response.end("ok");
    else if (request.url === "/readyz") response.writeHead(503).end("starting");
    else waiting.push([request, response]);
  };
  const node = createServer({ keepAliveTimeout: keepAliveMs }, (request, response) =>
    handle(request, response),
  );
  await once(node.listen(port, host), "listening").catch((error: Error) => {
    throw explain(error, host, port);
  });

  return {
    node,
    serve(listener) {
      handle = listener;
      for (const [request, response] of waiting.splice(0)) listener(request, response);
    },
    async close() {
      if (!node.listening) return;
      for (const [, response] of waiting.splice(0)) turnAway(response);
      const last = handle;
      handle = (request, response) => last(request, response.setHeader("connection", "close"));
      const sweep = setInterval(() => node.closeIdleConnections(), 50);
      const deadline = setTimeout(() => node.closeAllConnections(), closingGraceMs);
      await once(node.close(), "close");
      clearInterval(sweep);
      clearTimeout(deadline);
    },
  };
}

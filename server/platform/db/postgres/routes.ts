import pg from "pg";
import type { Address, Server } from "./address.ts";

/** One way of reaching a database. An address may allow several: more than one server, or with TLS and without. */
export interface Route {
  server: Server;
  tls: boolean;
}

/** Remembers the route that works, so that not every connection tries those that do not. */
export interface Routes {
  current(): Route;
  /** Moves on to the route that is worth trying next. */
  failed(route: Route, error: unknown): void;
}

/** A second choice about TLS is not kept for long, since the first may have failed only for a moment. */
const secondChoiceMs = 60_000;
const noHbaEntry = "28000";
const poolersRefusal = "08P01";

function tlsChoices({ tls: { mode } }: Address, { host }: Server): boolean[] {
  if (mode === "disable" || host.startsWith("/")) return [false];
  if (mode === "allow") return [false, true];
  return mode === "prefer" ? [true, false] : [true];
}

function mayBeAboutTls(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return error.code === noHbaEntry || error.code === poolersRefusal;
  const { code, syscall } = error as NodeJS.ErrnoException;
  return !syscall && !/^(ETIMEDOUT|ECONNREFUSED|53300|25006)$/.test(code ?? "");
}

export function createRoutes(address: Address): Routes {
  const routes = address.servers.flatMap((server) =>
    tlsChoices(address, server).map((tls) => ({ server, tls })),
  );
  const firstTo = (server?: Server): Route =>
    (routes.find((one) => one.server === server) ?? routes[0]) as Route;
  let current = firstTo();
  let chosenAt = 0;
  return {
    current() {
      if (performance.now() - chosenAt > secondChoiceMs) current = firstTo(current.server);
      return current;
    },
    failed(route, error) {
      const next = routes[routes.indexOf(route) + 1];
      const nextServer = address.servers[address.servers.indexOf(route.server) + 1];
      current = next?.server === route.server && mayBeAboutTls(error) ? next : firstTo(nextServer);
      chosenAt = performance.now();
    },
  };
}

/** A server that is down, or that refuses the password, is no better with TLS than without. */
export function rulesOut(failed: Route, error: unknown, next: Route): boolean {
  return failed === next || (failed.server === next.server && !mayBeAboutTls(error));
}

/** How much a failure says of what is wrong, when every route has failed. */
export function weightOf(error: unknown): number {
  if (error instanceof pg.DatabaseError) return error.code === noHbaEntry ? 2 : 3;
  return error instanceof Error && error.message.includes("does not support SSL") ? 0 : 1;
}

import type { Log } from "../../base/log.ts";
import { readAddress } from "./address.ts";
import { type Connection, dial, type Dialling } from "./connection.ts";
import { createRoutes } from "./routes.ts";
import { createWatch } from "./watch.ts";

/** With these, Postgres itself ends the session of a host that has vanished, and so frees its locks. */
export const keepAliveSettings = {
  tcp_keepalives_idle: "15",
  tcp_keepalives_interval: "5",
  tcp_keepalives_count: "3",
};

/** All of Belfry's connections to a database start here, so that all read its address alike and none can hang. */
export function diallingFor(url: string, settings?: Dialling["settings"], log?: Log): Dialling {
  const address = readAddress(url);
  const dialling: Dialling = {
    address,
    routes: createRoutes(address),
    settings,
    onConnect: createWatch(() => dial(dialling), log),
  };
  return dialling;
}

/** A connection outside any pool, which the caller must end. */
export async function openConnection(url: string, settings?: Dialling["settings"]): Promise<Connection> {
  return dial(diallingFor(url, settings));
}

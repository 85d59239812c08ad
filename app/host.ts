import type { Host } from "#server/api/http/host.ts";

/** The server that this application runs in. It is absent while Next builds, so call this per request. */
export function host(): Host {
  return Reflect.get(globalThis, Symbol.for("belfry.host")) as Host;
}

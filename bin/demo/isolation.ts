import { randomBytes } from "node:crypto";
import { type LookupFunction, Socket, type TcpSocketConnectOpts } from "node:net";
import { type Environment, readEnvironment } from "../runtime/environment.ts";
import { freePort } from "../runtime/free-port.ts";

const loopback = "127.0.0.1";
/** Not 3000, which a real Belfry may want later. */
const usualPort = 3100;
export const ownerEmail = "you@larkspur.example";

function forgetVariables(pattern: RegExp): void {
  for (const name of Object.keys(process.env)) if (pattern.test(name)) delete process.env[name];
}

/** Only where to listen, and how much to log, come from outside. The other variables may be a real Belfry's. */
export async function demoEnvironment(): Promise<Environment> {
  const { PORT, BELFRY_HOST, BELFRY_LOG_LEVEL } = process.env;
  forgetVariables(/^(PG|OTEL_)/);
  const port = await freePort(readEnvironment({ PORT: PORT || String(usualPort) }).port);
  return {
    ...readEnvironment({ PORT: String(port), BELFRY_HOST, BELFRY_LOG_LEVEL: BELFRY_LOG_LEVEL || "error" }),
    demo: true,
    allowedNetworks: [loopback],
    admin: { email: ownerEmail, password: randomBytes(18).toString("base64url") },
  };
}

/** In `code` too, since that is all that adapters repeat of a failed connection. */
const refusal = "the demo reaches nothing outside itself";
const refuse: LookupFunction = (_host, _options, done) =>
  process.nextTick(done, Object.assign(new Error(refusal), { code: refusal, syscall: "connect" }), []);

/** `connect` takes options or a port and host, and `net.connect` passes it its arguments as one array. */
function targetOf(args: unknown[]): Partial<TcpSocketConnectOpts> & { path?: string } {
  const [first, second] = args.flat();
  return typeof first === "object" ? { ...first } : { port: Number(first), host: String(second) };
}

/**
 * From now on this process connects only to that port of 127.0.0.1, and to those given to the returned function.
 * Other local ports are refused too: a mail server or a proxy there would pass a message on. Every HTTP client,
 * SDK and TLS connection opens its socket here, and a refused one fails as an unknown host does, with no look-up.
 */
export function confineTo(port: number): (port: number) => void {
  const allowed = new Set([port]);
  forgetVariables(/_proxy$/i);
  const connect = Socket.prototype.connect as (this: Socket, ...args: unknown[]) => Socket;
  Socket.prototype.connect = function (this: Socket, ...args: unknown[]) {
    const target = targetOf(args);
    if (!target.path && target.host === loopback && allowed.has(Number(target.port)))
      return connect.apply(this, args);
    return connect.call(this, { host: "outside.invalid", port: 1, lookup: refuse });
  };
  return (another) => void allowed.add(another);
}

import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, type TLSSocket } from "node:tls";
import type { Outcome } from "../../../adapter/adapter.ts";
import { type Login, signIn } from "../account/login.ts";
import { outcomeOfRefusal, type Reply } from "./replies.ts";
import { SmtpSession } from "./session.ts";

export interface Server {
  host: string;
  port: number;
  helloName: string;
  encryption: "implicit" | "starttls" | "none";
  /** The authorities to trust, in place of Node's own. */
  ca?: Buffer;
}

const incoming = Buffer.allocUnsafeSlow(16 * 1024);

const succeeded = ({ code }: Reply): boolean => code >= 200 && code < 300;

async function hello(session: SmtpSession, { helloName, encryption }: Server): Promise<Reply> {
  const reply = await session.ask(`EHLO ${helloName}\r\n`);
  if (succeeded(reply)) session.offered(reply.text);
  // An old server knows only HELO, which has no STARTTLS.
  else if (session.alive && encryption !== "starttls") return session.ask(`HELO ${helloName}\r\n`);
  return reply;
}

function outcomeOfError({ message, code = "" }: NodeJS.ErrnoException): Outcome {
  return /certificate|altnames|\bSSL\b/i.test(message)
    ? { kind: "misconfigured", detail: message, scope: "provider" }
    : { kind: "transient", detail: `Could not connect: ${message || code}` };
}

/** Connects, secures the connection and signs in, all within `timeoutMs`. */
export async function openSession(
  server: Server,
  login: Login | undefined,
  timeoutMs: number,
): Promise<SmtpSession | Outcome> {
  const { host, port, encryption, ca } = server;
  let session: SmtpSession | undefined;
  const callback = (length: number): true => (session?.read(incoming.toString("latin1", 0, length)), true);
  // Reading past the stream saves a tenth of a send's cost. Node offers that only to a socket that TLS does not wrap.
  const onread = encryption === "none" ? { buffer: incoming, callback } : undefined;
  // Node's own quarter of a second for each address is too short for a distant server.
  let socket: Socket = connect({ host, port, onread, noDelay: true, autoSelectFamilyAttemptTimeout: 1000 });
  const deadline = setTimeout(() => {
    session?.end("timed out");
    socket.destroy(new Error("timed out"));
  }, timeoutMs);

  function secure(): Promise<unknown> {
    // A failure is reported by the socket that wraps this one.
    socket.on("error", () => {});
    socket = connectTls({ socket, host, servername: isIP(host) ? undefined : host, ca });
    return once(socket as TLSSocket, "secureConnect");
  }

  try {
    await once(socket, "connect");
    socket.setKeepAlive(true, 30_000);
    if (encryption === "implicit") await secure();
    session = new SmtpSession(socket, timeoutMs);
    // The greeting answers no command.
    let reply = await session.ask("");
    if (succeeded(reply)) reply = await hello(session, server);
    if (succeeded(reply) && encryption === "starttls") {
      // It is asked for even if it is not offered, since whoever is in the middle can hide the offer.
      reply = await session.ask("STARTTLS\r\n");
      if (succeeded(reply)) {
        if (!session.alive) throw new Error("the server went on talking before it was encrypted");
        // A new session believes nothing that was said in the clear.
        session.release();
        session = undefined;
        await secure();
        session = new SmtpSession(socket, timeoutMs);
        reply = await hello(session, server);
      }
    }
    if (succeeded(reply) && login) reply = await signIn(session, login);
    if (succeeded(reply)) return session;
    session.end("it was refused");
    if (reply.code === 0) throw new Error(reply.text);
    return outcomeOfRefusal("connect", { ...reply, text: reply.text.trim() });
  } catch (error) {
    socket.destroy();
    return outcomeOfError(error as Error);
  } finally {
    clearTimeout(deadline);
  }
}

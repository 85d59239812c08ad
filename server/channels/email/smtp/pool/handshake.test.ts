import { execFileSync } from "node:child_process";
import { createServer, type Socket } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { expect, it } from "vitest";
import { openSession, type Server } from "./handshake.ts";
import { SmtpSession } from "./session.ts";
import { listenInTest } from "#server/platform/network/testing.ts";

/** Opens a session to a server that gives these replies in order, the first as its greeting, and then is silent. */
async function talk(
  replies: string[],
  { timeoutMs = 30_000, pem, ...given }: Partial<Server> & { timeoutMs?: number; pem?: Buffer } = {},
): Promise<{ result: unknown; heard: string[] }> {
  const heard: string[] = [];
  function serve(socket: Socket): void {
    const answer = (): unknown =>
      replies.length > heard.length && socket.write(`${replies[heard.length]}\r\n`);
    socket.on("error", () => {}).on("data", (line) => heard.push(String(line).trim()) && answer());
    answer();
  }
  const listener = pem ? createTlsServer({ key: pem, cert: pem }, serve) : createServer(serve);
  const port = await listenInTest(listener);
  const server: Server = { host: "127.0.0.1", port, helloName: "shop.example", encryption: "none", ...given };
  const opened = await openSession(server, { user: "tim", pass: "tanstaaftanstaaf" }, timeoutMs);
  if (opened instanceof SmtpSession) opened.end("done");
  return { result: opened instanceof SmtpSession ? "open" : opened, heard };
}

const plain = "AUTH PLAIN AHRpbQB0YW5zdGFhZnRhbnN0YWFm";

it.each([
  [["250-mx\r\n250 AUTH LOGIN PLAIN"], [plain]],
  [
    ["502 What?", "250 mx"],
    ["HELO shop.example", plain],
  ],
  [
    ["250-mx\r\n250-AUTH GSSAPI\r\n250 AUTH=login", "334 VXNlcm5hbWU6", "334 UGFzc3dvcmQ6"],
    ["AUTH LOGIN", "dGlt", "dGFuc3RhYWZ0YW5zdGFhZg=="],
  ],
  // The example in RFC 2195.
  [
    ["250-mx\r\n250 AUTH CRAM-MD5", "334 PDE4OTYuNjk3MTcwOTUyQHBvc3RvZmZpY2UucmVzdG9uLm1jaS5uZXQ+"],
    ["AUTH CRAM-MD5", "dGltIGI5MTNhNjAyYzdlZGE3YTQ5NWI0ZTZlNzMzNGQzODkw"],
  ],
])("signs in to a server that answers %j", async (replies, commands) => {
  expect(await talk(["220-mx\r\n220 Ready", ...replies, "235 Ok"])).toEqual({
    result: "open",
    heard: ["EHLO shop.example", ...commands],
  });
});

it.each([
  [["502 What?"], "misconfigured"],
  [["250 AUTH PLAIN", "454 4.7.0 TLS not available"], "transient"],
  [["250 STARTTLS", "220 Go\r\n250 AUTH PLAIN"], "transient"],
])("keeps the password from a server that answers %j in place of encrypting", async (replies, kind) => {
  const { result, heard } = await talk(["220 Ready", ...replies], { encryption: "starttls" });
  expect(result).toMatchObject({ kind });
  expect(heard).toEqual(["EHLO shop.example", "STARTTLS"].slice(0, replies.length));
});

it("speaks TLS from the first byte, and only to the name in the certificate", async () => {
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=mx -addext";
  const open = async (name: string): Promise<unknown> => {
    const pem = execFileSync("openssl", [...request.split(" "), `subjectAltName=${name}`], { stdio: "pipe" });
    return (await talk(["220 Ready", "250 mx", "235 Ok"], { encryption: "implicit", pem, ca: pem })).result;
  };
  expect(await open("IP:127.0.0.1")).toBe("open");
  expect(await open("DNS:other.example")).toMatchObject({ kind: "misconfigured" });
  expect((await talk(["220 Ready"], { encryption: "implicit" })).result).toMatchObject({
    kind: "misconfigured",
  });
});

it.each(["none", "implicit"] as const)(
  "gives up on a silent server, with encryption %s",
  async (encryption) => {
    const { result } = await talk([], { encryption, timeoutMs: 50 });
    expect(result).toEqual({ kind: "transient", detail: "Could not connect: timed out" });
  },
);

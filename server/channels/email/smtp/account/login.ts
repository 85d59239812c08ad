import { createHmac } from "node:crypto";
import type { AccessTokens, NoToken } from "../../../adapter/access-tokens.ts";

export type Login = { user: string; pass: string } | { user: string; accessToken: string };

const base64 = (text: string): string => Buffer.from(text).toString("base64");

const xoauth2Response = (user: string, token: string): string =>
  base64(`user=${user}\u0001auth=Bearer ${token}\u0001\u0001`);

/** Each form in which a mail server might repeat a password or a token. */
export function loginSecrets(login: Login | undefined): string[] {
  if (!login) return [];
  if ("accessToken" in login) return [xoauth2Response(login.user, login.accessToken), login.accessToken];
  return [base64(`\0${login.user}\0${login.pass}`), base64(login.pass), login.pass];
}

interface Session {
  mechanisms: string[];
  ask(text: string): Promise<{ code: number; text: string }>;
}

/** The command that begins a sign-in, and the answer to each challenge that follows it. */
function exchangeFor(login: Login, offered: string[]): [string, ...((challenge: string) => string)[]] {
  // Google describes a failure in a challenge, and refuses only once that is answered with an empty line.
  if ("accessToken" in login) return [`XOAUTH2 ${xoauth2Response(login.user, login.accessToken)}`, () => ""];
  const { user, pass } = login;
  const mechanism = ["PLAIN", "LOGIN", "CRAM-MD5"].find((one) => offered.includes(one));
  if (mechanism === "LOGIN") return [mechanism, () => user, () => pass];
  if (mechanism !== "CRAM-MD5") return [`PLAIN ${base64(`\0${user}\0${pass}`)}`, () => ""];
  const digest = (challenge: string): string =>
    createHmac("md5", pass).update(challenge, "base64").digest("hex");
  return [mechanism, (challenge) => `${user} ${digest(challenge)}`];
}

/** Returns the server's last reply. */
export async function signIn(session: Session, login: Login): ReturnType<Session["ask"]> {
  const [start, ...answers] = exchangeFor(login, session.mechanisms);
  let reply = await session.ask(`AUTH ${start}\r\n`);
  for (const answer of answers)
    if (reply.code === 334) reply = await session.ask(`${base64(answer(reply.text.slice(4).trim()))}\r\n`);
  return reply;
}

/** Servers say only that the sign-in failed, which sends people to check the secret that is right. */
export function tokenAdvice(protocol: "SMTP" | "IMAP"): string {
  return `An access token was issued, but the server refused it. Check the user name, that the application has permission for this mailbox, and that ${protocol} is turned on for it.`;
}

/**
 * Makes an attempt with a token. A server may refuse one that we kept, because it was revoked or predates a
 * permission, so the attempt is then made once more with a new one.
 */
export async function withToken<Result>(
  tokens: AccessTokens,
  attempt: (accessToken: string) => Promise<Result>,
  wasRefused: (result: Result) => boolean,
): Promise<Result | NoToken> {
  for (let last = false; ; last = true) {
    const token = await tokens.get();
    if (typeof token !== "string") return token;
    const result = await attempt(token);
    if (!wasRefused(result)) return result;
    tokens.forget(token);
    if (last) return result;
  }
}

import type { SMTPConnectionAuth, SMTPConnectionCustomAuthContext } from "nodemailer/lib/smtp-connection";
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

/** Our own name for it: asked for "XOAUTH2" without its own token source, nodemailer sends the token as a password. */
export const tokenMethod = "ACCESS-TOKEN";

/** What nodemailer signs in with. */
export function signIn(login: Login): SMTPConnectionAuth {
  return "pass" in login ? { ...login } : { user: login.user, pass: login.accessToken, method: tokenMethod };
}

/** nodemailer's own XOAUTH2 wants to fetch the tokens too, with no guard on where it connects. */
export async function xoauth2(context: SMTPConnectionCustomAuthContext): Promise<void> {
  const { user, pass } = context.auth.credentials;
  let reply = await context.sendCommand(`AUTH XOAUTH2 ${xoauth2Response(user, pass)}`);
  // Google describes a failure in a challenge, and refuses only once that is answered with an empty line.
  if (reply.status === 334) reply = await context.sendCommand("");
  if (reply.status !== 235) throw new Error("The token was refused");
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
): Promise<{ result: Result } | { noToken: NoToken }> {
  for (let last = false; ; last = true) {
    const token = await tokens.get();
    if (typeof token !== "string") return { noToken: token };
    const result = await attempt(token);
    if (!wasRefused(result)) return { result };
    tokens.forget(token);
    if (last) return { result };
  }
}

import type { AuthOptions } from "next-auth";
import type { OidcConfig } from "#server/platform/base/config.ts";
import { toPublicError } from "#server/platform/db/outage.ts";
import { closeSession, sessionCookie, sessionSeconds } from "#server/workspace/team/session.ts";
import { admit, signInWithPassword, type VisitorCtx } from "#server/workspace/team/sign-in.ts";
import { memberFor } from "./single-sign-on.ts";

type Provider = AuthOptions["providers"][number];
type Token = Record<string, unknown>;

function passwordProvider(ctx: VisitorCtx): Provider {
  return {
    id: "credentials",
    type: "credentials",
    name: "Password",
    credentials: { email: {}, password: {}, code: {} },
    async authorize(given) {
      const [email = "", password = "", code] = [given?.email, given?.password, given?.code].map((value) =>
        typeof value === "string" ? value : undefined,
      );
      try {
        return { id: await signInWithPassword(ctx, { email, password, code }) };
      } catch (error) {
        // next-auth shows the message to whoever is signing in.
        throw toPublicError(error, ctx.log);
      }
    },
  };
}

function oidcProvider({ issuer, clientId, clientSecret }: OidcConfig): Provider {
  return {
    id: "oidc",
    type: "oauth",
    name: "Single sign-on",
    wellKnown: `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`,
    clientId,
    clientSecret,
    authorization: { params: { scope: "openid email profile" } },
    checks: ["pkce", "state", "nonce"],
    idToken: true,
    // The standard lets an ID token leave the email address out. This call checks that it is the same person.
    userinfo: {
      request: ({ client, tokens }) => client.userinfo(tokens as Parameters<typeof client.userinfo>[0]),
    },
    profile: ({ sub }: { sub: string }) => ({ id: sub }),
  };
}

/**
 * next-auth keeps a sign-in only in a token, which cannot be withdrawn. So our "token" is the id of a row in
 * `sessions`, and signing out ends it everywhere. The options are made for each request.
 */
export function authOptions(ctx: VisitorCtx): AuthOptions {
  const { name, secure } = sessionCookie(ctx);
  const { oidc } = ctx.config;
  let oidcSession: string | undefined;
  return {
    secret: ctx.secrets.sign("next-auth", ""),
    useSecureCookies: secure,
    cookies: { sessionToken: { name, options: { httpOnly: true, sameSite: "lax", path: "/", secure } } },
    session: { strategy: "jwt", maxAge: sessionSeconds },
    // With a `salt`, it is a short-lived cookie of single sign-on: its state, its nonce or its PKCE verifier.
    jwt: {
      encode: ({ token, salt }) =>
        salt ? ctx.secrets.seal({ [salt]: token }).toString("base64url") : (token?.sub ?? ""),
      decode({ token, salt }) {
        if (!token || !salt) return token ? { sub: token } : null;
        return (ctx.secrets.open(Buffer.from(token, "base64url")) as Record<string, Token>)[salt] ?? null;
      },
    },
    callbacks: {
      async signIn({ account, profile }) {
        if (account?.provider !== "oidc" || !oidc) return true;
        try {
          const member = await memberFor(ctx, oidc, profile);
          if (typeof member === "string") return `/sign-in?error=${member}`;
          oidcSession = await admit(ctx, member, "single sign-on");
          return true;
        } catch (error) {
          throw toPublicError(error, ctx.log);
        }
      },
      jwt: ({ token }) => ({ sub: oidcSession ?? token.sub }),
    },
    pages: { signIn: "/sign-in", error: "/sign-in" },
    events: { signOut: ({ token }) => closeSession(ctx, token.sub ?? "") },
    logger: {
      error: (code, cause) =>
        ctx.log.warn(
          { code, reason: (cause instanceof Error ? cause : cause.error)?.message },
          "Sign-in failed",
        ),
      warn: () => undefined,
    },
    providers: [passwordProvider(ctx), ...(oidc ? [oidcProvider(oidc)] : [])],
  };
}

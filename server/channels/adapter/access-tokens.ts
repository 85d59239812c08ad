import { z } from "zod";
import type { Clock } from "#server/platform/time/clock.ts";
import type { Outcome } from "./adapter.ts";
import { afterSeconds, secondsToLeave } from "./deadline.ts";
import { misconfigured, toDetail } from "./outcomes.ts";
import { type Answer, type Exchange, isAnswer } from "./http.ts";

// OAuth 2.0 access tokens (RFC 6749), whatever the grant.

const renewEarlyMs = 300_000;
/** The standard lets a server leave the lifetime out. A token that ends sooner is renewed when it is refused. */
const usualLifeSeconds = 3600;

const grantSchema = z.object({
  access_token: z.string().regex(/^[!-~]+$/),
  expires_in: z.coerce.number().positive().catch(usualLifeSeconds),
  refresh_token: z.string().min(1).optional().catch(undefined),
});
export type Grant = z.output<typeof grantSchema>;

const refusalSchema = z.object({ error: z.string(), error_description: z.string() }).partial().catch({});

/** Why there is no token. No message has left. */
export type NoToken = Extract<Outcome, { kind: "transient" | "misconfigured" }>;

export const formHeaders = { "content-type": "application/x-www-form-urlencoded" };

function refusalOf({ status, json }: Answer, secrets: (string | undefined)[]): NoToken {
  const { error = "", error_description: description = "" } = refusalSchema.parse(json);
  const detail = toDetail(`No access token: ${status} ${error} ${description}`, secrets);
  const refused = status >= 300 && status < 500 && status !== 408 && status !== 429;
  return refused ? misconfigured("provider", detail) : { kind: "transient", detail };
}

/** Reads a token endpoint's answer to a request that held these `secrets`. */
export function grantIn(exchange: Exchange, secrets: (string | undefined)[]): Grant | NoToken {
  if (!isAnswer(exchange)) return { kind: "transient", detail: `No access token. ${exchange.detail}` };
  return grantSchema.safeParse(exchange.json).data ?? refusalOf(exchange, secrets);
}

export interface AccessTokens {
  get(impatient?: boolean): Promise<string | NoToken>;
  /** The provider refused this one. */
  forget(token: string): void;
}

/** Keeps a token until shortly before it ends. All who need one meanwhile share one `request`. */
export function cachedTokens(request: () => Promise<Grant | NoToken>, clock: Clock): AccessTokens {
  let current: { token: string; renewAt: number; endsAt: number } | undefined;
  let pending: Promise<string | NoToken> | undefined;

  async function renew(): Promise<string | NoToken> {
    const now = clock.now().getTime();
    const grant = await request();
    if ("kind" in grant) return grant;
    const lifeMs = grant.expires_in * 1000;
    const endsAt = now + lifeMs;
    current = { token: grant.access_token, renewAt: endsAt - Math.min(renewEarlyMs, lifeMs / 2), endsAt };
    return current.token;
  }

  /** The request goes on for the others who wait. */
  function briefly(token: Promise<string | NoToken>): Promise<string | NoToken> {
    return new Promise((resolve, reject) => {
      const cancel = afterSeconds(secondsToLeave, (cause) =>
        resolve({ kind: "transient", detail: `No access token: ${cause}.` }),
      );
      void token.then(resolve, reject).finally(cancel);
    });
  }

  return {
    async get(impatient) {
      if (current && clock.now().getTime() < current.renewAt) return current.token;
      pending ??= renew().finally(() => (pending = undefined));
      const renewed = await (impatient ? briefly(pending) : pending);
      // A token endpoint that is down stops no message while the old token lasts.
      const unreachable = typeof renewed !== "string" && renewed.kind === "transient";
      return unreachable && current && clock.now().getTime() < current.endsAt ? current.token : renewed;
    },
    forget(token) {
      if (current?.token === token) current = undefined;
    },
  };
}

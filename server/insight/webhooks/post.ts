import { createHmac, randomBytes } from "node:crypto";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { WebhookEndpoint } from "#server/platform/generated/client.ts";
import { createGuardedClient, failureOf } from "#server/channels/adapter/guarded-http.ts";
import type { Payload } from "./payload.ts";

export const timeoutSeconds = 10;
const prefix = "whsec_";

interface Retiring {
  secret: string;
  /** In milliseconds since 1970. */
  until: number;
}

export interface SigningSecrets {
  current: string;
  /** The newest first. Stored secrets may have a single one in place of a list. */
  previous?: Retiring | Retiring[];
}

/** The earlier secrets that still sign. */
export function retiringSecrets({ previous = [] }: SigningSecrets, now: number): Retiring[] {
  return [previous].flat().filter(({ until }) => now < until);
}

export function newSecret(): string {
  return prefix + randomBytes(32).toString("base64");
}

export function secretsOf(ctx: Ctx, endpoint: WebhookEndpoint): SigningSecrets {
  return ctx.secrets.open(endpoint.sealedSecrets) as SigningSecrets;
}

/** As the Standard Webhooks specification has them. */
function signedHeaders(
  secrets: SigningSecrets,
  id: string,
  body: string,
  now: number,
): Record<string, string> {
  const timestamp = String(Math.floor(now / 1000));
  const signing = [secrets.current, ...retiringSecrets(secrets, now).map(({ secret }) => secret)];
  const signatures = signing.map((secret) => {
    const key = Buffer.from(secret.slice(prefix.length), "base64");
    return `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64")}`;
  });
  return { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": signatures.join(" ") };
}

export interface Poster {
  /** Resolves, for each payload, to why the endpoint did not take it, or to null. */
  post(endpoint: WebhookEndpoint, payloads: Payload[]): Promise<(string | null)[]>;
  close(): Promise<void>;
}

export function createPoster(ctx: Ctx): Poster {
  const client = createGuardedClient(ctx, timeoutSeconds);
  return {
    close: client.close,
    post(endpoint, payloads) {
      const secrets = secretsOf(ctx, endpoint);
      return Promise.all(
        payloads.map(async (payload) => {
          const body = JSON.stringify(payload);
          const signed = signedHeaders(secrets, payload.id, body, ctx.clock.now().getTime());
          const headers = { "content-type": "application/json", "user-agent": "Belfry", ...signed };
          return failureOf(await client.post(endpoint.url, headers, body)) ?? null;
        }),
      );
    },
  };
}

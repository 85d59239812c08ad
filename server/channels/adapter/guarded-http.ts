import type { Ctx } from "#server/platform/runtime/context.ts";
import {
  guardedLookup,
  namesPrivateNetwork,
  privateNetworkRefusal,
} from "#server/platform/network/private-network.ts";
import { createHttpClient, type Exchange, type HttpClient, isAnswer, noAnswer } from "./http.ts";

/** Shorter than Node's own servers keep an idle connection, since a reset on a reused one leaves a send in doubt. */
const idleMs = 4000;

export type GuardedClient = Pick<HttpClient, "post" | "close">;

/** For addresses that users supply. It reaches any host, but no private network that the operator has not allowed. */
export function createGuardedClient({ config }: Ctx, timeoutSeconds: number): GuardedClient {
  const http = createHttpClient(timeoutSeconds, { idleMs, lookup: guardedLookup(config.allowedNetworks) });
  return {
    async post(url, headers, body, impatient) {
      if (namesPrivateNetwork(url, config.allowedNetworks)) return noAnswer(false, privateNetworkRefusal);
      return http.post(url, headers, body, impatient);
    },
    close: () => http.close(),
  };
}

/** Why a webhook did not take what was posted to it, if it did not. */
export function failureOf(exchange: Exchange): string | undefined {
  if (!isAnswer(exchange)) return exchange.detail;
  return exchange.status < 300 ? undefined : `It answered ${exchange.status}.`;
}

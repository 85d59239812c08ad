import http from "node:http";
import https from "node:https";
import type { Ctx } from "#server/platform/runtime/context.ts";
import {
  guardedLookup,
  namesPrivateNetwork,
  privateNetworkRefusal,
} from "#server/platform/network/private-network.ts";
import { type Exchange, follow, isAnswer } from "./http.ts";

/** Shorter than Node's own servers keep an idle connection, since a reset on a reused one leaves a send in doubt. */
const idleMs = 4000;

export interface GuardedClient {
  /** One request: no retry and no redirect. */
  post(
    url: string,
    headers: Record<string, string>,
    body: string | Buffer,
    impatient?: boolean,
  ): Promise<Exchange>;
  close(): Promise<void>;
}

/** For addresses that users supply. It reaches any host, but no private network that the operator has not allowed. */
export function createGuardedClient({ config }: Ctx, timeoutSeconds: number): GuardedClient {
  const options = { keepAlive: true, timeout: idleMs, lookup: guardedLookup(config.allowedNetworks) };
  const plain = { transport: http, agent: new http.Agent(options) };
  const secure = { transport: https, agent: new https.Agent(options) };
  return {
    async post(url, headers, body, impatient) {
      if (namesPrivateNetwork(url, config.allowedNetworks))
        return { kind: "transient", detail: `Could not connect: ${privateNetworkRefusal}.` };
      const { transport, agent } = new URL(url).protocol === "https:" ? secure : plain;
      const request = transport.request(url, { method: "POST", headers, agent });
      const exchange = follow(request, timeoutSeconds, impatient);
      request.end(body);
      return exchange;
    },
    async close() {
      plain.agent.destroy();
      secure.agent.destroy();
    },
  };
}

/** Why a webhook did not take what was posted to it, if it did not. */
export function failureOf(exchange: Exchange): string | undefined {
  if (!isAnswer(exchange)) return exchange.detail;
  return exchange.status < 300 ? undefined : `It answered ${exchange.status}.`;
}

import { createECDH, createPublicKey, randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { decrypt } from "http_ece";
import { generateKeys } from "#server/channels/push/webpush/vapid.ts";
import {
  type Behaviour,
  type Core,
  type Emulator,
  type EmulatorOptions,
  isRefusal,
  type ReadMessage,
  type Refusal,
} from "./emulator.ts";
import { type Acceptance, type Answer, retryAfter, startHttpCore } from "./http.ts";
import { readJwt } from "./jwt.ts";

const maxBodyBytes = 4096;
/** Stands for the long random part of a real endpoint. */
export const endpointSecret = "emulated0endpoint0secret";

function refusal(action: Refusal, behaviour: Behaviour, { url, headers }: IncomingMessage): Answer {
  const endpoint = `http://${headers.host}${url}`;
  return {
    fail: { status: 503, text: `Cannot POST ${url}` },
    throttle: { status: 429, text: encodeURIComponent(endpoint), headers: retryAfter(behaviour) },
    deadAddress: { status: 410, text: `The subscription ${endpoint} has unsubscribed or expired.` },
    rejectMessage: { status: 400, json: { reason: "BadWebPushRequest" } },
    refuseCredentials: { status: 401, text: `Invalid authorization: ${headers.authorization}` },
    refuseRecipient: { status: 403, text: "The VAPID key is not the one that subscribed." },
  }[action];
}

export interface WebPushEmulator extends Emulator {
  tokenFor(name: string): string;
}

/** A push service, and the browser behind it. A message's `raw` is its encrypted body, a byte to a character. */
export async function startWebPush(options: EmulatorOptions = {}): Promise<WebPushEmulator> {
  const vapid = generateKeys();
  const point = Buffer.from(vapid.publicKey, "base64url");
  const jwk = {
    kty: "EC",
    crv: "P-256",
    x: point.toString("base64url", 1, 33),
    y: point.toString("base64url", 33),
  };
  const vapidKey = createPublicKey({ format: "jwk", key: jwk });
  const browser = {
    version: "aes128gcm",
    privateKey: createECDH("prime256v1"),
    authSecret: randomBytes(16),
  } as const;
  const keys = {
    p256dh: browser.privateKey.generateKeys("base64url"),
    auth: browser.authSecret.toString("base64url"),
  };
  const tokens = new Map<string, ReturnType<typeof readJwt>>();

  const open = (raw: string): ReadMessage & { deliveryId: string } =>
    JSON.parse(decrypt(Buffer.from(raw, "latin1"), browser).toString()) as never;

  function isAuthorized({ headers }: IncomingMessage): boolean {
    const [, jwt = "", key] = /^vapid t=(\S+), ?k=(\S+)$/.exec(headers.authorization ?? "") ?? [];
    if (!tokens.has(jwt)) tokens.set(jwt, readJwt(jwt, vapidKey));
    const { aud, sub, exp } = tokens.get(jwt) ?? {};
    // web-push dates its tokens by the real clock.
    const secondsLeft = Number(exp) - Date.now() / 1000;
    const current = secondsLeft > 0 && secondsLeft <= 86_400;
    return (
      key === vapid.publicKey &&
      aud === `http://${headers.host}` &&
      /^(?:mailto|https):/.test(String(sub)) &&
      current
    );
  }

  function handle(request: IncomingMessage, raw: string, core: Core): Answer | Acceptance {
    const [, secret, to] = (request.url ?? "").split("/");
    if (request.method !== "POST" || secret !== endpointSecret || !to) return { status: 404 };
    if (!isAuthorized(request)) return { status: 403, text: "BadJwtToken" };
    const { ttl, "content-encoding": encoding } = request.headers;
    if (!/^\d+$/.test(String(ttl)) || encoding !== "aes128gcm") return { status: 400 };
    const behaviour = core.behaviourFor([to]);
    if (behaviour && isRefusal(behaviour.action)) return refusal(behaviour.action, behaviour, request);
    if (raw.length > maxBodyBytes) return { status: 413 };
    // Decrypting costs as much as sending did.
    const deliveryId = options.keep === "nothing" ? "" : open(raw).deliveryId;
    return {
      behaviour,
      accept: () => core.accept({ id: "", deliveryId, to, raw }),
      answer: { status: 201, headers: { location: `${request.url}/message` } },
    };
  }

  const core = await startHttpCore(options, handle, "latin1");
  return {
    ...core.shared,
    providerBody: (config) => ({
      type: "webpush",
      config: { subject: "mailto:ops@shop.example", ...vapid, ...config },
    }),
    tokenFor: (name) =>
      JSON.stringify({ endpoint: `${core.baseUrl}/${endpointSecret}/${name}`, expirationTime: null, keys }),
    read: ({ raw }) => Promise.resolve(open(raw)),
  };
}

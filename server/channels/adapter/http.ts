import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http";
import type { LookupFunction } from "node:net";
import { unescape } from "node:querystring";
import { LRUCache } from "lru-cache";
import type { Dispatcher, Pool } from "undici";
import { unlessThrows } from "#server/platform/base/errors.ts";
import type { Outcome } from "./adapter.ts";
import { startDeadline } from "./deadline.ts";
import { faultIn, misconfigured, rejected, type Rejection, throttled } from "./outcomes.ts";

const maxAnswerBytes = 1_000_000;
/** Shorter than providers keep an idle connection, since a reset on a reused one leaves a send in doubt. */
const usualIdleMs = 25_000;

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  /** As much of the body as came. */
  text: string;
  /** The body, if it came whole and is JSON. */
  json: unknown;
}

export interface NoAnswer {
  kind: "transient" | "in_doubt";
  detail: string;
}

export type Exchange = Answer | NoAnswer;

export function isAnswer(exchange: Exchange): exchange is Answer {
  return "status" in exchange;
}

export const parseJson = (body: Buffer | string): unknown =>
  unlessThrows<unknown>(() => JSON.parse(body.toString()));

export function answerOf(status: number, headers: IncomingHttpHeaders, chunks: Buffer[]): Answer {
  const text = Buffer.concat(chunks).toString();
  return { status, headers, text, json: text ? parseJson(text) : undefined };
}

export function noAnswer(left: boolean, cause: string): NoAnswer {
  return left
    ? { kind: "in_doubt", detail: `No answer after the request left: ${cause}.` }
    : { kind: "transient", detail: `Could not connect: ${cause}.` };
}

/** Of a header that is repeated, the first counts. */
function headersOf(namesAndValues: Buffer[]): IncomingHttpHeaders {
  const headers: IncomingHttpHeaders = {};
  for (let at = 0; at < namesAndValues.length; at += 2)
    headers[(namesAndValues[at] as Buffer).toString("latin1").toLowerCase()] ??=
      namesAndValues[at + 1]?.toString("latin1");
  return headers;
}

const causes: Record<string, string> = {
  UND_ERR_SOCKET: "connection lost",
  UND_ERR_CONNECT_TIMEOUT: "timed out",
};

/**
 * Follows a request to its end or its deadline, and never rejects. The SDKs' own errors cannot say whether a
 * request had left, drop the answer's headers, and may hold credentials, so adapters classify from this.
 */
function follow(
  pool: Pool,
  request: Dispatcher.DispatchOptions,
  timeoutSeconds: number,
  impatient?: boolean,
): Promise<Exchange> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let head: Pick<Answer, "status" | "headers"> | undefined;
    /** It is known from the moment that the request is written. */
    let abort: (() => void) | undefined;
    let abandoned = false;
    let bytes = 0;

    function settle(cause: string): void {
      deadline.clear();
      resolve(head ? answerOf(head.status, head.headers, chunks) : noAnswer(abort !== undefined, cause));
    }
    function abandon(cause: string): void {
      abandoned = true;
      settle(cause);
      abort?.();
    }
    const deadline = startDeadline(timeoutSeconds, impatient, abandon);

    pool.dispatch(request, {
      onConnect(given) {
        // The caller has been told that it never left.
        if (abandoned) return given();
        abort = given;
        deadline.left();
      },
      onHeaders(status, namesAndValues) {
        if (status >= 200) head = { status, headers: headersOf(namesAndValues) };
        return true;
      },
      onData(chunk) {
        if ((bytes += chunk.length) > maxAnswerBytes) abandon("answer too long");
        else chunks.push(chunk);
        return true;
      },
      onComplete: () => settle("connection lost"),
      onError: ({ code = "connection lost" }: NodeJS.ErrnoException) => settle(causes[code] ?? code),
    });
  });
}

export interface HttpClient {
  /** One request: no retry and no redirect. `impatient` is that of the message that it carries. */
  request(
    method: Dispatcher.HttpMethod,
    url: string,
    headers: OutgoingHttpHeaders,
    body?: string | Buffer,
    impatient?: boolean,
  ): Promise<Exchange>;
  post(
    url: string,
    headers: OutgoingHttpHeaders,
    body: string | Buffer,
    impatient?: boolean,
  ): Promise<Exchange>;
  close(): Promise<void>;
}

/** An address may hold a user name and a password. */
function withLogin(headers: OutgoingHttpHeaders, { username, password }: URL): OutgoingHttpHeaders {
  if (!username && !password) return headers;
  const login = Buffer.from(unescape(`${username}:${password}`)).toString("base64");
  return { authorization: `Basic ${login}`, ...headers };
}

export function createHttpClient(
  timeoutSeconds: number,
  { idleMs = usualIdleMs, lookup }: { idleMs?: number; lookup?: LookupFunction } = {},
): HttpClient {
  // A request costs undici less than half of what it costs node:http. It is large, so only those who call load it.
  const loading = import("undici");
  const options: Pool.Options = {
    connect: { lookup, timeout: timeoutSeconds * 1000 },
    keepAliveTimeout: idleMs,
    keepAliveMaxTimeout: idleMs,
    headersTimeout: 0,
    bodyTimeout: 0,
  };
  const pools = new LRUCache<string, Pool>({
    max: 200,
    dispose: (pool, _origin, reason) => void (reason === "evict" ? pool.close() : pool.destroy()),
  });

  const request: HttpClient["request"] = async (method, address, given, body, impatient) => {
    const undici = await loading;
    const url = new URL(address);
    let pool = pools.get(url.origin);
    if (!pool) pools.set(url.origin, (pool = new undici.Pool(url.origin, options)));
    const headers = withLogin(given, url) as IncomingHttpHeaders;
    const path = url.pathname + url.search;
    return follow(pool, { method, path, headers, body }, timeoutSeconds, impatient);
  };
  return {
    request,
    post: (...rest) => request("POST", ...rest),
    close: () => loading.then(() => pools.clear()),
  };
}

/** The trace id comes from the caller's own trace. Its first half does for the id of our step in it. */
export function traceparent(traceId: string): string {
  return `00-${traceId}-1${traceId.slice(0, 15)}-01`;
}

export function retryAfterMs({ headers }: Answer): number | undefined {
  const value = headers["retry-after"] ?? "";
  const ms = /^[\d.]+$/.test(value)
    ? Number(value) * 1000
    : Date.parse(value) - Date.parse(headers.date ?? "");
  return ms >= 0 ? ms : undefined;
}

/** What a refusal means when the provider's own code says nothing more. It is never a dead address. */
export function outcomeOfStatus(
  answer: Answer,
  detail: string,
  fault: Rejection["fault"] = faultIn(detail),
): Outcome {
  const { status } = answer;
  if (status === 502 || status === 504) return { kind: "in_doubt", detail };
  if (status >= 500 || status === 408) return { kind: "transient", detail };
  if (status === 429) return throttled("provider", detail, retryAfterMs(answer));
  if (status === 413) return rejected(detail, "certain");
  if ([400, 409, 422].includes(status)) return rejected(detail, fault);
  return misconfigured("provider", detail);
}

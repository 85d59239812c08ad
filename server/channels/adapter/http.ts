import http, { type ClientRequest, type IncomingHttpHeaders, type OutgoingHttpHeaders } from "node:http";
import https from "node:https";
import { TLSSocket } from "node:tls";
import type { Outcome } from "./adapter.ts";
import { startDeadline } from "./deadline.ts";
import { faultIn, rejected, type Rejection } from "./rejections.ts";

const maxAnswerBytes = 1_000_000;
/** Shorter than providers keep an idle connection, since a reset on a reused one leaves a send in doubt. */
const idleMs = 25_000;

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

export function parseJson(body: Buffer | string): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

export function answerOf(status: number, headers: IncomingHttpHeaders, chunks: Buffer[]): Answer {
  const text = Buffer.concat(chunks).toString();
  return { status, headers, text, json: text ? parseJson(text) : undefined };
}

export function noAnswer(left: boolean, cause: string): NoAnswer {
  return left
    ? { kind: "in_doubt", detail: `No answer after the request left: ${cause}.` }
    : { kind: "transient", detail: `Could not connect: ${cause}.` };
}

/**
 * Follows a request to its end or its deadline, and never rejects. The SDKs' own errors cannot say whether a
 * request had left, drop the answer's headers, and may hold credentials, so adapters classify from this.
 */
export function follow(
  request: ClientRequest,
  timeoutSeconds: number,
  impatient?: boolean,
): Promise<Exchange> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let head: Pick<Answer, "status" | "headers"> | undefined;
    let connected = false;
    let bytes = 0;

    function settle(cause: string): void {
      deadline.clear();
      if (head) resolve(answerOf(head.status, head.headers, chunks));
      else resolve(noAnswer(connected, cause));
    }
    function abandon(cause: string): void {
      settle(cause);
      request.destroy();
    }
    const deadline = startDeadline(timeoutSeconds, impatient, abandon);
    function onConnected(): void {
      connected = true;
      deadline.left();
    }

    request.once("socket", (socket) => {
      if (!request.reusedSocket)
        socket.once(socket instanceof TLSSocket ? "secureConnect" : "connect", onConnected);
      else if (socket.writable) onConnected();
    });
    request.on("error", (error: NodeJS.ErrnoException) => settle(error.code ?? "connection lost"));
    request.prependOnceListener("response", (response) => {
      head = { status: response.statusCode ?? 0, headers: { ...response.headers } };
      response.on("data", (chunk: Buffer) => {
        if ((bytes += chunk.length) > maxAnswerBytes) abandon("answer too long");
        else chunks.push(chunk);
      });
      response.once("close", () => settle("connection lost"));
    });
  });
}

export interface HttpClient {
  /** One request: no retry and no redirect. `impatient` is that of the message that it carries. */
  request(
    method: string,
    url: string,
    headers: OutgoingHttpHeaders,
    body?: string,
    impatient?: boolean,
  ): Promise<Exchange>;
  post(url: string, headers: OutgoingHttpHeaders, body: string, impatient?: boolean): Promise<Exchange>;
  close(): Promise<void>;
}

export function createHttpClient(baseUrl: string, timeoutSeconds: number): HttpClient {
  const transport = new URL(baseUrl).protocol === "https:" ? https : http;
  const agent = new transport.Agent({ keepAlive: true, timeout: idleMs });
  const request: HttpClient["request"] = (method, url, headers, body, impatient) => {
    const outgoing = transport.request(url, { method, headers, agent });
    const exchange = follow(outgoing, timeoutSeconds, impatient);
    outgoing.end(body === undefined ? undefined : Buffer.from(body));
    return exchange;
  };
  return {
    request,
    post: (...rest) => request("POST", ...rest),
    close: () => Promise.resolve(agent.destroy()),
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
  if (status === 429) return { kind: "throttled", detail, scope: "provider", afterMs: retryAfterMs(answer) };
  if (status === 413) return rejected(detail, "certain");
  if ([400, 409, 422].includes(status)) return rejected(detail, fault);
  return { kind: "misconfigured", detail, scope: "provider" };
}

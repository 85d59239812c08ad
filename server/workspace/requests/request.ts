import { isSmall, megabyte, withBody } from "#server/platform/http/body-limit.ts";
import { BelfryError, invalidField } from "#server/platform/base/errors.ts";
import { maxIdempotencyKeyLength } from "#server/platform/http/idempotency.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import type { RestContext } from "./route.ts";

export const maxJsonBytes = 4 * megabyte;
const maxValues = 1_000_000;

/** A body may be larger than `maxJsonBytes` for its attachments. Parsing millions of tiny values would take seconds. */
function refuseManyValues(body: Buffer): void {
  let count = 0;
  for (const mark of Buffer.from(",[{")) {
    for (let at = body.indexOf(mark); at !== -1; at = body.indexOf(mark, at + 1)) {
      if (++count > maxValues)
        throw new BelfryError("too_large", "Apart from attachments, the request's body is too large.");
    }
  }
}

function parseJson(c: RestContext, text: string): Record<string, unknown> {
  if (text.trim() === "") return {};
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch {
    throw new BelfryError("bad_request", "The request's body is not valid JSON.");
  }
  if (!isRecord(body)) throw new BelfryError("invalid", "The request's body must be a JSON object.");
  c.set("body", body);
  return body;
}

/** Gives `handle` the request's JSON object, in its turn if it is large. An empty body is an empty object. */
export async function withJson<Result>(
  c: RestContext,
  maxBytes: number,
  handle: (body: Record<string, unknown>) => Promise<Result>,
): Promise<Result> {
  const request = c.req.raw;
  if (request.method === "GET") return handle({});
  if (isSmall(request, maxBytes)) return handle(parseJson(c, await request.text()));
  return withBody(c.get("ctx"), request, { maxBytes }, (body) => {
    if (body.length > maxJsonBytes) refuseManyValues(body);
    return handle(parseJson(c, new TextDecoder().decode(body)));
  });
}

export function readIdempotencyKey(c: RestContext): string | undefined {
  const key = c.req.method === "POST" ? c.req.header("idempotency-key") : undefined;
  if (key !== undefined && key.length > maxIdempotencyKeyLength) {
    throw invalidField("Idempotency-Key", `Use at most ${maxIdempotencyKeyLength} characters.`);
  }
  return key || undefined;
}

// What holds for every endpoint.
import { errorStatuses } from "#server/platform/base/errors.ts";
import { maxIdempotencyKeyLength } from "#server/platform/http/idempotency.ts";
import { type Answer, json, type Parameter, refTo } from "#server/platform/text/openapi.ts";

export const introduction = `Send notifications, and manage the recipients, templates and campaigns behind them.

## Keys

Send a key with each request, as \`Authorization: Bearer KEY\`. Make one in the console, under API keys. Each endpoint names the scope that its key needs. A key can also be limited to lanes, and has a rate limit.

## Requests and answers

Bodies are JSON, names are camelCase, and times are ISO 8601 with an offset. An unknown field in a request is refused, and an answer may gain fields. \`PUT\` creates or updates.

## Lists

A list is \`{data, nextCursor}\`. Ask for up to 1,000 items with \`limit\`, and pass \`nextCursor\` as \`cursor\` until it is null. Where it takes \`sort\`, a minus reverses the order, as in \`sort=-name\`. Give every page the same one.

## Retries

Any \`POST\` takes an \`Idempotency-Key\`, which is kept for at least 24 hours. The same key and body get the first answer again, with \`Idempotent-Replayed: true\`. After a time-out, a 429 or a 5xx, repeat the request under the same key.

## Errors

An error is \`{error: {code, message, requestId, details}}\`. Branch on \`code\`, which is stable. \`details\` names each field at fault, and \`requestId\` finds the request in Belfry's log.`;

export const sharedParameters = {
  IdempotencyKey: {
    name: "Idempotency-Key",
    in: "header",
    description: "Makes a retry safe: the same key and body get the first answer again, and do nothing more.",
    schema: { type: "string", maxLength: maxIdempotencyKeyLength },
  },
  Traceparent: {
    name: "traceparent",
    in: "header",
    description: "W3C trace context. Its trace id stays on a notification, its deliveries and its log lines.",
    schema: { type: "string" },
  },
} satisfies Record<string, Parameter>;

export const replayedHeader: Answer["headers"] = {
  "Idempotent-Replayed": {
    description: "Present if this repeats the answer to an earlier request with the same key.",
    schema: { type: "string", const: "true" },
  },
};

const retryAfter: Answer["headers"] = {
  "Retry-After": { description: "Seconds to wait before trying again.", schema: { type: "integer" } },
};

type ErrorStatus = (typeof errorStatuses)[keyof typeof errorStatuses];

const meanings: Record<ErrorStatus, [name: string, description: string, headers?: Answer["headers"]]> = {
  400: ["BadRequest", "The body cannot be read."],
  401: ["Unauthorized", "The key is missing, unknown or revoked."],
  403: ["Forbidden", "The key lacks the scope or the lane."],
  404: ["NotFound", "What the request names does not exist."],
  409: [
    "Conflict",
    "The present state does not allow it, or the first request with this key is still running.",
  ],
  413: ["TooLarge", "The body is too large."],
  422: ["Invalid", "A field is wrong, or the idempotency key was used for another request."],
  429: ["RateLimited", "Too many requests. Wait as `Retry-After` says.", retryAfter],
  500: ["Internal", "A fault in Belfry, which its log describes."],
  503: ["Unavailable", "The database cannot be reached just now.", retryAfter],
};

export const errorAnswers = Object.entries(meanings).map(([status, [name, description, headers]]) => {
  const codes = Object.entries(errorStatuses).flatMap(([code, its]) =>
    `${its}` === status ? `\`${code}\`` : [],
  );
  const content = { [json]: { schema: refTo("schemas", "Error") } };
  const answer: Answer = { description: `${codes.join(", ")}: ${description}`, headers, content };
  return { status, name, answer };
});

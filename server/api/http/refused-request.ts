import { routePath } from "hono/route";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { BelfryError } from "#server/platform/base/errors.ts";
import type { RestContext, RestEnv } from "#server/workspace/requests/route.ts";
import { secretMask } from "#server/platform/text/mask.ts";
import { noteRefusal } from "#server/workspace/requests/refusal-log.ts";

/** A path that has no route shows a slip of the pen, so its plain words are kept. The rest could be anything. */
function plainWordsOf(path: string): string {
  return path
    .split("/", 8)
    .map((part) => (/^(?:[a-z-]{0,20}|v\d)$/i.test(part) ? part : "…"))
    .join("/");
}

/** A long parameter that an error quotes may be a token, given in place of an id. A key is only a name. */
function withoutTokens(message: string, { key: _key, ...parameters }: Record<string, string>): string {
  const long = Object.values(parameters).filter((value) => value.length > 40);
  return long.reduce((text, value) => text.replaceAll(value, secretMask), message);
}

/** Keeps a call of the REST API that ended in an error. The console's own downloads and uploads are left out. */
export function noteRefusedRequest(ctx: Ctx, c: RestContext, requestId: string, error: BelfryError): void {
  const { ctx: caller, body } = c.var as Partial<RestEnv["Variables"]>;
  if (!c.req.path.startsWith("/api/v1/") || caller?.actor.via === "console") return;
  const pattern = routePath(c);
  const isUnknown = !pattern.startsWith("/api/v1/");
  const hasKey = caller?.actor.via === "api";
  noteRefusal(ctx, {
    requestId,
    method: c.req.method,
    route: isUnknown ? plainWordsOf(c.req.path) : pattern,
    error: {
      status: error.status,
      code: error.code,
      details: error.details,
      message: isUnknown ? "There is no such endpoint." : withoutTokens(error.message, c.req.param()),
    },
    caller: hasKey ? caller.actor.name : undefined,
    // What a stranger sends must not show on anyone's record.
    body: hasKey ? body : undefined,
    recipient: hasKey && pattern.startsWith("/api/v1/recipients/:id") ? c.req.param("id") : undefined,
    traceId: caller?.traceId,
    idempotencyKey: caller?.idempotencyKey,
  });
}

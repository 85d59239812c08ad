import { randomUUID } from "node:crypto";
import type { z } from "zod";
import type { BelfryError } from "#server/platform/base/errors.ts";
import type { ActorCtx } from "../access/operation.ts";
import type { errorSchema } from "#server/platform/text/schemas.ts";
import { noteRefusal } from "./refusal-log.ts";

/** The result for the item at `index` of a POST to `route`. Support can look it up like any refused call. */
export function refuseItem(
  ctx: ActorCtx,
  route: string,
  error: BelfryError,
  items: unknown[],
  index: number,
): z.output<typeof errorSchema> {
  const { actor, traceId, idempotencyKey } = ctx;
  const requestId = randomUUID();
  const call = { method: "POST", route: `/api/v1${route}`, caller: actor.name, traceId, idempotencyKey };
  noteRefusal(ctx, { requestId, error, body: items[index], item: index, ...call });
  return { error: { code: error.code, message: error.message, requestId, details: error.details } };
}

import { createHash } from "node:crypto";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import {
  claimKeys,
  fingerprintOf,
  keyReused,
  releaseKeys,
  storeAnswer,
} from "#server/platform/http/idempotency.ts";
import type { ActorCtx } from "../access/operation.ts";
import { isDatabaseOutage } from "#server/platform/db/outage.ts";
import type { RestContext } from "./route.ts";
import type { Queryable } from "#server/platform/db/sql.ts";
import { checkStorable } from "#server/platform/base/validation.ts";

type Respond = () => Promise<Response>;

interface StoredAnswer {
  status: number;
  body: string;
  uploadHash?: string;
}

/** If the database is away, goes on trying after the answer has left: until then, repeats are told to wait. */
async function settleKey(ctx: Ctx, write: () => Promise<void>, triesLeft = 240): Promise<void> {
  try {
    await write();
  } catch (err) {
    if (isDatabaseOutage(err) && triesLeft > 0)
      setTimeout(() => void settleKey(ctx, write, triesLeft - 1), 1000).unref();
    else ctx.log.error({ err }, "Could not settle an idempotency key");
  }
}

/** Runs `respond` once for each Idempotency-Key, and gives every repeat the first answer. */
export async function once(
  c: RestContext,
  body: unknown,
  respond: Respond,
  hashUpload?: () => Promise<string>,
): Promise<Response> {
  const { ctx } = c.var;
  const key = ctx.idempotencyKey;
  if (key === undefined) return respond();
  checkStorable(body, []);
  // An answer may hold what only its first caller may see, such as a new key.
  const { permissions, lanes } = ctx.actor;
  const fingerprint = fingerprintOf(ctx, [c.req.path, c.req.query(), body, permissions, lanes]);
  const [earlier] = await claimKeys(ctx, ctx.db, [{ key, fingerprint }]);
  if (earlier instanceof BelfryError) throw earlier;
  if (earlier) {
    const stored = earlier.answer as StoredAnswer;
    if (stored.uploadHash !== (await hashUpload?.())) throw keyReused();
    const headers = { "content-type": "application/json", "idempotent-replayed": "true" };
    return new Response(stored.body || null, { status: stored.status, headers });
  }
  const response = await respond().catch(async (error: unknown) => {
    await settleKey(ctx, () => releaseKeys(ctx.db, [key]));
    throw error;
  });
  const answer: StoredAnswer = {
    status: response.status,
    body: await response.clone().text(),
    uploadHash: await hashUpload?.(),
  };
  await settleKey(ctx, () => storeAnswer(ctx, ctx.db, key, answer));
  return response;
}

/** As `once`, for a body too large to hold: it is hashed as it streams by. */
export function onceForUpload(c: RestContext, respond: Respond): Promise<Response> {
  if (c.var.ctx.idempotencyKey === undefined) return respond();
  const { body: upload, url, method, headers } = c.req.raw;
  if (!upload) return once(c, null, respond);
  const hash = createHash("sha256");
  const body = upload.pipeThrough(
    new TransformStream<Uint8Array, Uint8Array>({
      transform(part, stream) {
        hash.update(part);
        stream.enqueue(part);
      },
    }),
  );
  c.req.raw = new Request(url, { method, headers, body, duplex: "half" } as RequestInit);
  return once(c, null, respond, async () => {
    if (!body.locked) await body.pipeTo(new WritableStream());
    return hash.digest("base64");
  });
}

/** A transaction that also stores its answer under the Idempotency-Key, so that no crash can part the two. */
export function transactOnce<Answer>(
  ctx: ActorCtx,
  request: unknown,
  work: (tx: Queryable) => Promise<Answer>,
): Promise<Answer> {
  const key = ctx.idempotencyKey;
  if (key === undefined) return ctx.db.transaction(work);
  const fingerprint = fingerprintOf(ctx, request);
  return ctx.db.transaction(async (tx) => {
    const [earlier] = await claimKeys(ctx, tx, [{ key, fingerprint }]);
    if (earlier instanceof BelfryError) throw earlier;
    if (earlier) {
      ctx.onReplay?.();
      return earlier.answer as Answer;
    }
    const answer = await work(tx);
    await storeAnswer(ctx, tx, key, answer);
    return answer;
  });
}

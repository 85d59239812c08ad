import pLimit, { type LimitFunction } from "p-limit";
import { BelfryError } from "#server/platform/base/errors.ts";
import { checkStorable } from "#server/platform/base/validation.ts";
import { isDatabaseOutage } from "#server/platform/db/outage.ts";
import {
  claimKeys,
  fingerprintOf,
  type KeyedRequest,
  keyReused,
  releaseKeys,
  storeAnswer,
} from "#server/platform/http/idempotency.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { inOneCommit } from "#server/platform/runtime/one-commit.ts";
import type { ActorCtx } from "../access/operation.ts";
import type { RestContext, Route } from "./route.ts";

/** A request that has been read, and has yet to change anything. */
export interface Call {
  /** Its JSON, or null for a file. */
  body: unknown;
  uploadHash?: string;
  /** Stands for the whole request, where the route has `sameRequest`. */
  identity?: () => unknown;
  /** Does the work with the context that it is given, and returns the answer's JSON, if it has any. */
  run: (ctx: ActorCtx) => Promise<unknown>;
}

interface Reply {
  status: number;
  body: string;
  uploadHash?: string;
}

interface Outcome {
  /** A `Reply`, or for a call with an `identity` the bare JSON, which the look-up reads. */
  stored: unknown;
  replayed: boolean;
}

/** Runs a call once for each Idempotency-Key, and gives every repeat the first answer. */
export async function once(c: RestContext, route: Route, call: Call): Promise<Response> {
  const { ctx } = c.var;
  const { body, uploadHash, identity } = call;
  const replyOf = (answer: unknown): Reply =>
    answer === undefined
      ? { status: 204, body: "", uploadHash }
      : { status: route.status ?? 200, body: JSON.stringify(answer), uploadHash };
  const key = ctx.idempotencyKey;
  if (key === undefined) return respond(c, replyOf(await call.run(ctx)));

  if (!identity) checkStorable(body, []);
  // An answer may hold what only its first caller may see, such as a new key.
  const asked = identity?.() ?? [c.req.path, c.req.query(), body, ctx.actor.permissions, ctx.actor.lanes];
  const request = { key, fingerprint: fingerprintOf(ctx, asked) };
  const work = identity ? call.run : (own: ActorCtx): Promise<Reply> => call.run(own).then(replyOf);
  const { stored, replayed } = await (route.idempotency === "keyFirst"
    ? storeKeyFirst(ctx, request, work)
    : inTurn(ctx, route, () => storeKeyWithWork(ctx, request, work)));

  const reply = identity ? replyOf(stored) : (stored as Reply);
  if (reply.uploadHash !== uploadHash) throw keyReused();
  if (replayed) c.header("idempotent-replayed", "true");
  return respond(c, reply);
}

function respond(c: RestContext, { status, body }: Reply): Response {
  return status === 204
    ? c.body(null, 204)
    : c.body(body, status as 200, { "content-type": "application/json" });
}

/** The key, the work and the answer commit together, so a crash leaves all of them or none. */
function storeKeyWithWork(ctx: ActorCtx, request: KeyedRequest, work: Call["run"]): Promise<Outcome> {
  return inOneCommit(ctx, async (joined) => {
    const earlier = await claim(joined, request);
    if (earlier) return earlier;
    const stored = await work(joined);
    await storeAnswer(joined, request.key, stored);
    return { stored, replayed: false };
  });
}

/** For work that no rollback can undo. A crash may leave the key without an answer, and it is never run again. */
async function storeKeyFirst(ctx: ActorCtx, request: KeyedRequest, work: Call["run"]): Promise<Outcome> {
  const earlier = await claim(ctx, request);
  if (earlier) return earlier;
  const stored = await work(ctx).catch(async (error: unknown) => {
    // Only a refusal is known to have come before the work.
    if (error instanceof BelfryError) await settleKey(ctx, () => releaseKeys(ctx.db, [request.key]));
    throw error;
  });
  await settleKey(ctx, () => storeAnswer(ctx, request.key, stored));
  return { stored, replayed: false };
}

/** Takes the key, unless it has been used. While another transaction has it, this waits for that one's answer. */
async function claim(ctx: Ctx, request: KeyedRequest): Promise<Outcome | undefined> {
  const [earlier] = await claimKeys(ctx, ctx.db, [request]);
  if (earlier instanceof BelfryError) throw earlier;
  return earlier && { stored: earlier.answer, replayed: true };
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

const turnsOf = perContext(() => ({ all: pLimit(8), byRoute: new Map<Route, LimitFunction>() }));

/** Each holds a connection from start to end. So they get half the pool at most, and one slow route half of that. */
function inTurn(ctx: Ctx, route: Route, run: () => Promise<Outcome>): Promise<Outcome> {
  const { all, byRoute } = turnsOf(ctx);
  const own = byRoute.get(route) ?? pLimit(4);
  byRoute.set(route, own);
  return own(() => all(run));
}

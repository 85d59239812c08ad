import { stringify } from "safe-stable-stringify";
import type { Ctx } from "../runtime/context.ts";
import { BelfryError, conflict } from "../base/errors.ts";
import { prepared, type Queryable, sql } from "../db/sql.ts";

export const maxIdempotencyKeyLength = 255;
/** A request that has stored no answer by now has most likely died with its process. */
const abandonedMs = 5 * 60_000;

export interface KeyedRequest {
  key: string;
  fingerprint: string;
}

/** Ignores the order of keys. It is signed, so that a short secret in the request cannot be guessed from it. */
export function fingerprintOf(ctx: Ctx, request: unknown): string {
  return ctx.secrets.sign("idempotency", stringify(request) ?? "");
}

/** The same request under the same key counts once, whichever way it comes. */
export function keyedRequest(
  ctx: Ctx,
  key: string | null | undefined,
  request: unknown,
): KeyedRequest | undefined {
  return key ? { key, fingerprint: fingerprintOf(ctx, request) } : undefined;
}

/** Undefined for the first use of a key; otherwise the first use's answer, or why that cannot be given. */
export type EarlierUse = { answer: unknown } | BelfryError | undefined;

/** Claims each key, with its `answer` if that is already known and holds no secret. A key may appear more than once. */
export async function claimKeys(
  ctx: Ctx,
  db: Queryable,
  requests: (KeyedRequest & { answer?: unknown })[],
): Promise<EarlierUse[]> {
  if (requests.length === 0) return [];
  const now = ctx.clock.now();
  const claimed = await db.query<{ position: number }>(
    prepared(sql`
    with request as (
      select distinct on (key) *
      from json_to_recordset(${JSON.stringify(
        requests.map(({ key, fingerprint, answer }, position) => ({ key, fingerprint, answer, position })),
      )}) as r(key text, fingerprint text, answer json, position int)
      order by key, position
    ), claimed as (
      insert into belfry.idempotency_keys (key, fingerprint, answer, created_at)
      select key, fingerprint, answer, ${now} from request
      on conflict (key) do nothing
      returning key
    )
    select position from request join claimed using (key)`),
  );
  if (claimed.length === requests.length) return requests.map(() => undefined);

  const first = new Set(claimed.map((row) => row.position));
  type Row = KeyedRequest & { answer: unknown; sealedAnswer: Buffer | null; createdAt: Date };
  const rows = await db.query<Row>(sql`
    select key, fingerprint, answer, sealed_answer, created_at from belfry.idempotency_keys
    where key = any(${requests.map((request) => request.key)})`);
  const stored = new Map(rows.map((row) => [row.key, row]));
  return requests.map((request, position) => {
    if (first.has(position)) return undefined;
    const earlier = stored.get(request.key);
    if (earlier && earlier.fingerprint !== request.fingerprint) return keyReused();
    if (earlier?.answer) return { answer: earlier.answer };
    if (earlier?.sealedAnswer) return { answer: ctx.secrets.open(earlier.sealedAnswer) };
    if (earlier && now.getTime() - earlier.createdAt.getTime() > abandonedMs) {
      return conflict(
        "The first request with this key never answered, and may have been carried out. To run it again, use a new key.",
      );
    }
    return new BelfryError(
      "idempotency_in_progress",
      "The first request with this key is still running. Try again.",
    );
  });
}

export function keyReused(): BelfryError {
  return new BelfryError(
    "idempotency_mismatch",
    "This idempotency key was already used for a different request. Use a new key for a new request.",
  );
}

export function storeAnswer(ctx: Ctx, key: string, answer: unknown): Promise<void> {
  return ctx.db.writeAtCommit(sql`
    update belfry.idempotency_keys set sealed_answer = ${ctx.secrets.seal(answer)} where key = ${key}`);
}

export async function readAnswers(ctx: Ctx, keys: string[]): Promise<unknown[]> {
  const rows = await ctx.db.query<{ sealedAnswer: Buffer }>(sql`
    select sealed_answer from belfry.idempotency_keys where key = any(${keys}) and sealed_answer is not null`);
  return rows.map(({ sealedAnswer }) => ctx.secrets.open(sealedAnswer));
}

/** A refused request did nothing, so its key may be used again. */
export async function releaseKeys(db: Queryable, keys: string[]): Promise<void> {
  if (keys.length > 0) await db.query(sql`delete from belfry.idempotency_keys where key = any(${keys})`);
}

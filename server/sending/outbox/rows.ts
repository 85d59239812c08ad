import pg from "pg";
import { acceptAll, type Submission } from "../notifications/accept.ts";
import { maxRequestBytes, notificationInput } from "../notifications/input.ts";
import { splitSecrets } from "#server/content/definition/version.ts";
import { type NewIntent, writeIntents } from "#server/ledger/intents/write.ts";
import { newTraceId, readTrace } from "#server/platform/base/trace.ts";
import { megabyte } from "#server/platform/http/body-limit.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError, invalidField } from "#server/platform/base/errors.ts";
import { keyedRequest, maxIdempotencyKeyLength } from "#server/platform/http/idempotency.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import { only, type Queryable, sql } from "#server/platform/db/sql.ts";
import { mapValid } from "#server/workspace/access/items.ts";
import { parseOrRefuse } from "#server/platform/base/validation.ts";

/** One call of `belfry.notify`, exactly as the application made it. */
export interface OutboxRow {
  template: string | null;
  recipient: string | null;
  data: unknown;
  idempotencyKey: string | null;
  options: unknown;
  waitedMs: number;
  /** Its data and options were not read. */
  isTooLarge: boolean;
}

function submissionOf(ctx: Ctx, row: OutboxRow): Submission | BelfryError {
  const { template, recipient, data, idempotencyKey } = row;
  const options = row.options ?? {};
  if (row.isTooLarge)
    return new BelfryError("too_large", `It is larger than ${maxRequestBytes / megabyte} MB.`);
  if (!isRecord(options)) return invalidField("options", "Must be a JSON object.");
  if ((idempotencyKey?.length ?? 0) > maxIdempotencyKeyLength) {
    return invalidField("idempotency_key", `Use at most ${maxIdempotencyKeyLength} characters.`);
  }
  const { traceparent, ...fields } = options;
  const input = parseOrRefuse(notificationInput, {
    to: recipient ?? undefined,
    ...fields,
    template: template ?? undefined,
    data: data ?? undefined,
  });
  if (input instanceof BelfryError) return input;
  const { traceId, parentSpanId } = readTrace(typeof traceparent === "string" ? traceparent : undefined);
  return {
    input,
    source: "outbox",
    traceId,
    parentSpanId,
    requestedAt: new Date(ctx.clock.now().getTime() - Math.max(0, row.waitedMs)),
    idempotency: keyedRequest(ctx, idempotencyKey, input),
  };
}

/** Nobody is there to be refused, so a mistake becomes a failed notification, which the console shows. */
async function recordMistakes(
  ctx: Ctx,
  tx: Queryable,
  mistakes: { row: OutboxRow; error: string }[],
): Promise<void> {
  const short = (text: string | null): string | undefined =>
    text === null ? undefined : Array.from(text.slice(0, 600)).slice(0, 255).join("");
  const intents = mistakes.map(({ row, error }): NewIntent => ({
    source: "outbox",
    traceId: newTraceId(),
    lane: "standard",
    // Without a template to say which values are secret, all may be.
    data: isRecord(row.data) ? splitSecrets(row.data, "all").visible : {},
    options: { asked: { template: short(row.template), recipient: short(row.recipient) } },
    idempotencyKey: short(row.idempotencyKey),
    error,
  }));
  await writeIntents(ctx, tx, intents);
}

async function acceptTogether(ctx: Ctx, tx: Queryable, rows: OutboxRow[]): Promise<void> {
  const submissions = rows.map((row) => submissionOf(ctx, row));
  const receipts = await mapValid(submissions, (valid) => acceptAll(ctx, tx, valid));
  const mistakes = rows.flatMap((row, index) => {
    const receipt = receipts[index];
    return receipt instanceof BelfryError ? [{ row, error: receipt.message }] : [];
  });
  await recordMistakes(ctx, tx, mistakes);
}

/** Turns each row into a notification, accepted or failed, as part of `tx`. No row can block those behind it. */
export async function acceptRows(ctx: Ctx, tx: Queryable, rows: OutboxRow[]): Promise<void> {
  if (rows.length === 0) return;
  await tx.query(sql`savepoint outbox_rows`);
  try {
    await acceptTogether(ctx, tx, rows);
  } catch (err) {
    if (!isCausedByValues(err)) throw err;
    await tx.query(sql`rollback to savepoint outbox_rows`);
    const error = "It holds a value that cannot be stored.";
    if (rows.length > 1) for (const row of rows) await acceptRows(ctx, tx, [row]);
    else await recordMistakes(ctx, tx, [{ row: only(rows), error }]);
  }
  await tx.query(sql`release savepoint outbox_rows`);
}

/** Postgres's classes "data exception" and "program limit exceeded". */
function isCausedByValues(error: unknown): boolean {
  return (
    error instanceof RangeError || (error instanceof pg.DatabaseError && /^(22|54)/.test(error.code ?? ""))
  );
}

import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError, conflict } from "#server/platform/base/errors.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import type { Database, Queryable } from "#server/platform/db/sql.ts";
import { isSameValue } from "#server/platform/base/three-way.ts";

/** How an operation makes sure that it replaces, discards or starts only what its caller saw. */
export interface Revision<Input = unknown> {
  /** Locks the subject until `tx` ends, and throws unless it is still as `seen`. */
  check(ctx: Ctx, tx: Queryable, input: Input, seen: unknown): Promise<void>;
  /** Where the REST API takes what was seen as a field of the input. */
  seenIn?(input: Input): unknown;
}

/** The subject has changed since the caller saw it. The console merges its own changes into `current`. */
export class Overtaken extends BelfryError {
  readonly current: object;

  constructor(message: string, current: object) {
    super("conflict", message);
    this.current = current;
  }
}

interface Fields<Input, Stored> {
  /** The subject in a sentence, such as "this list". */
  what: string;
  /** Locks the subject, and gives the fields that people edit, as the console reads them. Of rows, the first counts. */
  lock: (tx: Queryable, input: Input, ctx: Ctx) => Promise<Stored | Stored[] | undefined>;
  /** The fields to compare, if not all: those that a patch names, or a counter that every change raises. */
  fields?: (input: Input) => string[];
  changedBy?: (stored: Stored) => string;
}

/** A subject's revision is the values of its fields, so every writer changes it without having to know. */
export function revisionOf<Input, Stored extends object = object>(
  subject: Fields<Input, Stored>,
): Revision<Input> {
  const { what, lock, fields, changedBy } = subject;
  return {
    async check(ctx, tx, input, seen) {
      const locked = await lock(tx, input, ctx);
      const stored = Array.isArray(locked) ? locked[0] : locked;
      // Saving would otherwise bring it back.
      if (!stored) throw conflict(`Someone removed ${what} after you opened it.`);
      const values = new Map<string, unknown>(Object.entries(stored));
      const compared = fields?.(input) ?? [...values.keys()];
      if (isRecord(seen) && compared.every((name) => isSameValue(values.get(name), seen[name]))) return;
      // A field that is not set must replace the value that the caller has for it.
      const unset = Object.fromEntries(compared.map((name) => [name, values.get(name) ?? null]));
      throw new Overtaken(
        `${changedBy?.(stored) ?? "Someone else"} changed ${what} after you opened it. Look at their work, and try again.`,
        { ...stored, ...unset },
      );
    },
  };
}

/**
 * Runs `change` with the check as the first step of its transaction, so that nothing can come between the check
 * and the write. Such an operation does all its writing in one `ctx.db.transaction`.
 */
export async function unlessOvertaken<Context extends Ctx & { seen?: unknown }, Input, Output>(
  { seen: given, ...ctx }: Context,
  revision: Revision<Input>,
  input: Input,
  change: (ctx: Context, input: Input) => Promise<Output>,
): Promise<Output> {
  const seen = given ?? revision.seenIn?.(input);
  if (seen === undefined) return change(ctx as Context, input);
  const db: Database = {
    ...ctx.db,
    transaction: (work) =>
      ctx.db.transaction(async (tx) => {
        await revision.check(ctx, tx, input, seen);
        return work(tx);
      }),
  };
  return change({ ...ctx, db } as Context, input);
}

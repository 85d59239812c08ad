import { changesBetween } from "./audit-changes.ts";
import { type Author, type Entry, type Person, record, recordIntent, withdrawIntent } from "./audit-log.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";

/** How an operation is entered in the audit log. */
export interface Audit<Input = unknown, Output = unknown> {
  action: Entry["action"];
  /** The key or id of what it acts on. It is asked before the change, and again with the output after it. */
  subject?: (input: Input, output?: Output) => string | number | undefined;
  /** Reads the subject, before and after. The fields that differ are recorded; wrap a secret one in `Secret`. */
  state?: (ctx: Ctx, subject: string) => Promise<unknown>;
  /** What people call a subject whose id says nothing. It is recorded as the detail `name`. */
  name?: (ctx: Ctx, subject: string) => Promise<string | null | undefined>;
  /** What `state` does not show, such as a count. */
  details?: (input: Input, output: Output) => object;
  /** Needed if anything above holds a recipient's values, which must stay erasable. */
  person?: (ctx: Ctx, subject: string) => Promise<Person | undefined>;
  /** Applications do this all day, so it is recorded only from the console and the command line. */
  routineViaApi?: true;
}

/** The reason why an operation that is not a plain read needs no entry. */
export interface Unaudited {
  none: string;
}

interface Sighting {
  subject?: string;
  state?: unknown;
  name?: string | null;
  person?: Person;
}

async function look<Input, Output>(
  ctx: Ctx,
  audit: Audit<Input, Output>,
  input: Input,
  output?: Output,
): Promise<Sighting> {
  const subject = audit.subject?.(input, output)?.toString();
  if (audit.subject && subject === undefined) return {};
  const [state, name, person] = await Promise.all([
    audit.state?.(ctx, subject ?? ""),
    audit.name?.(ctx, subject ?? ""),
    audit.person?.(ctx, subject ?? ""),
  ]);
  return { subject, state, name, person };
}

function entryOf<Input, Output>(audit: Audit<Input, Output>, entry: Omit<Entry, "action">): Entry {
  // Values that belong to nobody who can be named could never be erased.
  return audit.person && !entry.person ? { action: audit.action } : { action: audit.action, ...entry };
}

/**
 * Runs `change` and records it, so that it cannot succeed unrecorded. Inside `inOneCommit` the two commit together.
 * Otherwise its intent is committed first: if the entry is never written, the intent becomes one, marked as unconfirmed.
 */
export async function audited<Input, Output>(
  ctx: Ctx & Author,
  audit: Audit<Input, Output>,
  input: Input,
  change: () => Promise<Output>,
): Promise<Output> {
  if (audit.routineViaApi && ctx.actor.via === "api") return change();
  const before = await look(ctx, audit, input);
  async function complete(output: Output, intentId?: number): Promise<Output> {
    const after = await look(ctx, audit, input, output);
    const entry = entryOf(audit, {
      subject: after.subject,
      person: after.person ?? before.person,
      changes: changesBetween(before.state, after.state),
      details: { name: after.name ?? before.name, ...audit.details?.(input, output) },
    });
    await record(ctx, ctx.db, entry, intentId);
    return output;
  }
  if (ctx.enclosing) return complete(await change());

  const intentId = await recordIntent(ctx, ctx.db, entryOf(audit, before));
  const output = await change().catch(async (error: unknown) => {
    if (error instanceof BelfryError) await withdrawIntent(ctx.db, intentId);
    throw error;
  });
  return complete(output, intentId).catch((err: unknown) => {
    // The change is made, so its caller must hear that.
    ctx.log.error({ err, action: audit.action }, "An audit entry could not be completed");
    return output;
  });
}

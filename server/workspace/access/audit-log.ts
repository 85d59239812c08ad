import { type Change, changesBetween, withoutSecretValues } from "./audit-changes.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import type { Actor } from "./permissions.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { BelfryError } from "#server/platform/base/errors.ts";

/** Whom an entry is about: a recipient's row, or a normalised address. */
export type Person = { recipientId: number } | { address: string };

interface Entry {
  /** A noun and what happened to it, such as `provider.saved`. */
  action: `${string}.${string}`;
  subject?: string;
  changes?: Change[];
  details?: object;
  /** Puts the subject, the changes and the details where erasure can remove them. */
  person?: Person;
}

type Author = Pick<Ctx, "clock"> & { actor: Pick<Actor, "name" | "via">; clientAddress?: string };

const headingColumns = sql`at, actor, via, client_address, action, subject`;

/** No operation takes this long, so its process is gone. */
const abandonedMs = 15 * minuteMs;

function heading({ clock, actor, clientAddress }: Author, { action, subject, person }: Entry): Sql {
  const lasting = person ? ("recipientId" in person ? `~${person.recipientId}` : undefined) : subject;
  // Whoever is not signed in yet acts in the console, on their own account.
  const [name, via] = actor.via === "public" ? [lasting ?? actor.name, "console"] : [actor.name, actor.via];
  return sql`${clock.now()}, ${name}, ${via}, ${clientAddress ?? null}, ${action}, ${lasting ?? null}`;
}

/** Appends an entry, in place of `intentId` if there is one. An operation declares `audit` instead. */
export async function record(author: Author, db: Queryable, entry: Entry, intentId?: number): Promise<void> {
  const { person, subject = null } = entry;
  const changes = JSON.stringify(entry.changes ?? []);
  const details = JSON.stringify(withoutSecretValues(entry.details ?? {}));
  const recipientId = person && "recipientId" in person ? person.recipientId : null;
  const address = person && "address" in person ? person.address : null;
  await db.query(sql`
    with settled as (
      delete from belfry.audit_intents where id = ${intentId ?? null}
    ), entry as (
      insert into belfry.audit_log (${headingColumns}, changes, details)
      values (${heading(author, entry)}, ${person ? "[]" : changes}, ${person ? "{}" : details})
      returning id
    )
    insert into belfry.audit_personal (entry_id, recipient_id, address, subject, changes, details)
    select id, ${recipientId}, ${address}, ${subject}, ${changes}, ${details} from entry
    where ${address}::text is not null
      or exists (select from belfry.recipients where id = ${recipientId} for key share)`);
}

async function recordIntent(author: Author, db: Queryable, entry: Entry): Promise<number> {
  const { id } = await db.one<{ id: number }>(sql`
    insert into belfry.audit_intents (${headingColumns}) values (${heading(author, entry)}) returning id`);
  return id;
}

async function withdrawIntent(db: Queryable, id: number): Promise<void> {
  await db.query(sql`delete from belfry.audit_intents where id = ${id}`);
}

/** Enters the changes that were begun and never reported as done or refused. */
export async function recordAbandoned(ctx: Ctx): Promise<void> {
  await ctx.db.query(sql`
    with abandoned as (
      delete from belfry.audit_intents where at < ${new Date(ctx.clock.now().getTime() - abandonedMs)} returning *
    )
    insert into belfry.audit_log (${headingColumns}, confirmed)
    select ${headingColumns}, false from abandoned order by id`);
}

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

type Sighting = Pick<Entry, "subject" | "person"> & { state?: unknown; name?: string | null };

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

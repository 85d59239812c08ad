import { type Change, withoutSecretValues } from "./audit-changes.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import type { Actor } from "./permissions.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";

/** Whom an entry is about: a recipient's row, or a normalised address. */
export type Person = { recipientId: number } | { address: string };

export interface Entry {
  /** A noun and what happened to it, such as `provider.saved`. */
  action: `${string}.${string}`;
  subject?: string;
  changes?: Change[];
  details?: object;
  /** Puts the subject, the changes and the details where erasure can remove them. */
  person?: Person;
}

export type Author = Pick<Ctx, "clock"> & { actor: Pick<Actor, "name" | "via">; clientAddress?: string };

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

export async function recordIntent(author: Author, db: Queryable, entry: Entry): Promise<number> {
  const { id } = await db.one<{ id: number }>(sql`
    insert into belfry.audit_intents (${headingColumns}) values (${heading(author, entry)}) returning id`);
  return id;
}

export async function withdrawIntent(db: Queryable, id: number): Promise<void> {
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

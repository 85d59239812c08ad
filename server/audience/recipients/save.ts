import pg from "pg";
import { noteRuleChange } from "../consent/change.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type BelfryError, conflict, invalidField } from "#server/platform/base/errors.ts";
import { empty, join, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { anyErased, restoreRefusals } from "../consent/erased-addresses.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import {
  type AddressChange,
  addressChangesIn,
  addressesOf,
  type AuthoredChange,
  noteFoundOptOuts,
  recordAddressChanges,
} from "./address-changes.ts";
import { normalizePhone } from "#server/channels/messages/addresses.ts";
import { phoneAdvice } from "../people/fields.ts";
import { holdingGuests, rowOfOwnId } from "../people/identity.ts";
import { type Change, type Person, type Plan, planChanges, type Saved } from "../people/matching.ts";
import { mapValid } from "#server/workspace/access/items.ts";

const uniqueViolation = "23505";
const maxTries = 5;

/** The ids of those whose `column` is among `values`. JSON is quicker to write than Postgres's array syntax. */
function holders(column: Sql, values: (string | null | undefined)[], condition = empty): Sql[] {
  const given = values.filter(Boolean);
  if (given.length === 0) return [];
  const array = sql`array(select json_array_elements_text(${JSON.stringify(given)}::json))`;
  return [sql`select id from belfry.recipients where ${column} = any(${array}) ${condition}`];
}

/** Reads only who could match, for thousands may share one office's number. */
async function readConcerned(tx: Queryable, changes: Change[], lock: boolean): Promise<Person[]> {
  const ids = changes.map(({ id }) => id);
  const ownIds = ids.flatMap((id) => (id === undefined ? [] : (rowOfOwnId(id) ?? [])));
  const emails = (withId: boolean): Change["email"][] =>
    changes.map(({ id, email }) => (Boolean(id) === withId ? email : null));
  const phones = (withEmail: boolean): Change["phone"][] =>
    changes.map(({ email, phone }) => (Boolean(email) === withEmail ? phone : null));
  // A union, unlike `or`, keeps to the indexes while an import outruns the table's statistics.
  const lookUps = [
    sql`select unnest(${ownIds}::bigint[])`,
    ...holders(sql`external_id`, ids),
    ...holders(sql`email`, emails(false)),
    ...holders(sql`email`, emails(true), sql`and external_id is null`),
    ...holders(sql`phone`, phones(false)),
    ...holders(sql`phone`, phones(true), sql`and email is null`),
  ];
  // Any other change that finds a guest rewrites them, and so takes the lock.
  const held = changes.some(({ guest, unconfirmed }) => guest ?? unconfirmed) ? holdingGuests : empty;
  return tx.query<Person>(sql`
    select id, external_id, guest, email, phone, name, locale, time_zone, attributes
    from belfry.recipients r where id = any(array(${join(lookUps, " union all ")})) ${held}
    order by id ${lock ? sql`for no key update` : empty}`);
}

function rowsOf(people: Person[]): Sql {
  return sql`jsonb_to_recordset(${JSON.stringify(people)}::jsonb) as p (
    id bigint, "externalId" text, guest boolean, email text, phone text, name text, locale text,
    "timeZone" text, attributes jsonb)`;
}

async function write(
  ctx: Ctx,
  tx: Queryable,
  { created, changed }: Plan,
  moves: AddressChange[],
): Promise<void> {
  const now = ctx.clock.now();
  await recordAddressChanges(ctx, tx, moves);
  const answers: { anyErased: boolean }[] = [];
  if (changed.length > 0) {
    const updated = await tx.query<{ anyErased: boolean }>(sql`
      with updated as (
        update belfry.recipients r
        set external_id = p."externalId", guest = p.guest, email = p.email, phone = p.phone, name = p.name,
          locale = p.locale, time_zone = p."timeZone", attributes = p.attributes, updated_at = ${now}
        from ${rowsOf(changed)} where r.id = p.id
      )
      select ${anyErased}`);
    answers.push(...updated);
  }
  if (created.length > 0) {
    // Rows take their ids in the order they are given.
    const inserted = await tx.one<{ ids: number[]; anyErased: boolean }>(sql`
      with inserted as (
        insert into belfry.recipients
          (external_id, guest, email, phone, name, locale, time_zone, attributes, created_at, updated_at)
        select "externalId", guest, email, phone, name, locale, "timeZone", attributes, ${now}, ${now}
        from ${rowsOf(created)}
        returning id
      )
      select array_agg(id order by id) as ids, ${anyErased} from inserted`);
    for (const [index, person] of created.entries()) person.id = inserted.ids[index] as number;
    answers.push(inserted);
  }
  if (!answers.some((answer) => answer.anyErased)) return;
  // Someone who moves to an erased person's address gets what holds for the address, and not that person's choices.
  const movedTo = new Set(moves.flatMap(({ former, present }) => (former ? present : [])));
  const addresses = [...changed, ...created].flatMap(({ id, email, phone }) =>
    [email, phone].flatMap((address) =>
      address ? { address, recipientId: movedTo.has(address) ? undefined : id } : [],
    ),
  );
  await restoreRefusals(ctx, tx, addresses);
  if (moves.length > 0) await noteFoundOptOuts(ctx, tx, moves);
}

/** What `saveRecipients` would make of each change. It writes nothing, so a new person's `id` is 0. */
export async function previewRecipients(db: Queryable, changes: Change[]): Promise<Plan["results"]> {
  return planChanges(await readConcerned(db, changes, false), changes).results;
}

/**
 * Creates, adopts or updates the person of each change, as part of the transaction `tx`. Changes that say
 * nothing new cost one statement, and write nothing.
 */
export async function saveRecipients(
  ctx: Ctx,
  tx: Queryable,
  changes: AuthoredChange[],
): Promise<(Saved | BelfryError)[]> {
  for (let tries = 1; tries <= maxTries; tries++) {
    let plan = planChanges(await readConcerned(tx, changes, false), changes);
    let moves: AddressChange[] = [];
    if (plan.changed.length > 0) {
      const locked = await readConcerned(tx, changes, true);
      const before = addressesOf(locked);
      const zones = new Map(locked.map(({ id, timeZone }) => [id, timeZone]));
      plan = planChanges(locked, changes);
      const rezoned = plan.changed.flatMap(({ id, timeZone }) => (zones.get(id) === timeZone ? [] : id));
      await noteRuleChange(tx, rezoned);
      moves = addressChangesIn(ctx, before, changes, plan);
    }
    if (plan.changed.length + plan.created.length === 0) return plan.results;

    await tx.query(sql`savepoint save_recipients`);
    try {
      await write(ctx, tx, plan, moves);
      return plan.results;
    } catch (error) {
      if (!(error instanceof pg.DatabaseError && error.code === uniqueViolation)) throw error;
      // Someone else made the same person meanwhile. The next reading finds them.
      await tx.query(sql`rollback to save_recipients`);
    }
  }
  throw conflict("Another guest already has these addresses.");
}

/** Like `saveRecipients`, for changes whose phone numbers are still as the caller typed them. */
export async function saveTypedRecipients(
  ctx: Ctx,
  tx: Queryable,
  typed: AuthoredChange[],
): Promise<(Saved | BelfryError)[]> {
  const national = typed.some(({ phone }) => phone && !phone.startsWith("+"));
  const country = national ? (await readSettings(tx)).defaultCountry : undefined;
  const checked = typed.map((change): Change | BelfryError => {
    if (typeof change.phone !== "string") return change;
    const phone = normalizePhone(change.phone, country);
    return phone ? { ...change, phone } : invalidField("phone", phoneAdvice);
  });
  return mapValid(checked, (valid) => saveRecipients(ctx, tx, valid));
}

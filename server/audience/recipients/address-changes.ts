// Whoever changes a person's address decides where their codes and receipts go, so each change is in their history.
import { groupBy } from "#server/platform/base/collections.ts";
import type { Actor } from "#server/workspace/access/permissions.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { ConsentSource } from "../consent/consent.ts";
import { type ConsentCtx, recordConsent, sourceOf } from "../consent/history.ts";
import type { Change, Person, Plan } from "../people/matching.ts";

export interface Author {
  source: ConsentSource;
  /** The member or the key. */
  name: string | null;
}

/** Sends from many callers share one commit, so each names its own author. */
export type AuthoredChange = Change & { by?: Author };

export function authorOf(actor: Actor): Author {
  return { source: sourceOf(actor), name: actor.name };
}

type Addresses = Pick<Person, "email" | "phone">;

export interface AddressChange {
  recipientId: number;
  field: keyof Addresses;
  former: string | null;
  present: string | null;
  by: Author;
}

/** Take this before planning, which changes the people in place. */
export function addressesOf(people: Person[]): Map<number, Addresses> {
  return new Map(people.map(({ id, email, phone }) => [id, { email, phone }]));
}

/** A change with no author of its own is the actor's. Work that has no actor either is an import's. */
export function addressChangesIn(
  { actor }: ConsentCtx,
  before: Map<number, Addresses>,
  changes: AuthoredChange[],
  { results }: Plan,
): AddressChange[] {
  const otherwise: Author = actor ? authorOf(actor) : { source: "import", name: null };
  const found = new Map<string, AddressChange>();
  for (const [index, result] of results.entries()) {
    if (result instanceof Error) continue;
    const { person } = result;
    const change = changes[index];
    for (const field of ["email", "phone"] as const) {
      const [former, present] = [before.get(person.id)?.[field], person[field]];
      const key = `${person.id} ${field}`;
      if (former === undefined || former === present || found.has(key)) continue;
      if (change?.[field] === undefined || (change[field] || null) !== present) continue;
      found.set(key, { recipientId: person.id, field, former, present, by: change.by ?? otherwise });
    }
  }
  return [...found.values()];
}

export async function recordAddressChanges(
  ctx: ConsentCtx,
  tx: Queryable,
  changes: AddressChange[],
): Promise<void> {
  for (const group of groupBy(changes, ({ by }) => `${by.source} ${by.name}`).values()) {
    const entries = group.map(({ recipientId, field, former, present }) => ({
      setting: "address" as const,
      recipientId,
      channel: field === "email" ? ("email" as const) : ("sms" as const),
      key: former ?? undefined,
      value: present,
    }));
    await recordConsent(ctx, tx, entries, group[0].by.source, group[0].by.name);
  }
}

/** Notes what the trigger on `recipients` could not see: an opt-out that has just come back from an erased person. */
export async function noteFoundOptOuts(
  ctx: ConsentCtx,
  tx: Queryable,
  changes: AddressChange[],
): Promise<void> {
  await tx.query(sql`
    insert into belfry.crossed_opt_outs
    select "recipientId", field, false, ${ctx.clock.now()}
    from json_to_recordset(${JSON.stringify(changes)}) as c("recipientId" bigint, field text, present text)
    where exists (select from belfry.marketing_opt_outs where address = present)
    on conflict do nothing`);
}

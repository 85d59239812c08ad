import type { Audit, Person } from "#server/workspace/access/audit-log.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import { findRecipientId } from "./identity.ts";

export async function findPerson(ctx: Ctx, publicId: string): Promise<Person | undefined> {
  const recipientId = await findRecipientId(ctx.db, publicId);
  return recipientId === undefined ? undefined : { recipientId };
}

async function readState(ctx: Ctx, publicId: string): Promise<object | undefined> {
  const [state] = await ctx.db.query<object>(sql`
    select email, phone, name, locale, time_zone, attributes, preferences,
      array(select platform from belfry.devices where recipient_id = r.id order by platform) as devices,
      (select jsonb_object_agg(l.key, m.state) from belfry.lists l
        join belfry.list_members m on m.list_id = l.id and m.recipient_id = r.id) as lists
    from belfry.recipients r where id = ${(await findRecipientId(ctx.db, publicId)) ?? null}`);
  return state;
}

/** For a change to one recipient, which is routine when an application makes it. */
export function recipientAudit(happened: string): Audit<{ id: string }> {
  return {
    action: `recipient.${happened}`,
    subject: ({ id }) => id,
    state: readState,
    person: findPerson,
    routineViaApi: true,
  };
}

/** What was searched for may be somebody's name or address, so only the fact of a search is recorded. */
export function filterDetails({ q, ...rest }: { q?: string }): object {
  return { ...rest, searched: q ? true : undefined };
}

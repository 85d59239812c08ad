import type { z } from "zod";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";
import { answerOf } from "#server/platform/text/schemas.ts";
import { recipientSchema } from "#server/audience/people/fields.ts";

export const personSchema = recipientSchema.pick({ id: true, name: true, email: true, phone: true });
export type ListedPerson = z.output<typeof personSchema>;

/** Those of `ids` who still exist, as a list shows them. */
export async function listedPeople(db: Queryable, ids: number[]): Promise<Map<number, ListedPerson>> {
  const rows = await db.query<Omit<ListedPerson, "id"> & { id: number; externalId: string | null }>(
    sql`select id, external_id, name, email, phone from belfry.recipients where id = any(${ids})`,
  );
  return new Map(rows.map((row) => [row.id, answerOf(personSchema, { ...row, id: publicRecipientId(row) })]));
}

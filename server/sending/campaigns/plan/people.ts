import { z } from "zod";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";

export const personSchema = z.object({
  id: z.string(),
  name: z.string().nullable(),
  email: z.string().nullable(),
  phone: z.string().nullable(),
});
export type ListedPerson = z.output<typeof personSchema>;

/** Those of `ids` who still exist, as a list shows them. */
export async function listedPeople(db: Queryable, ids: number[]): Promise<Map<number, ListedPerson>> {
  const rows = await db.query<Omit<ListedPerson, "id"> & { id: number; externalId: string | null }>(
    sql`select id, external_id, name, email, phone from belfry.recipients where id = any(${ids})`,
  );
  return new Map(
    rows.map((row) => [
      row.id,
      { id: publicRecipientId(row), name: row.name, email: row.email, phone: row.phone },
    ]),
  );
}

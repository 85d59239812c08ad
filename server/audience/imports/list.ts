import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { isSameListName } from "../recipients/list-names.ts";
import { campaignNeeding } from "../segments/audience.ts";
import type { Options } from "./files/options.ts";
import type { List as ListRow } from "#server/platform/generated/client.ts";

/** The list that already has the name of the one which these options would make. */
export async function findNamesake(db: Queryable, { list, listName }: Options): Promise<ListRow | undefined> {
  const name = listName ?? list;
  if (!name) return undefined;
  const lists = await db.query<ListRow>(sql`select * from belfry.lists order by id`);
  if (lists.some(({ key }) => key === list)) return undefined;
  return lists.find((other) => isSameListName(other.name, name));
}

/** The name of a list that starting the draft would make, and the list that a file of its name last went into. */
export async function listsOfDraft(
  db: Queryable,
  { fileName, options: { list, listName } }: { fileName: string | null; options: Options },
): Promise<{ listName: string | null; usualList: string | null }> {
  const { exists, usualList } = await db.one<{ exists: boolean; usualList: string | null }>(sql`
    select exists (select from belfry.lists where key = ${list ?? null}), (
      select l.key from belfry.imports i join belfry.lists l on l.key = i.options ->> 'list'
      where i.file_name = ${fileName} and i.created + i.updated > 0 order by i.created_at desc limit 1
    ) as usual_list`);
  return { listName: list && !exists ? (listName ?? list) : null, usualList };
}

/** Removes the list that an import made. It stays if anyone has joined it, or another import or a campaign counts on it. */
export async function unmakeList(tx: Queryable, id: number | null, { list }: Options): Promise<void> {
  if (id === null || !list || (await campaignNeeding(tx, "list", list))) return;
  await tx.query(sql`
    delete from belfry.lists l where id = ${id}
      and not exists (select from belfry.list_members where list_id = l.id)
      and not exists (
        select from belfry.imports
        where state in ('draft', 'running') and questions is null and options ->> 'list' = l.key)`);
}

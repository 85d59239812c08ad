// What a file says of someone is only half of how they arrive: an import lifts nothing that Belfry knows.
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { SuppressionReason } from "../consent/consent.ts";
import { hashAddress } from "../consent/erased-addresses.ts";
import type { Person, Saved } from "../people/matching.ts";
import { previewRecipients } from "../recipients/save.ts";
import { type Entry, type Rejection, rejectUnsaved } from "./columns/entries.ts";
import type { Options } from "./files/options.ts";
import { graver, suppressionReasons } from "./columns/status.ts";
import { type Status, statuses } from "./files/vocabulary.ts";

interface Standing {
  leftMarketing: boolean;
  leftList: boolean;
  membership: string | null;
  suppressions: SuppressionReason[];
}

/** By the addresses that they will have, which may be ones that another id, or someone since erased, refused at. */
function readStandings(ctx: Ctx, people: Person[], list: string | null): Promise<Standing[]> {
  const given = people.map(({ id, email, phone }, place) => {
    const hashes = [email, phone].flatMap((address) => (address ? hashAddress(ctx, address) : []));
    return { place, id, email, phone, hashes };
  });
  return ctx.db.query<Standing>(sql`
    select m.state as membership,
      coalesce(r.preferences -> 'allMarketing' = 'false' or erased.opted_out, false)
        or exists (select from belfry.marketing_opt_outs where address in (p.email, p.phone)) as left_marketing,
      coalesce(m.state = 'unsubscribed' or erased.left_list, false) or m.state is null and exists (
        select from belfry.recipients twin join belfry.list_members tm on tm.recipient_id = twin.id
        where twin.email = p.email and tm.list_id = l.id and tm.state = 'unsubscribed' offset 0) as left_list,
      array(select reason::text from belfry.suppressions where address = coalesce(p.email, p.phone))
        || array(
          select unnest(suppressions) from belfry.erased_addresses where hash = p.hashes[1] and successor_id is null
        ) as suppressions
    from json_to_recordset(${JSON.stringify(given)}) as p (place int, id bigint, email text, phone text, hashes text[])
    left join belfry.lists l on l.key = ${list}
    left join lateral (select preferences from belfry.recipients where id = p.id offset 0) r on true
    left join lateral (select state from belfry.list_members where list_id = l.id and recipient_id = p.id offset 0) m on true
    cross join lateral (
      select bool_or(opted_out) as opted_out, bool_or(l.id = any(left_list_ids)) as left_list
      from belfry.erased_addresses where hash = any(p.hashes) and successor_id is null) erased
    order by place`);
}

function statusOf(said: Status, { leftMarketing, leftList, membership, suppressions }: Standing): Status {
  const held: Status[] = statuses.filter((status) =>
    suppressions.some((reason) => reason === suppressionReasons[status]),
  );
  if (leftMarketing) held.push("unsubscribed");
  if (leftList) held.push("left_list");
  if (membership === "pending") held.push("pending");
  // A member stays subscribed when a file says that they are pending.
  return held.reduce(graver, said === "pending" && membership === "subscribed" ? "subscribed" : said);
}

export interface Forecast {
  /** The first row of each person, with the status that they will have. */
  people: Entry[];
  duplicates: number;
  rejections: Rejection[];
}

export async function forecast(ctx: Ctx, entries: Entry[], options: Options): Promise<Forecast> {
  const changes = entries.map(({ change }) => change);
  const results = await previewRecipients(ctx.db, changes);
  const firsts = new Map<Person, Entry>();
  const rejections: Rejection[] = [];
  for (const [index, entry] of entries.entries()) {
    const result = results[index] as Saved | BelfryError;
    if (result instanceof BelfryError) rejections.push(rejectUnsaved(entry, result));
    else {
      const first = firsts.get(result.person) ?? entry;
      firsts.set(result.person, { ...first, status: graver(first.status, entry.status) });
    }
  }
  const standings = await readStandings(ctx, [...firsts.keys()], options.list ?? null);
  const people = [...firsts.values()];
  for (const [index, entry] of people.entries())
    entry.status = statusOf(entry.status, standings[index] as Standing);
  return { people, duplicates: entries.length - rejections.length - people.length, rejections };
}

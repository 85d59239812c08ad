import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Direction } from "#server/platform/db/pagination.ts";
import { join, type Sql, sql } from "#server/platform/db/sql.ts";
import { normalizeEmail, phoneDigits } from "#server/channels/messages/addresses.ts";

// The migration that makes `belfry.search_blocks` explains the scheme.

const blocksPerRefresh = 2000;

/** Of `belfry.recipients r`. */
const written = sql`concat_ws(E'\n', r.email, r.phone, r.name, r.external_id)`;

/** True for the recipients `r` of the block `b`. */
export const inBlock = sql`r.id between b.block * 32 and b.block * 32 + 31`;

export function blockOf(recipientId: Sql): Sql {
  return sql`${recipientId} / 32`;
}

/** What to look for: the text, and if it could be a phone number, its digits as E.164 has them. */
export function needlesFor(query: string): string[] {
  const phrase = normalizeEmail(query) ?? query.replaceAll(/\s+/g, " ");
  if (!/^[+(]*\d[\d ()./-]*$/.test(phrase)) return [phrase];
  const digits = phoneDigits(phrase);
  // The zeros that are dialled before a number are no part of it.
  return [...new Set([phrase, digits.length >= 7 ? digits.replace(/^0{1,2}/, "") : digits])];
}

/** A name's words may come in any order, as in "Lovelace, Ada". Anything else is looked for whole. */
function partsOf(needle: string): string[] {
  const isName = /^[\p{L}\p{M} ,.'’-]+$/u.test(needle);
  const words = isName ? needle.split(/[ ,]+/).filter(Boolean) : [];
  return words.length > 0 ? words : [needle];
}

const hasParts = (needle: string): boolean => partsOf(needle).length > 1;

function hasAllParts(text: Sql, needle: string): Sql {
  const tests = partsOf(needle).map((part) => sql`strpos(${text}, belfry.searchable(${part})) > 0`);
  return join(tests, " and ");
}

/** The parts must all be on one line, which is one field. */
function holds(text: Sql, needle: string): Sql {
  if (!hasParts(needle)) return hasAllParts(text, needle);
  return sql`${hasAllParts(text, needle)}
    and exists (select from string_to_table(${text}, E'\n') line where ${hasAllParts(sql`line`, needle)} offset 0)`;
}

function holdsAny(text: Sql, needles: string[], test = holds): Sql {
  const tests = needles.map((needle) => test(text, needle));
  return join(tests, " or ", "(", ")");
}

/** True for a recipient `r` who holds one of the needles. */
export function recipientHolds(needles: string[]): Sql {
  return holdsAny(sql`belfry.searchable(${written})`, needles);
}

/** Every block that may hold one of the needles or an `exact` recipient `r`, in order, starting with that of `fromId`. */
export function blocksHolding(
  needles: string[],
  exact: Sql,
  fromId: number,
  { order, upTo }: Direction,
): Sql {
  // Splitting a block into lines is slow, so it comes after the sort, and stops when the page is full.
  return sql`
    select block from (
      select block, bool_or(is_kept) as is_kept from (
        select block, ${!needles.some(hasParts)}::boolean as is_kept
        from belfry.search_blocks where ${holdsAny(sql`text`, needles, hasAllParts)}
        union all select block, true from belfry.stale_search_blocks
        union all select ${blockOf(sql`r.id`)}, true from belfry.recipients r where ${exact}
      ) candidates
      where ${blockOf(sql`${fromId}::bigint`)} ${upTo} block group by block order by block ${order} offset 0
    ) c
    where is_kept or (select ${holdsAny(sql`text`, needles)} from belfry.search_blocks where block = c.block)
    order by block ${order}`;
}

/** Brings stale blocks up to date. Search is right without it, only slower. */
export async function refreshSearchIndex(ctx: Ctx): Promise<void> {
  let refreshed = (await ctx.db.query(sql`select from belfry.stale_search_blocks limit 1`)).length;
  while (refreshed > 0) {
    refreshed = await ctx.db.transaction(async (tx) => {
      // One at a time, or an older reading could overwrite a newer.
      const { locked } = await tx.one<{ locked: boolean }>(
        sql`select pg_try_advisory_xact_lock(hashtext('belfry.search')) as locked`,
      );
      if (!locked) return 0;
      // One statement, so that it removes exactly the marks of the changes it can see.
      const blocks = await tx.query(sql`
        with taken as (
          delete from belfry.stale_search_blocks
          where block = any(array(select block from belfry.stale_search_blocks limit ${blocksPerRefresh}))
          returning block
        )
        insert into belfry.search_blocks (block, text)
        select b.block, coalesce((
          select belfry.searchable(string_agg(${written}, E'\n')) from belfry.recipients r where ${inBlock}
        ), '')
        from (select distinct block from taken) b
        on conflict (block) do update set text = excluded.text
        returning block`);
      return blocks.length < blocksPerRefresh / 32 ? 0 : blocks.length;
    });
  }
}

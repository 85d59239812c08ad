import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import { findRecipients } from "#server/audience/recipients/search.ts";

// Finds people whose address is nearly the one that was typed. An index of likeness would slow every import, so
// each spelling that is one slip away is looked up instead.

const emailCharacters = "abcdefghijklmnopqrstuvwxyz0123456789._-";
const longestAddress = 80;
const mostNamesakes = 50;

/** Every text that differs by one character left out, added or changed, or by two that are swapped. */
function slipsOf(text: string, characters: string): Set<string> {
  const slips = new Set<string>();
  for (let at = 0; at <= text.length; at++) {
    const [before, after] = [text.slice(0, at), text.slice(at)];
    slips.add(before + after.slice(1));
    slips.add(before + after.charAt(1) + after.charAt(0) + after.slice(2));
    for (const character of characters) {
      slips.add(before + character + after);
      slips.add(before + character + after.slice(1));
    }
  }
  slips.delete(text);
  return slips;
}

/** Two slips apart at most, or the same name under another ending, as `gmail.co.uk` is to `gmail.com`. */
function isNearDomain(typed: string): (domain: string) => boolean {
  const slips = slipsOf(typed, emailCharacters);
  return (domain) =>
    domain.split(".")[0] === typed.split(".")[0] ||
    (Math.abs(domain.length - typed.length) <= 2 &&
      [...slipsOf(domain, emailCharacters)].some((slip) => slips.has(slip)));
}

async function withNearDomain(ctx: Ctx, email: string): Promise<number[]> {
  const local = email.slice(0, email.indexOf("@") + 1);
  const isNear = isNearDomain(email.slice(local.length));
  const namesakes = await findRecipients(ctx, { q: local, state: "any" }, mostNamesakes);
  return namesakes
    .filter((one) => one.email?.startsWith(local) && isNear(one.email.slice(local.length)))
    .map(({ id }) => id);
}

/** Those who have the same mailbox with a `+tag`, with another one, or with none. */
async function withSameMailbox(ctx: Ctx, email: string): Promise<number[]> {
  const untagged = (address: string): string => address.replace(/\+[^@]*/, "");
  const mailbox = untagged(email);
  const found = await Promise.all(
    [mailbox, mailbox.replace(/@.*/, "+")].map((q) =>
      findRecipients(ctx, { q, state: "any" }, mostNamesakes),
    ),
  );
  return found
    .flat()
    .filter((one) => one.email && untagged(one.email) === mailbox)
    .map(({ id }) => id);
}

/**
 * `isKnown` says that somebody has the address itself. Then only those are of interest whose address is likely to be
 * a slip: guests, redirected sends and addresses that have bounced.
 */
export async function findNearMatches(
  ctx: Ctx,
  { email, phone, isKnown }: { email: string | undefined; phone: string | undefined; isKnown: boolean },
  limit: number,
): Promise<number[]> {
  const emails = email && email.length <= longestAddress ? [...slipsOf(email, emailCharacters)] : [];
  const numbers = phone ? [...slipsOf(phone, "0123456789")] : [];
  const spellings = [...emails, ...numbers].filter((spelling) => spelling.isWellFormed());
  if (spellings.length === 0) return [];
  // `offset 0` keeps each spelling an index probe.
  const rows = await ctx.db.query<{ id: number }>(sql`
    select distinct found.id from unnest(${spellings}::text[]) as spelling, lateral (
      select id from (
        select id, guest from belfry.recipients where email = spelling
        union all select id, guest from belfry.recipients where phone = spelling and spelling ^@ '+'
      ) holders
      where not ${isKnown} or guest
        or exists (select from belfry.suppressions where address = spelling and reason = 'hard_bounce')
      union all
      select recipient_id from belfry.other_addresses where reverse(address) collate "C" = reverse(spelling) and redirected
      limit ${limit}
    ) found order by 1 desc limit ${limit}`);
  const ids = rows.map(({ id }) => id);
  if (ids.length > 0 || !email || isKnown) return ids;
  const further = await Promise.all([withSameMailbox(ctx, email), withNearDomain(ctx, email)]);
  return [...new Set(further.flat())].slice(0, limit);
}

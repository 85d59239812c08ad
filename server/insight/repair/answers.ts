import { type Sql, sql } from "#server/platform/db/sql.ts";

/** What differs between messages that fail for one cause: addresses, numbers, ids and times. Status codes are shorter. */
const particulars = String.raw`[^\s<>]+@[^\s<>]+|\d\d:\d\d:\d\d\S*|\d+(\.\d+){3}|\+?(?=[\w-]*\d)[\w-]{8,}[\w.-]*`;

/** A short key that is the same for details which say the same thing. It holds nobody's address, so it can be in a URL. */
export function answerKeyOf(detail: Sql): Sql {
  return sql`left(md5(regexp_replace(coalesce(${detail}, ''), ${particulars}, '', 'g')), 12)`;
}

import { sql } from "#server/platform/db/sql.ts";

// Parts of `belfry.notifications n`'s options, for reads of many rows. To get one field, Postgres reads the whole
// value, attachments included. So each of these first asks something cheap about whether the field can be there.

/** The addresses that the send was redirected to. A trigger notes each redirection beside the person. */
export const redirectionOfSend = sql`(
  case when pg_column_size(n.options) < 2000
    or exists (select from belfry.other_addresses where recipient_id = n.recipient_id and redirected)
  then n.options -> 'address' end)`;

export const digestOfSend = sql`(case when n.source in ('digest', 'resend') then n.options -> 'digest' end)`;

/** The template and the recipient that a request named, if it could not be understood. */
export const askedOfSend = sql`(case when n.error is not null then n.options -> 'asked' end)`;

/** For showing one message: what it is rendered from, with its attachments' names and without their content. */
export const shownOptionsOfSend = sql`(
  select json_object_agg(key, case when key = 'email' then (
    select json_object_agg(key, case when key = 'attachments' then array_to_json(array(
      select json_build_object('filename', file -> 'filename', 'content', '') from json_array_elements(value) as file
    )) else value end) from json_each(part.value)
  ) else value end) from json_each(n.options) as part)`;

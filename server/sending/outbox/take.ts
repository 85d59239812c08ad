import { maxRequestBytes } from "../notifications/input.ts";
import { megabyte } from "#server/platform/http/body-limit.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, raw, type Sql, sql } from "#server/platform/db/sql.ts";
import { acceptRows, type OutboxRow } from "./rows.ts";
import { type LargerRows, lookAhead, oldestRows, type Outbox, rowBytes, type Size, sizes } from "./sizes.ts";

const batchSize = 300;
/** The row that passes this is still taken. */
const batchBytes = 4 * megabyte;
/** Far more than can be written while one batch is moved, and few enough to look through before each. */
const newestRows = 2000;
/** More than any template, recipient or idempotency key may have, so one that is cut to it is still refused. */
const maxTextLength = 2000;

type TakenRow = OutboxRow & { id: string };
export type Take = (tx: Queryable) => Promise<TakenRow[]>;
/** Turns the rows that `take` gives into notifications, and commits both or neither. */
export type Move = (take: Take) => Promise<void>;

const personOfRow = sql`coalesce(options #>> '{to,id}', options ->> 'to', recipient)`;

/**
 * A row waits for the smaller ones before it, which are quick. It passes a larger one, unless that may create or
 * change its recipient.
 */
function isInTurn({ age }: Outbox, size: Size): Sql {
  const { above, upTo } = sizes[size];
  const followsSmaller =
    size === "small"
      ? sql`true`
      : sql`${age} <= (select coalesce(min(age) filter (where bytes <= ${above}), max(age)) from oldest)`;
  return sql`${followsSmaller} and case when ${rowBytes} > ${above} and ${rowBytes} <= ${upTo} then
    not exists (
      select from larger where larger.age < ${age} and ${personOfRow} is not null and (
        known is null or known #>> '{to,id}' = ${personOfRow} and case
          when jsonb_typeof(options -> 'to') = 'object' then options -> 'to' <> known -> 'to'
          else not (known -> 'isSaved')::boolean end))
    end`;
}

/** The same person's other rows go along, in order: one of them may be what creates the recipient. */
function isNewAndCritical({ table, age }: Outbox, criticalTemplates: string[]): Sql {
  return sql`id = any(array(
    with newest as (
      select id, ${personOfRow} as person,
        coalesce(options ->> 'lane' = 'critical', template = any(${criticalTemplates})) as critical
      from (select * from ${table} order by ${age} desc limit ${newestRows}) r where ${rowBytes} <= ${sizes.small.upTo}
    ) select id from newest where critical or person in (select person from newest where critical)))`;
}

/**
 * Deletes and returns the oldest rows of one size that are `wanted`, each with the number that were found.
 * It keeps no cursor, so a transaction that commits late is never passed over.
 */
function takeRows(
  tx: Queryable,
  outbox: Outbox,
  size: Size,
  larger: LargerRows,
  wanted: Sql,
): Promise<(TakenRow & { found: number })[]> {
  const { table, age } = outbox;
  // A row's age comes from the clock that stamped it, which need not agree with ours.
  return tx.query(sql`
    with oldest as (${oldestRows(outbox)}),
    larger as materialized (
      select age, ${JSON.stringify(larger)}::jsonb -> id::text as known from oldest where bytes > ${sizes[size].upTo}
    ), found as (
      select id, ${age} as age, ${rowBytes} as bytes from ${table} where ${wanted} and ${isInTurn(outbox, size)}
      order by ${age} limit ${batchSize} for update skip locked
    ), taken as (
      delete from ${table} where id = any(array(
        select id from (select id, sum(bytes) over (order by age, id) - bytes as before from found) r where before < ${batchBytes}))
      returning *, case
        when ${rowBytes} <= ${sizes.small.upTo} then false
        when greatest(pg_column_size(options), pg_column_size(data)) > ${maxRequestBytes} then true
        else coalesce(octet_length(options::text), 0) + coalesce(octet_length(data::text), 0) > ${maxRequestBytes}
      end as is_too_large
    )
    select id::text, left(template, ${maxTextLength}) as template, left(recipient, ${maxTextLength}) as recipient,
      left(idempotency_key, ${maxTextLength}) as idempotency_key, is_too_large,
      case when not is_too_large then data end as data, case when not is_too_large then options end as options,
      extract(epoch from clock_timestamp() - created_at) * 1000 as waited_ms, (select count(*) from found) as found
    from taken order by taken.${age}`);
}

async function readCriticalTemplates(ctx: Ctx): Promise<string[]> {
  const templates = await ctx.db.query<{ key: string }>(sql`
    select t.key from belfry.templates t join belfry.template_versions v on v.id = t.published_version_id
    where v.built ->> 'lane' = 'critical'`);
  return templates.map(({ key }) => key);
}

/** Moves the rows of one size until none is left. While small ones have a backlog, new critical rows go ahead of it. */
export async function moveAll(
  ctx: Ctx,
  outbox: Outbox,
  size: Size,
  move: Move,
  stopping?: AbortSignal,
): Promise<void> {
  /** Says whether there may be more. */
  async function moveBatch(wanted = sql`true`): Promise<boolean> {
    const larger = await lookAhead(ctx, outbox, size);
    if (!larger) return false;
    let hasMore = false;
    await move(async (tx) => {
      const rows = await takeRows(tx, outbox, size, larger, wanted);
      hasMore = rows.length === batchSize || rows.length < (rows[0]?.found ?? 0);
      return rows;
    });
    return hasMore;
  }

  let criticalTemplates: string[] | undefined;
  while ((await moveBatch()) && !stopping?.aborted) {
    if (size !== "small") continue;
    criticalTemplates ??= await readCriticalTemplates(ctx);
    await moveBatch(isNewAndCritical(outbox, criticalTemplates));
  }
}

/** Turns the committed rows of one size into notifications. */
export async function drainOutbox(ctx: Ctx, size: Size = "small", stopping?: AbortSignal): Promise<void> {
  const move: Move = (take) => ctx.db.transaction(async (tx) => acceptRows(ctx, tx, await take(tx)));
  await moveAll(ctx, { db: ctx.db, table: raw("belfry.outbox"), age: raw("id") }, size, move, stopping);
}

import { type Sql, empty, join, raw, sqltag } from "@prisma/client/runtime/client";
import pg from "pg";

/** Builds a parameterised statement. Values become parameters, and nested `sql` fragments are spliced in. */
export const sql = sqltag;
export { type Sql, empty, join, raw };

/** The kinds of row that many transactions write, in the order in which a commit locks them. */
const lockOrder = ["counter", "job"] as const;

interface SharedRow {
  kind: (typeof lockOrder)[number];
  key: string;
}

/** Every commit takes its locks in this one order, so none waits for another in a circle. */
function inLockOrder(a: SharedRow, b: SharedRow): number {
  return lockOrder.indexOf(a.kind) - lockOrder.indexOf(b.kind) || (a.key < b.key ? -1 : 1);
}

/** Runs hand-written SQL. Columns come back in camelCase, and `bigint` as a number. */
export interface Queryable {
  query<Row = never>(statement: Sql): Promise<Row[]>;
  /** Runs a statement that always returns one row. */
  one<Row>(statement: Sql): Promise<Row>;
  /** Sends a write along with the commit, in the order given, or at once outside a transaction. */
  writeAtCommit(statement: Sql): Promise<void>;
  /**
   * Runs `step`, which locks a row that many transactions want, last of all: after every `writeAtCommit`, so that it
   * sees those rows, and holds its lock for a moment only. A later step for the same row replaces an earlier one. A
   * step is one statement, which it must send before it awaits anything. Outside a transaction it runs at once.
   */
  lockAtCommit(row: SharedRow, step: () => Promise<unknown>): Promise<void>;
}

interface TransactionOptions {
  /** It only wants its statements to share a connection, so there is no `begin`, `commit` or second try. */
  onlyReads?: true;
}

export interface Database extends Queryable {
  /** Commits if `work` resolves and rolls back if it throws. A deadlock's victim is run again. */
  transaction<Result>(
    work: (tx: Queryable) => Promise<Result>,
    options?: TransactionOptions,
  ): Promise<Result>;
}

const int8Array = 1016;
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.NUMERIC, Number);
types.setTypeParser(int8Array, (text) => JSON.parse(`[${text.slice(1, -1).toLowerCase()}]`) as number[]);

const preparedNames = new Map<string, string>();
const toPrepare = new WeakSet<Sql>();

/**
 * Has each connection parse the statement once instead of every time. It is for those that run with every
 * send, and whose text has only a few forms.
 */
export function prepared(statement: Sql): Sql {
  toPrepare.add(statement);
  return statement;
}

/**
 * A parameter that the planner cannot see. If it saw a short array or a small count, it would find its plan for any
 * value too dear, and plan a prepared statement afresh every time.
 */
export function unseen(value: unknown, type: string): Sql {
  return sql`(select ${value}::${raw(type)})::${raw(type)}`;
}

function nameOf(text: string): string {
  if (!preparedNames.has(text)) preparedNames.set(text, `belfry_${preparedNames.size}`);
  return preparedNames.get(text) as string;
}

const fieldNames = new Map<string, string>();

function camelCase(column: string): string {
  const name =
    fieldNames.get(column) ?? column.replaceAll(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  fieldNames.set(column, name);
  return name;
}

/** The driver escapes each member of an array by itself. JSON writes plain values as Postgres reads them, and at once. */
function asParameter(value: unknown): unknown {
  if (!Array.isArray(value) || !value.every(isPlain)) return value;
  const json = JSON.stringify(value);
  return /\\[^"\\]/.test(json) ? value : `{${json.slice(1, -1)}}`;
}

function isPlain(value: unknown): boolean {
  return value === null || typeof value === "string" || Number.isFinite(value);
}

async function run<Row>(client: pg.Pool | pg.PoolClient, statement: Sql): Promise<Row[]> {
  const { text } = statement;
  const values = statement.values.map(asParameter);
  const name = toPrepare.has(statement) ? nameOf(text) : undefined;
  const result = await client.query({ name, text, values, types, rowMode: "array" });
  const names = result.fields.map((field) => camelCase(field.name));
  // Copying a row of nulls is quicker than adding each key, which can also make a slow dictionary of it.
  const blank = Object.fromEntries(names.map((field) => [field, null]));
  return result.rows.map((columns) => {
    const row: Record<string, unknown> = { ...blank };
    for (let index = 0; index < names.length; index++) row[names[index] as string] = columns[index];
    return row as Row;
  });
}

/**
 * Statements that are sent without waiting for each other's answers leave in one packet. `connection` and its
 * `stream` are in pg's published types, and pg corks the stream in the same way for the parts of one statement.
 */
function gathering(client: pg.PoolClient): pg.PoolClient {
  const { stream } = client.connection;
  if (stream.writableCorked === 0) {
    stream.cork();
    void Promise.resolve().then(() => stream.uncork());
  }
  return client;
}

type Work<Result> = (tx: Queryable, client: pg.PoolClient) => Promise<Result>;

/** The connections are pipelined, so `begin` travels with the first statement, and `commit` with the last steps. */
async function transact<Result>(client: pg.PoolClient, work: Work<Result>): Promise<Result> {
  const writes: Sql[] = [];
  const locks = new Map<string, SharedRow & { step: () => Promise<unknown> }>();
  const tx: Queryable = {
    query: (statement) => run(gathering(client), statement),
    one,
    writeAtCommit: (statement) => Promise.resolve(void writes.push(statement)),
    lockAtCommit: ({ kind, key }, step) =>
      Promise.resolve(void locks.set(`${kind} ${key}`, { kind, key, step })),
  };
  const [begun, worked] = await Promise.allSettled([gathering(client).query("begin"), work(tx, client)]);
  if (begun.status === "rejected") throw begun.reason;
  if (worked.status === "rejected") throw worked.reason;
  // If a step fails, Postgres turns the commit into a rollback.
  await Promise.all([
    ...writes.map((write) => tx.query(write)),
    ...[...locks.values()].toSorted(inLockOrder).map(({ step }) => step()),
    client.query("commit"),
  ]);
  return worked.value;
}

/** It goes through `this`, so that a copy which replaces `query` replaces both. */
async function one<Row>(this: Queryable, statement: Sql): Promise<Row> {
  return only(await this.query<Row>(statement));
}

const deadlock = "40P01";
const maxDeadlocks = 3;

/** As `Database.transaction`, for a caller that needs the connection too. */
export async function transactOn<Result>(pool: pg.Pool, work: Work<Result>, tries = 1): Promise<Result> {
  const client = await pool.connect();
  let broken = false;
  try {
    return await transact(client, work);
  } catch (error) {
    await client.query("rollback").catch(() => (broken = true));
    if (!(error instanceof pg.DatabaseError && error.code === deadlock && tries < maxDeadlocks)) throw error;
  } finally {
    client.release(broken);
  }
  return transactOn(pool, work, tries + 1);
}

async function readOn<Result>(pool: pg.Pool, work: (db: Queryable) => Promise<Result>): Promise<Result> {
  const client = await pool.connect();
  try {
    return await work(atOnce((statement) => run(gathering(client), statement)));
  } catch (error) {
    // The answers that are still to come must not keep the connection's next user waiting.
    await client.query("").catch(() => {});
    throw error;
  } finally {
    client.release();
  }
}

/** Outside a transaction, nothing waits for a commit. */
function atOnce(query: Queryable["query"]): Queryable {
  return {
    query,
    one,
    writeAtCommit: (statement) => query(statement).then(() => {}),
    lockAtCommit: (_row, step) => step().then(() => {}),
  };
}

export function createDatabase(pool: pg.Pool): Database {
  return {
    ...atOnce((statement) => run(pool, statement)),
    transaction: (work, options) => (options?.onlyReads ? readOn : transactOn)(pool, work),
  };
}

/** The only row of a list that always has one. */
export function only<Row>(rows: Row[]): Row {
  if (rows[0] === undefined) throw new Error("The statement returned no row.");
  return rows[0];
}

/** A `bigint[]`. A campaign's batch repeats one long id, which is then written and read only once. */
export function idArray(ids: number[]): Sql {
  return ids.length > 1 && ids.every((id) => id === ids[0])
    ? sql`array_fill(${ids[0]}::bigint, array[${ids.length}::int])`
    : sql`${ids}::bigint[]`;
}

/** An array of `value` from each row, or null if there are all `count` of them, as is usual, so that none need be read. */
export function unlessAll(value: Sql, count: number): Sql {
  return sql`case when count(*) < ${count} then coalesce(array_agg(${value}), '{}') end`;
}

/** A condition, or what `given && sql…` leaves when nothing was given. */
export type MaybeSql = Sql | false | 0 | "" | null | undefined;

export function allOf(...conditions: MaybeSql[]): Sql {
  return join([sql`true`, ...conditions.filter(Boolean)], " and ");
}

/** Matches `text` anywhere, with `like` or `ilike`; its own `%` and `_` are plain characters. */
export function containing(text: string): string {
  return `%${text.replaceAll(/[\\%_]/g, String.raw`\$&`)}%`;
}

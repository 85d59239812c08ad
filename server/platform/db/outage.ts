import { BelfryError } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { isRecord } from "../base/merge.ts";

/** The states in which a database fails statements that are not at fault, and how each is put to people. */
export const outageSentences = {
  unreachable: "The database cannot be reached.",
  full: "The database's disk is full.",
  read_only: "The database is read-only, as a standby is, or a managed database whose disk is full.",
  out_of_memory: "The database is out of memory.",
  too_many_connections: "The database has too many connections.",
  busy: "The database is too busy to answer in time.",
  denied: "The database refuses Belfry's password or privileges.",
  broken: "The database has a fault of its own. Its log has the details.",
  incomplete: "The database lacks some of Belfry's tables.",
} as const;
export type Outage = keyof typeof outageSentences;

/** A connection could not be made, or was given up. Its `cause` may say more. */
export class ConnectionFailure extends Error {
  override readonly name = "ConnectionFailure";
}

/** These share their codes with outages, but a statement's own values cause them. */
const statementsFault =
  /bind message|invalid message format|invalid string in message|insufficient data left|invalid memory alloc|Cannot enlarge string buffer/;

/**
 * The first match counts. The codes are Postgres's SQLSTATEs, Node's and Prisma's. The words are for errors
 * that have no code, or share theirs with a statement's faults.
 */
const signs: [Outage, codes: RegExp, words?: RegExp][] = [
  ["full", /^53100$/],
  ["out_of_memory", /^53200$/],
  ["too_many_connections", /^(53300|P2037)$/, /no more connections allowed|max clients reached/i],
  ["read_only", /^25006$/, /during recovery|recovery is in progress|database is not accepting commands/],
  ["denied", /^(28...|42501|P1000|P1010)$/],
  // Deadlocks, locks and statements that timed out, cancelled statements, and the server's other limits.
  ["busy", /^(40...|53...|55006|55P03|57014|72000|P2024|P2034)$/, /too many notifications/],
  [
    "unreachable",
    /^(E(CONN[A-Z]+|PIPE|TIMEDOUT|(HOST|NET)(UNREACH|DOWN)|NOTFOUND|AI_AGAIN)|ERR_SSL_\w+|08...|25P0[34]|26000|42P05|57...|P10\d\d)$/,
    /Connection terminated|timeout exceeded when trying to connect|is not queryable|database system is|terminating connection|not currently accepting connections|Cannot use a pool after/,
  ],
  ["broken", /^(2200H|3D000|58...|F0...|XX...)$/, /cached plan must not change/],
  ["incomplete", /^(3F000|42P01)$/, /no partition of relation/],
];

function ownOutage(error: Record<string, unknown>): Outage | undefined {
  const code = String(error.originalCode ?? error.code);
  const message = String(error.originalMessage ?? error.message);
  // Data exceptions and unique violations quote users' values, which may hold any words.
  if (/^(22(?!00H)...|23505)$/.test(code) || statementsFault.test(message)) return undefined;
  const sign = signs.find(([, codes, words]) => codes.test(code) || words?.test(message));
  return sign?.[0] ?? (error.severity === "FATAL" || error.severity === "PANIC" ? "unreachable" : undefined);
}

/** The state of the database that caused this error. Undefined if it is the statement's fault, or not the database's. */
export function outageOf(error: unknown): Outage | undefined {
  if (typeof error !== "object" || error === null || error instanceof BelfryError) return undefined;
  const fields = error as Record<string, unknown>;
  // Prisma keeps Postgres's own error two levels down.
  const fromDriver = isRecord(fields.meta) ? fields.meta.driverAdapterError : undefined;
  if (fromDriver) return outageOf(fromDriver) ?? ownOutage({ code: fields.code });
  if (isRecord(fields.cause) && "originalCode" in fields.cause) return ownOutage(fields.cause);
  if (error instanceof ConnectionFailure) return outageOf(error.cause) ?? "unreachable";
  return outageOf(fields.cause) ?? ownOutage(fields);
}

/** True if the same statement can be expected to work later, so that nothing in it may be blamed. */
export function isDatabaseOutage(error: unknown): boolean {
  return outageOf(error) !== undefined;
}

/** Most outages fail every statement, and are reported once, by an alert. The others may fail a few, unnoticed. */
export function logLevelOf(error: unknown): "debug" | "error" {
  const outage = outageOf(error);
  return outage && !["denied", "broken", "incomplete"].includes(outage) ? "debug" : "error";
}

/** These last until someone acts, so callers are asked to wait longer. */
const lasting = new Set<Outage>(["full", "read_only", "denied", "broken"]);

/** What a caller may be told of any error. The unexpected is logged, and its detail kept out of the answer. */
export function toPublicError(error: unknown, log: Log): BelfryError {
  if (error instanceof BelfryError) return error;
  const outage = outageOf(error);
  if (!outage || outage === "incomplete") {
    log.error({ err: error }, "A request failed unexpectedly");
    return new BelfryError("internal", "Something went wrong in Belfry. Its log has the details.");
  }
  log[logLevelOf(error)]({ err: error }, "The database failed a request");
  const when = lasting.has(outage) ? "later" : "in a moment";
  const refusal = new BelfryError("unavailable", `${outageSentences[outage]} Try again ${when}.`);
  if (lasting.has(outage)) refusal.retryAfterSeconds = 5;
  return refusal;
}

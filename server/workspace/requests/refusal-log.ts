import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import type { BelfryError, FieldProblem } from "#server/platform/base/errors.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import { type Sql, sql } from "#server/platform/db/sql.ts";
import { normalizeEmail, normalizePhone } from "#server/channels/messages/addresses.ts";
import { readSettings } from "../settings/settings.ts";
import { withoutValues } from "./refusal-mask.ts";
import { randomUUID } from "node:crypto";
import type { z } from "zod";
import type { ActorCtx } from "../access/operation.ts";
import type { errorSchema } from "#server/platform/text/schemas.ts";

/** How many of each kind the log holds, and how many one process adds in one write. */
export const shares = {
  send: { kept: 10_000, perWrite: 1000 },
  other: { kept: 2000, perWrite: 50 },
  anonymous: { kept: 500, perWrite: 10 },
};
type Kind = keyof typeof shares;
export const keptDays = 7;

export interface Refusal {
  requestId: string;
  method: string;
  /** With placeholders for its parameters, which may be secret. */
  route: string;
  error: { status: number; code: string; message: string; details?: FieldProblem[] };
  /** The API key's name. Missing if the key or the endpoint is unknown. */
  caller: string | undefined;
  /** What it sent, if that was read. Only the template and the recipient are kept. */
  body: unknown;
  /** The recipient that its path names. */
  recipient?: string;
  traceId?: string;
  idempotencyKey?: string;
  item?: number;
}

interface Entry {
  kind: Kind;
  leftOut: number;
  about: string[];
  /** As it was sent. */
  phone: string | undefined;
}

const unwritten = perContext((): Record<Kind, Entry[]> => ({ send: [], other: [], anonymous: [] }));

/** Short, and fit to store whatever was sent. */
function tidy(value: unknown, length = 255): string | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  return (
    String(value)
      .slice(0, length)
      .replaceAll(/[\p{Cc}\p{Surrogate}]/gu, "\uFFFD") || undefined
  );
}

function namesOf(to: unknown): string[] {
  const { id, email } = isRecord(to) ? to : { id: to, email: undefined };
  const typed = tidy(email);
  return [tidy(id), typed && (normalizeEmail(typed) ?? typed)].filter((name) => name !== undefined);
}

function kindOf({ caller, method, route }: Refusal): Kind {
  if (caller === undefined) return "anonymous";
  return method === "POST" && /\/notifications(?:\/batch)?$/.test(route) ? "send" : "other";
}

/** Only notes it in memory: a chore writes what has gathered, so a flood of bad calls is one write a second. */
export function noteRefusal(ctx: Ctx, refusal: Refusal): void {
  const kind = kindOf(refusal);
  const entries = unwritten(ctx)[kind];
  const last = entries[shares[kind].perWrite - 1];
  if (last) {
    last.leftOut++;
    return;
  }
  const { requestId, method, route, error, caller, recipient, traceId, idempotencyKey, item } = refusal;
  const body = isRecord(refusal.body) ? refusal.body : {};
  const to = recipient ?? body.to;
  const entry = {
    kind,
    leftOut: 0,
    at: ctx.clock.now(),
    requestId,
    method: tidy(method, 20),
    route: tidy(route),
    status: error.status,
    code: error.code,
    message: tidy(withoutValues(error, body), 600) ?? "",
    caller,
    template: tidy(body.template),
    about: namesOf(to),
    phone: isRecord(to) ? tidy(to.phone) : undefined,
    traceId,
    idempotencyKey: tidy(idempotencyKey),
    item,
  };
  entries.push(entry);
}

/** The result for the item at `index` of a POST to `route`. Support can look it up like any refused call. */
export function refuseItem(
  ctx: ActorCtx,
  route: string,
  error: BelfryError,
  items: unknown[],
  index: number,
): z.output<typeof errorSchema> {
  const { actor, traceId, idempotencyKey } = ctx;
  const requestId = randomUUID();
  const call = { method: "POST", route: `/api/v1${route}`, caller: actor.name, traceId, idempotencyKey };
  noteRefusal(ctx, { requestId, error, body: items[index], item: index, ...call });
  return { error: { code: error.code, message: error.message, requestId, details: error.details } };
}

export async function writeRefusals(ctx: Ctx): Promise<void> {
  const entries = Object.values(unwritten(ctx)).flatMap((ofKind) => ofKind.splice(0));
  if (entries.length === 0) return;
  // A national number must be spelt as its owner's is, or neither "why not" nor erasure would find the entry.
  const { defaultCountry } = await readSettings(ctx.db);
  for (const { about, phone } of entries)
    if (phone) about.push(normalizePhone(phone, defaultCountry) ?? phone);
  await ctx.db.transaction(async (tx) => {
    // Writers take turns, so that each sees all that there is to trim.
    await tx.query(sql`select pg_advisory_xact_lock(hashtext('belfry.refused_calls'))`);
    await tx.query(sql`
      insert into belfry.refused_calls (request_id, kind, at, method, route, status, code, message, caller, template,
        about, trace_id, idempotency_key, item, left_out)
      select * from json_to_recordset(${JSON.stringify(entries)}) as r(
        "requestId" uuid, kind text, at timestamptz, method text, route text, status int, code text, message text,
        caller text, template text, about text[], "traceId" text, "idempotencyKey" text, item int, "leftOut" int)`);
    for (const kind of new Set(entries.map((entry) => entry.kind))) {
      await tx.query(sql`
        delete from belfry.refused_calls where kind = ${kind} and id <= (
          select id from belfry.refused_calls where kind = ${kind} order by id desc offset ${shares[kind].kept} limit 1)`);
    }
  });
}

/** Selects each name by which a call could have meant one of these people. */
export function namesOfPeople(recipientIds: number[]): Sql {
  return sql`
    select known from belfry.recipients, unnest(array[external_id, '~' || id, email, phone]) known
    where id = any(${recipientIds}::bigint[]) and known is not null`;
}

import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import {
  descending,
  directionOf,
  pageFields,
  pageOf,
  sortField,
  toPage,
} from "#server/platform/db/pagination.ts";
import { answerOf, type RowOf, timestampSchema } from "#server/platform/text/schemas.ts";
import { allOf, containing, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { match, type Matches } from "../look-up/match.ts";
import { namesOfPeople } from "#server/workspace/requests/refusal-log.ts";
import { pastedTextSchema } from "../look-up/pasted-text.ts";

export const refusedCallSchema = z.object({
  id: z.number(),
  requestId: z.string().describe("As in the error that the caller got."),
  at: timestampSchema,
  method: z.string(),
  route: z.string(),
  status: z.number(),
  code: z.string(),
  message: z.string(),
  caller: z.string().nullable().describe("The API key's name. Null if the key or the endpoint is unknown."),
  template: z.string().nullable(),
  recipient: z.string().nullable().describe("As the call named them."),
  traceId: z.string().nullable(),
  idempotencyKey: z.string().nullable(),
  item: z.number().nullable().describe("Its index, if it was one send of a batch."),
  leftOut: z.number().describe("How many more refusals followed too fast to be kept."),
});
export type RefusedCall = z.output<typeof refusedCallSchema>;

export async function readRefusedCalls(
  db: Queryable,
  condition: Sql,
  limit: number,
  { order } = descending,
): Promise<RefusedCall[]> {
  const rows = await db.query<RowOf<RefusedCall>>(sql`
    select id, request_id, at, method, route, status, code, message, caller, template, about[1] as recipient, trace_id,
      idempotency_key, item, left_out
    from belfry.refused_calls where ${condition} order by id ${order} limit ${limit}`);
  return rows.map((row) => answerOf(refusedCallSchema, row));
}

/** Either the call or the search may lack the country code, and that is often why the call was refused. */
function aboutNumber(ending: string): Sql {
  return sql`exists (
    select from unnest(about) named, ltrim(translate(replace(named, '(0)', ''), '+()./- ', ''), '0') digits
    where length(digits) >= 7 and (reverse(digits) ^@ reverse(${ending}) or reverse(${ending}) ^@ reverse(digits)))`;
}

/** A condition on `belfry.refused_calls`. */
export function refusalsMatching({ names, phoneEnding, people }: Matches): Sql {
  const lowerCase = names.map((name) => name.toLowerCase());
  return sql`(about && (${names}::text[] || array(${namesOfPeople([...people.keys()])}))
    or ${phoneEnding ? aboutNumber(phoneEnding) : sql`false`}
    or request_id::text = any(${lowerCase}) or trace_id = any(${lowerCase}) or idempotency_key = any(${names}))`;
}

const maxPeople = 20;

export const listRefusedCalls = operation({
  permission: "read",
  input: z.strictObject({
    q: pastedTextSchema
      .optional()
      .describe("A request id, trace id, idempotency key or recipient, or part of the message."),
    kind: z.enum(["send", "other", "anonymous"]).optional(),
    sort: sortField(["at"], "-at"),
    ...pageFields(z.int()),
  }),
  output: pageOf(refusedCallSchema),
  async run(ctx, { q, kind, sort, cursor, limit }) {
    const direction = directionOf(sort);
    const condition = allOf(
      q && sql`(${refusalsMatching(await match(ctx, q, maxPeople))} or message ilike ${containing(q)})`,
      kind && sql`kind = ${kind}`,
      cursor && sql`id ${direction.after} ${cursor}`,
    );
    const calls = await readRefusedCalls(ctx.db, condition, limit + 1, direction);
    return toPage(
      calls,
      limit,
      (call) => call,
      (call) => call.id,
    );
  },
});

import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { empty, sql } from "#server/platform/db/sql.ts";
import { listedPeople, personSchema } from "../plan/people.ts";
import { byId } from "../plan/plan.ts";
import { rehearsalOutcomes } from "../plan/vocabulary.ts";
import { readRehearsal } from "./rehearsal.ts";

/** The people behind one of a rehearsal's counts. `detail` narrows it to a locale, a reason or an error. */
export const listRehearsed = operation({
  permission: "read",
  input: byId.extend({
    outcome: z.enum(rehearsalOutcomes),
    channel: channelSchema.optional(),
    detail: z.string().max(2000).optional(),
    ...pageFields(z.tuple([z.int32(), z.int()])),
  }),
  output: pageOf(personSchema),
  async run(ctx, { id, outcome, channel, detail, limit, cursor }) {
    const rehearsal = await readRehearsal(ctx.db, id);
    const [afterChunk, afterId] = cursor ?? [0, 0];
    const matching = sql`rehearsal_id = ${rehearsal.id} and outcome = ${outcome}
      ${channel ? sql`and channel = ${channel}` : empty} ${detail === undefined ? empty : sql`and detail = ${detail}`}`;
    // Chunk by chunk, so that a page of a million unpacks only the arrays that it needs.
    const rows = await ctx.db.query<{ chunk: number; id: number }>(sql`
      select chunks.chunk, person.id
      from (
        select distinct chunk from belfry.rehearsal_outcomes where ${matching} and chunk >= ${afterChunk} order by 1
      ) chunks
      cross join lateral (
        select distinct unnest(recipient_ids) as id from belfry.rehearsal_outcomes
        where ${matching} and chunk = chunks.chunk
      ) person
      where (chunks.chunk, person.id) > (${afterChunk}, ${afterId}) order by 1, 2 limit ${limit + 1}`);
    const page = toPage(
      rows,
      limit,
      (row) => row.id,
      (row) => [row.chunk, row.id],
    );
    const people = await listedPeople(ctx.db, page.data);
    return { ...page, data: page.data.flatMap((recipientId) => people.get(recipientId) ?? []) };
  },
});

import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { publicRecipientId, recipientIdSchema, requireRecipientId } from "../people/identity.ts";
import { countEveryone } from "../people/locale-counts.ts";
import { audienceCondition, readFilter } from "./audience.ts";
import { compileFilter, copySets, readSurroundings, type Surroundings, testPerson } from "./compile.ts";
import { conditionsOf, type Filter, filterSchema } from "./filter.ts";
import { recipientSchema } from "../people/fields.ts";

const sampleSize = 10;

const memberSchema = recipientSchema.pick({
  id: true,
  name: true,
  email: true,
  phone: true,
  attributes: true,
});
type Member = z.output<typeof memberSchema>;
type Row = Omit<Member, "id"> & { id: number; externalId: string | null };

const countSchema = z.object({ count: z.number(), notes: z.array(z.string()) });

type Counted = z.output<typeof countSchema> & { exact: boolean; matches: Sql };

function present({ externalId, ...row }: Row): Member {
  return { ...row, id: publicRecipientId({ id: row.id, externalId }) };
}

function readMembers(db: Queryable, condition: Sql, limit: number): Promise<Row[]> {
  return db.query<Row>(sql`
    select id, external_id, name, email, phone, attributes from belfry.recipients r
    where ${condition} order by r.id desc limit ${limit}`);
}

function isMember(filter: Filter, surroundings: Surroundings): Sql {
  return sql`not r.guest and (${compileFilter(filter, surroundings)})`;
}

/** Counts a filter's matches, and gives a condition that finds them again without looking at everyone. */
async function count(tx: Queryable, filter: Filter, surroundings: Surroundings): Promise<Counted> {
  // The addresses that left marketing have to fit in a hash table.
  await tx.query(
    sql`select set_config('work_mem', '128MB', true), set_config('hash_mem_multiplier', '16', true)`,
  );
  const condition = isMember(filter, await copySets(tx, filter, surroundings));
  const { total, newest } = await tx.one<{ total: number; newest: number | null }>(
    sql`select count(*) as total, max(r.id) as newest from belfry.recipients r where ${condition}`,
  );
  const { notes } = surroundings.styles;
  return { count: total, exact: true, notes, matches: sql`r.id <= ${newest ?? 0} and ${condition}` };
}

const estimateFrom = 50_000;
/** With fewer matches than this in the sample, an estimate would be too rough. */
const fewestSampled = 1000;

/** As `count`, but a large share of a large audience is judged from a sample. */
async function estimate(
  tx: Queryable,
  filter: Filter,
  surroundings: Surroundings,
  everyone: number,
): Promise<Counted> {
  if (everyone <= 2 * estimateFrom) return count(tx, filter, surroundings);
  const condition = isMember(filter, surroundings);
  const { read, matching, newest } = await tx.one<{ read: number; matching: number; newest: number }>(sql`
    select count(*) as read, count(matched) as matching, max(matched) as newest from (
      select case when ${condition} then r.id end as matched
      from belfry.recipients r tablesample system (${(100 * estimateFrom) / everyone}) repeatable (0)
      where not r.guest offset 0
    ) sampled`);
  if (matching < fewestSampled) return count(tx, filter, surroundings);
  return {
    count: Math.min(everyone, Number(((everyone * matching) / read).toPrecision(2))),
    exact: false,
    notes: surroundings.styles.notes,
    matches: sql`r.id <= ${newest} and ${condition}`,
  };
}

/** Who matches a filter that need not be saved: how many, and the newest few. */
export const previewSegment = operation({
  permission: "read",
  input: z.strictObject({
    filter: filterSchema,
    exact: z.boolean().default(true).describe("False allows an estimate."),
  }),
  output: countSchema.extend({
    exact: z.boolean(),
    everyone: z.number().describe("All recipients, matching or not."),
    sample: z.array(memberSchema),
  }),
  run: (ctx, { filter, exact }) =>
    ctx.db.transaction(async (tx) => {
      const surroundings = await readSurroundings(ctx, tx, filter);
      const everyone = await countEveryone(tx);
      const { matches, ...counted } = exact
        ? await count(tx, filter, surroundings)
        : await estimate(tx, filter, surroundings, everyone);
      const sample = await readMembers(tx, matches, Math.min(counted.count, sampleSize));
      return { ...counted, everyone, sample: sample.map(present) };
    }),
});

export const countSegment = operation({
  permission: "read",
  input: z.strictObject({ key: keySchema }),
  output: countSchema,
  run: (ctx, { key }) =>
    ctx.db.transaction(async (tx) => {
      const filter = await readFilter(tx, key);
      const counted = await count(tx, filter, await readSurroundings(ctx, tx, filter));
      return { count: counted.count, notes: counted.notes };
    }),
});

/** For a list of segments, where reading a million people for each row would be too slow. */
export const estimateSegment = operation({
  permission: "read",
  input: z.strictObject({ key: keySchema }),
  output: z.object({ count: z.number(), exact: z.boolean() }),
  run: (ctx, { key }) =>
    ctx.db.transaction(async (tx) => {
      const filter = await readFilter(tx, key);
      const surroundings = await readSurroundings(ctx, tx, filter);
      const counted = await estimate(tx, filter, surroundings, await countEveryone(tx));
      return { count: counted.count, exact: counted.exact };
    }),
});

export const listSegmentMembers = operation({
  permission: "read",
  input: z.strictObject({ key: keySchema, ...pageFields(z.int()) }),
  output: pageOf(memberSchema),
  async run(ctx, { key, limit, cursor }) {
    const condition = await audienceCondition(ctx, ctx.db, { segment: key });
    const older = sql`r.id < ${cursor ?? Number.MAX_SAFE_INTEGER}`;
    const rows = await readMembers(ctx.db, sql`${older} and ${condition}`, limit + 1);
    return toPage(rows, limit, present, (row) => row.id);
  },
});

/** Whether one person is in a segment, and which of its conditions they meet, in the order written. */
export const checkSegmentMember = operation({
  permission: "read",
  input: z.strictObject({ key: keySchema, id: recipientIdSchema }),
  output: z.object({
    member: z.boolean(),
    guest: z.boolean(),
    conditions: z.array(z.object({ condition: filterSchema, met: z.boolean() })),
  }),
  async run(ctx, { key, id }) {
    const filter = await readFilter(ctx.db, key);
    const { guest, meets } = await testPerson(ctx, await requireRecipientId(ctx.db, id), filter);
    const conditions = conditionsOf(filter).map((condition) => ({ condition, met: meets(condition) }));
    return { member: meets(filter) && !guest, guest, conditions };
  },
});

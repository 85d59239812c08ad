// Most installations send a code now and then, so each would meet code that is not compiled and statements that are
// not prepared. A made-up code therefore takes the same road first, in a transaction that is always rolled back.
import { randomUUID } from "node:crypto";
import { parseNotificationId } from "#server/channels/messages/ids.ts";
import type { CompiledVersion } from "#server/content/definition/version.ts";
import { loadVersion } from "#server/content/rendering/compiled.ts";
import { type Database, sql } from "#server/platform/db/sql.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Chore } from "#server/platform/runtime/queue.ts";
import { acceptAll } from "#server/sending/notifications/accept.ts";
import { notificationInput } from "#server/sending/notifications/input.ts";

const lookEveryMs = 30_000;
/** Connections are replaced, and Postgres forgets its plans when a table has changed. */
const againAfterMs = 600_000;
const mostTemplates = 20;
/** A pool keeps this many open beside the one that listens, and each has its own statements and plans. */
const connections = 2;
/** Postgres plans a prepared statement afresh the first five times. */
const fewestRounds = 6;

export interface Sample {
  version: CompiledVersion;
  data: Record<string, unknown>;
}

interface Road {
  /** What follows the acceptance. All that it writes through this context is undone. */
  afterAccept?: (undone: Ctx, notificationId: number) => Promise<void>;
  /** Runs at every look. */
  keepOpen?: (ctx: Ctx, samples: Sample[]) => Promise<void>;
}

class Undo extends Error {}

/** Nobody else sees what `work` writes. It adds no job, and so takes none of the queue's locks. */
async function undone(ctx: Ctx, work: (undone: Ctx) => Promise<void>): Promise<void> {
  const rolledBack = ctx.db.transaction(async (tx) => {
    const db: Database = {
      ...tx,
      writeAtCommit: (statement) => tx.query(statement).then(() => {}),
      lockAtCommit: () => Promise.resolve(),
      transaction: (inner) => inner(db),
    };
    await work({
      ...ctx,
      db,
      log: ctx.log.child({}, { level: "silent" }),
      enclosing: { outer: ctx, afterCommit: [] },
    });
    throw new Undo();
  });
  await rolledBack.catch((error: unknown) => {
    if (!(error instanceof Undo)) throw error;
  });
}

/** The critical lane's templates, or else any one, since a send can also name its lane. */
async function readSamples(ctx: Ctx): Promise<Sample[]> {
  const rows = await ctx.db.query<{ id: number; data: Sample["data"] | null; isCritical: boolean }>(sql`
    select v.id, v.definition -> 'sampleData' as data, v.built ->> 'lane' = 'critical' as is_critical
    from belfry.templates t join belfry.template_versions v on v.id = t.published_version_id
    where t.archived_at is null order by is_critical desc, v.id desc limit ${mostTemplates}`);
  const samples: Sample[] = [];
  for (const { id, data } of rows.filter(({ isCritical }, index) => isCritical || index === 0))
    samples.push({ version: await loadVersion(ctx, ctx.db, id), data: data ?? {} });
  return samples;
}

function fill(data: Record<string, unknown>, [key = "", ...rest]: string[]): void {
  data[key] = rest.length === 0 ? "0" : Object.assign({}, data[key]);
  if (rest.length > 0) fill(data[key] as Record<string, unknown>, rest);
}

async function acceptSample(ctx: Ctx, { version, data: given }: Sample): Promise<number | undefined> {
  const data = { ...given };
  for (const path of version.missingData(data, version.channels)) fill(data, path.split(".").slice(1));
  const id = randomUUID();
  // The domain and the number are reserved for examples.
  const phone = version.channels.includes("sms") ? "+12025550123" : undefined;
  const to = { id, name: "Ada", email: `${id}@belfry.example`, phone };
  const input = notificationInput.parse({ template: version.templateKey, to, data, lane: "critical" });
  const [receipt] = await acceptAll(ctx, ctx.db, [{ input, source: "api", untraced: true }]);
  return receipt && "id" in receipt ? parseNotificationId(receipt.id) : undefined;
}

/** Warms the road at the start, when a template of the critical lane has changed, and now and then. */
export function warmUp({ afterAccept, keepOpen }: Road = {}): Chore {
  let last = { versions: "", at: 0 };

  async function warm(ctx: Ctx, stopping?: AbortSignal): Promise<void> {
    const samples = await readSamples(ctx);
    await keepOpen?.(ctx, samples);
    const versions = samples.map(({ version }) => version.id).join();
    if (versions === last.versions && performance.now() < last.at + againAfterMs) return;
    const rounds = Math.max(samples.length, versions === last.versions ? 0 : fewestRounds);
    last = { versions, at: performance.now() };
    for (let round = 0; round < rounds && !stopping?.aborted; round++) {
      const sample = samples[round % samples.length];
      if (!sample) return;
      const travel = async (inner: Ctx): Promise<void> => {
        const id = await acceptSample(inner, sample);
        if (id !== undefined) await afterAccept?.(inner, id);
      };
      await Promise.all(Array.from({ length: connections }, () => undone(ctx, travel)));
    }
  }

  return {
    everyMs: lookEveryMs,
    // All that a failure costs is a slower first code.
    run: (ctx, stopping) =>
      warm(ctx, stopping).catch((err: unknown) => ctx.log.debug({ err }, "Could not warm up")),
  };
}

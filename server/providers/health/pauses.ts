import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { operation, requireLane } from "#server/workspace/access/operation.ts";
import { notFound } from "#server/platform/base/errors.ts";
import type { Actor } from "#server/workspace/access/permissions.ts";
import { keySchema, noInput, noOutput } from "#server/platform/text/schemas.ts";
import { laneSchema } from "#server/channels/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { type Lane, lanes } from "#server/channels/registry.ts";
import { activeProviders } from "../accounts/store.ts";

const pauseInput = z
  .strictObject({ lane: laneSchema.optional(), provider: keySchema.optional() })
  .refine(
    (input) => !(input.lane && input.provider),
    "Name a lane or a provider, or neither for all sending.",
  );

type Target = z.output<typeof pauseInput>;

function targetOf({ lane, provider }: Target): string {
  if (lane) return `lane:${lane}`;
  return provider ? `provider:${provider}` : "all";
}

/** A pause of a provider, or of everything, reaches every lane. */
function requireLanesOf(actor: Actor, { lane }: Target): void {
  for (const each of lane ? [lane] : lanes) requireLane(actor, each);
}

export interface Pause {
  pausedBy: string;
  pausedAt: Date;
}

/** The pause of exactly this lane, this provider, or (given neither) everything. */
export type Pauses = (what: Target) => Pause | undefined;

export async function readPauses(db: Queryable): Promise<Pauses> {
  const rows = await db.query<Pause & { target: string }>(sql`select * from belfry.pauses`);
  return (what) => rows.find((row) => row.target === targetOf(what));
}

export function isLanePaused(pauses: Pauses, lane: Lane): boolean {
  return (pauses({}) ?? pauses({ lane })) !== undefined;
}

/** Lifts a pause, if there is one, and notes which lane or channel was held by it until now. */
export async function endPause(ctx: Ctx, db: Queryable, what: Target): Promise<void> {
  await db.query(sql`
    with ended as (delete from belfry.pauses where target = ${targetOf(what)} returning target)
    insert into belfry.resumptions (target, lane, channel, resumed_at)
    select target, ${what.lane ?? null}::belfry.lane,
      (select channel from belfry.providers where key = ${what.provider ?? null} order by id desc limit 1), ${ctx.clock.now()}
    from ended
    on conflict (target) do update set channel = excluded.channel, resumed_at = excluded.resumed_at`);
}

export const listPauses = operation({
  permission: "read",
  input: noInput,
  output: z.object({ all: z.boolean(), lanes: z.array(laneSchema), providers: z.array(z.string()) }),
  async run(ctx) {
    const [pauses, providers] = await Promise.all([readPauses(ctx.db), activeProviders(ctx.db)]);
    return {
      all: pauses({}) !== undefined,
      lanes: lanes.filter((lane) => pauses({ lane })),
      providers: providers.map(({ key }) => key).filter((provider) => pauses({ provider })),
    };
  },
});

/** Sends are still accepted, and wait. They go on expiring, so no stale code goes out afterwards. */
export const pauseSending = operation({
  permission: "operations:write",
  input: pauseInput,
  output: noOutput,
  audit: { action: "sending.paused", subject: targetOf },
  async run(ctx, input) {
    requireLanesOf(ctx.actor, input);
    if (input.provider && !(await activeProviders(ctx.db)).some(({ key }) => key === input.provider)) {
      throw notFound("provider", input.provider);
    }
    await ctx.db.query(sql`
      insert into belfry.pauses values (${targetOf(input)}, ${ctx.actor.name}, ${ctx.clock.now()})
      on conflict do nothing`);
  },
});

export const resumeSending = operation({
  permission: "operations:write",
  input: pauseInput,
  output: noOutput,
  audit: { action: "sending.resumed", subject: targetOf },
  async run(ctx, input) {
    requireLanesOf(ctx.actor, input);
    await endPause(ctx, ctx.db, input);
  },
});

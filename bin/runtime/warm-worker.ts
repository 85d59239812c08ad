import { byChannel } from "#server/channels/registry.ts";
import type { Stream } from "#server/ledger/backlog/backlog.ts";
import { reserveDue } from "#server/ledger/backlog/reservations.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Chore } from "#server/platform/runtime/queue.ts";
import { takes } from "#server/providers/accounts/traffic.ts";
import { conditionsFor } from "#server/providers/routing/conditions.ts";
import { readSetup } from "#server/providers/routing/setup.ts";
import { shareInFlight } from "#worker/batches/in-flight.ts";
import { createClaimant, Outlet } from "#worker/batches/outlet.ts";
import { loadClaim } from "#worker/pipeline/claim.ts";
import { commitClaim } from "#worker/pipeline/commit.ts";
import { planClaim } from "#worker/pipeline/prepare.ts";
import { createRecorder } from "#worker/pipeline/record.ts";
import type { Worker } from "#worker/start.ts";
import { type Sample, warmUp } from "./warm-up.ts";

const stream: Stream = { lane: "critical", step: "fan-out" };
const recordWithinMs = 2000;

/** The sender's steps but for two: it calls no provider, and spends nothing from a limit or a budget. */
async function sendSample(ctx: Ctx, id: number, workerId: string | undefined): Promise<void> {
  if (workerId === undefined) return;
  // No other row is due so early, so no real send is reserved.
  await ctx.db.query(sql`
    update belfry.backlog set due_at = 'epoch'
    where lane = 'critical' and step = 'fan-out' and owner is null and notification_ids = array[${id}::bigint]`);
  const rows = await reserveDue(ctx.db, stream, 0, 1);
  const inFlightFor = shareInFlight(1, Date.now);
  const claimant = await createClaimant(
    ctx,
    stream.lane,
    byChannel(() => new Outlet(ctx, inFlightFor(stream.lane))),
  );
  const claim = await loadClaim(ctx, { stream, rows, undecided: false }, claimant);
  for (const batch of await commitClaim(ctx, claim, planClaim(ctx, claim), { workerId, carriesOn: false })) {
    const recorder = createRecorder(ctx, batch, AbortSignal.timeout(recordWithinMs), () => {});
    const at = ctx.clock.now().getTime();
    for (const request of batch.requests) {
      const outcomes = request.members.map(() => ({ kind: "accepted" as const, providerMessageId: "0" }));
      recorder.add({ request, outcomes, startedAt: at, endedAt: at });
    }
    await recorder.finish();
  }
}

/** Loads the adapter of each provider that a code would go to, and has it keep a connection open if it can. */
async function keepOpen(ctx: Ctx, samples: Sample[], { senders: [sender] }: Worker): Promise<void> {
  const used = samples.flatMap(({ version }) => (version.lane === "critical" ? version.channels : []));
  const setup = await readSetup(ctx);
  for (const step of new Set(used)) {
    const { usable } = await conditionsFor(ctx, setup, { lane: "critical", step });
    for (const provider of usable.filter((one) => takes(one, "critical", {}) && !one.health.breaker.open)) {
      // A server that is slow to answer must hold up neither the warming nor a stop.
      sender?.outlets[step].connections
        .using(provider, setup.allowTo, async (line) => (await line).connection.keepOpen?.())
        .catch((err: unknown) => ctx.log.debug({ err }, "Could not prepare a provider"));
    }
  }
}

/** For a worker whose first lane is the critical one. */
export function warmWorker(worker: Worker): Chore {
  return warmUp({
    keepOpen: (ctx, samples) => keepOpen(ctx, samples, worker),
    afterAccept: (ctx, id) => sendSample(ctx, id, worker.leaseId()),
  });
}

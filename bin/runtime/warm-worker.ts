import { byChannel } from "#server/channels/registry.ts";
import type { Stream } from "#server/ledger/backlog/backlog.ts";
import { reserveDue } from "#server/ledger/backlog/reservations.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Chore } from "#server/platform/runtime/queue.ts";
import { createClaimant } from "#worker/batches/claimant.ts";
import { shareInFlight } from "#worker/batches/in-flight.ts";
import { createOutlet } from "#worker/batches/outlet.ts";
import { loadClaim } from "#worker/pipeline/claim.ts";
import { commitClaim } from "#worker/pipeline/commit.ts";
import { planClaim } from "#worker/pipeline/prepare.ts";
import { createRecorder } from "#worker/pipeline/record.ts";
import type { Worker } from "#worker/start.ts";
import { warmUp } from "./warm-up.ts";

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
    byChannel(() => createOutlet(ctx, inFlightFor(stream.lane))),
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

/** For a worker that serves the critical lane. */
export function warmWorker(worker: Worker): Chore {
  return warmUp({ afterAccept: (ctx, id) => sendSample(ctx, id, worker.leaseId()) });
}

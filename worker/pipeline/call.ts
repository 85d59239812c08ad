import { setImmediate } from "node:timers/promises";
import { maxFailuresInARow } from "#server/providers/health/breaker.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Outcome, SendResult } from "#server/channels/adapter/adapter.ts";
import { forAll, misconfigured, toMessageId, withSafeDetail } from "#server/channels/adapter/outcomes.ts";
import type { Answer, Batch, Request } from "../batches/batch.ts";
import type { Connections, Line } from "../batches/connections.ts";
import { reportCall } from "../answers/spans.ts";

/** Consent and pauses were read at the claim. A call that could not start by now is decided again. */
const staleAfterMs = 1500;

/** Whatever a provider has put in its answer, Postgres must be able to keep it. */
function storable(outcome: Outcome): Outcome {
  if (outcome.kind === "accepted") outcome.providerMessageId = toMessageId(outcome.providerMessageId);
  return withSafeDetail(outcome, []);
}

/**
 * Makes a batch's calls, with no transaction open, and reports each answer as it comes. `mayCall` is asked just
 * before each one.
 */
export async function callProviders(
  ctx: Ctx,
  batch: Batch,
  connections: Connections,
  mayCall: () => boolean,
  report: (answer: Answer) => void,
): Promise<void> {
  const now = (): number => ctx.clock.now().getTime();

  async function callAll(provider: Request["provider"], requests: Request[], line: Line): Promise<void> {
    const staleAt = now() + staleAfterMs;
    let failuresInARow = 0;
    let toldToStop = false;

    async function call(request: Request): Promise<void> {
      const { members, key, repeat } = request;
      const startedAt = now();
      const expired = !repeat && members.some(({ delivery }) => delivery.expiresAt <= startedAt);
      if (toldToStop || failuresInARow >= maxFailuresInARow || startedAt > staleAt || expired || !mayCall()) {
        return report({ request, startedAt, endedAt: startedAt });
      }
      let result: SendResult;
      try {
        const messages = members.map((member) => member.message);
        result = await line.connection.send(messages, key);
      } catch (err) {
        ctx.log.error({ err, provider: provider.key }, "An adapter failed");
        const detail = "Belfry failed during the call. Its log has the details.";
        result = { outcomes: forAll(members.length, { kind: "in_doubt", detail }) };
      }
      const { outcomes, announcedRate } = result;
      const first = outcomes[0];
      failuresInARow = first?.kind === "transient" || first?.kind === "in_doubt" ? failuresInARow + 1 : 0;
      toldToStop ||= first !== undefined && "scope" in first && first.scope === "provider";
      const endedAt = now();
      if (first?.kind === "accepted") line.noteAnswer(endedAt - startedAt);
      const answer = { request, outcomes: outcomes.map(storable), announcedRate, startedAt, endedAt };
      reportCall(answer);
      report(answer);
    }

    let left = requests.length;
    let onCalled: (error: Error | null) => void = () => {};
    const allCalled = new Promise<void>((resolve, reject) => {
      let failure: Error | null = null;
      onCalled = (error) => {
        failure ??= error;
        if (--left > 0) return;
        if (failure) reject(failure);
        else resolve();
      };
    });
    for (const request of requests) {
      line.calls.push(() => call(request), onCalled);
      // A large request takes milliseconds to build. Let it leave, and other work go on, before the next.
      if (request.members.length > 1) await Promise.race([allCalled, setImmediate()]);
    }
    await allCalled;
  }

  function callOne(provider: Request["provider"], requests: Request[]): Promise<void> {
    return connections.using(provider, batch.allowTo, async (opening) => {
      const line = await opening.catch((err: unknown) =>
        ctx.log.error({ err, provider: provider.key }, "Could not connect"),
      );
      if (line) return callAll(provider, requests, line);
      const detail = "Belfry could not set this provider up. Its log has the details.";
      for (const request of requests) {
        const outcomes = forAll(request.members.length, misconfigured("provider", detail));
        report({ request, outcomes, startedAt: now(), endedAt: now() });
      }
    });
  }

  const byProvider = groupBy(batch.requests, (request) => request.provider);
  await Promise.all([...byProvider].map(([provider, requests]) => callOne(provider, requests)));
}

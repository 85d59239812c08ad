import { newTraceId } from "#server/platform/base/trace.ts";
import { type WatchedProvider, watchProviders } from "../health/health.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import type { AllowList } from "../staging/allow-list.ts";
import { readAllowList } from "../staging/store.ts";
import type { Message } from "#server/channels/adapter/adapter.ts";
import { connectProvider } from "../accounts/store.ts";

/** All that mailing the team needs from the database. */
export interface Mailers {
  providers: WatchedProvider[];
  allowTo: AllowList | undefined;
}

export async function readMailers(ctx: Ctx): Promise<Mailers> {
  const providers = (await watchProviders(ctx.db)).filter((provider) => provider.channel === "email");
  return { providers, allowTo: await readAllowList(ctx) };
}

/**
 * Mails the team itself, past the queue and the ledger, and resolves to why it failed if it did. The healthy
 * providers are tried first. It needs no database.
 */
export async function mailThrough(
  ctx: Ctx,
  mailers: Mailers,
  to: string,
  content: Message["content"],
): Promise<string | undefined> {
  const providers = mailers.providers.toSorted(
    (a, b) => Number(Boolean(a.health.breaker.open)) - Number(Boolean(b.health.breaker.open)),
  );
  const traceId = newTraceId();
  const message: Message = {
    deliveryId: `team_${traceId}`,
    recipientId: 0,
    traceId,
    to,
    content,
    urgent: true,
    expiresAt: new Date(ctx.clock.now().getTime() + dayMs),
  };
  let failure = "No provider is set up for email.";
  for (const provider of providers) {
    const connection = await connectProvider(ctx, provider, mailers.allowTo).catch(() => undefined);
    if (!connection) {
      failure = `Belfry could not set the provider "${provider.key}" up.`;
      continue;
    }
    const [outcome] = (await connection.send([message]).finally(() => connection.close())).outcomes;
    if (outcome?.kind === "accepted") return undefined;
    failure = outcome?.detail ?? failure;
  }
  return failure;
}

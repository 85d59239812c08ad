import { collectDefaultMetrics, Gauge, Registry } from "prom-client";
import { hourMs } from "#server/platform/time/durations.ts";
import { type ActorCtx, requirePermission } from "#server/workspace/access/operation.ts";
import { sql } from "#server/platform/db/sql.ts";
import { deliveryStates } from "#server/ledger/deliveries/states.ts";
import { channels, lanes } from "#server/channels/registry.ts";
import { getStatus } from "./status.ts";
import { alertKinds } from "./vocabulary.ts";

type Labels = Record<string, string>;
type Sample = [labels: Labels, value: number | null];

/** Of this process alone. All the others are read from the database, and so describe the whole installation. */
const processMetrics = new Registry();
collectDefaultMetrics({ register: processMetrics, eventLoopMonitoringPrecision: 100 });

const seconds = (ms: number | null | undefined): number | null => (ms == null ? null : ms / 1000);

interface Counts {
  deliveries: { lane: string; channel: string; state: string; count: number }[] | null;
  alerts: string[];
  jobs: number;
}

/** In Prometheus's text format. A scraper's key needs only `metrics:read`, which shows it no person. */
export async function renderMetrics(ctx: ActorCtx): Promise<Response> {
  if (!ctx.actor.permissions.includes("read")) requirePermission(ctx.actor, "metrics:read");
  const status = await getStatus({ ...ctx, actor: { ...ctx.actor, permissions: ["read"] } }, {});
  const now = ctx.clock.now();
  const counts = await ctx.db.one<Counts>(sql`
    select (
      select json_agg(c) from (
        select lane, channel, state, sum(count) as count from belfry.delivery_counts
        where bucket > ${new Date(now.getTime() - hourMs)} group by 1, 2, 3) c
    ) as deliveries,
    array(select kind from belfry.alerts where resolved_at is null and opened_at <= ${now}) as alerts,
    (select count(*) from belfry_queue.jobs) as jobs`);
  const registry = new Registry();
  const gauge = (name: string, help: string, samples: Sample[]): void => {
    const labelNames = Object.keys(samples[0]?.[0] ?? {});
    if (samples.length === 0) return;
    const metric = new Gauge({ name: `belfry_${name}`, help, labelNames, registers: [registry] });
    for (const [labels, value] of samples) if (value !== null) metric.set(labels, value);
  };
  const streams = status.streams.map((stream) => ({
    labels: { lane: stream.lane, channel: stream.channel ?? "fan-out" },
    ...stream,
  }));

  gauge(
    "backlog_messages",
    "Unfinished messages: due and waiting, due later, or being sent.",
    streams.flatMap((stream) =>
      (["waiting", "later", "sending"] as const).map((stage): Sample => [
        { stage, ...stream.labels },
        stream[stage],
      ]),
    ),
  );
  gauge(
    "backlog_oldest_wait_seconds",
    "How long the oldest waiting message has been due.",
    streams.map(({ labels, oldestWaitMs }) => [labels, seconds(oldestWaitMs) ?? 0]),
  );
  for (const percentile of ["p50", "p99"] as const) {
    gauge(
      `send_latency_${percentile}_seconds`,
      "From due to the provider's call, for the last hour's deliveries.",
      streams.map(({ labels, latencyMs }) => [labels, seconds(latencyMs[percentile])]),
    );
  }
  gauge(
    "recent_deliveries",
    "The last hour's deliveries, to the quarter hour, by their present state.",
    lanes.flatMap((lane) =>
      channels.flatMap((channel) =>
        deliveryStates.map((state): Sample => [
          { lane, channel, state },
          counts.deliveries?.find((c) => c.lane === lane && c.channel === channel && c.state === state)
            ?.count ?? 0,
        ]),
      ),
    ),
  );
  gauge(
    "lane_target_seconds",
    "The lane's latency target.",
    status.lanes.map(({ lane, targetMs }) => [{ lane }, seconds(targetMs)]),
  );
  gauge(
    "lane_paused",
    "1 while the lane, or all sending, is paused.",
    status.lanes.map(({ lane, paused }) => [{ lane }, Number(Boolean(paused ?? status.paused))]),
  );
  gauge(
    "workers",
    "Live workers that serve the lane.",
    lanes.map((lane) => [{ lane }, status.workers.filter((worker) => worker.lanes.includes(lane)).length]),
  );
  gauge(
    "provider_breaker_open",
    "1 while the provider's breaker is open.",
    status.providers.map(({ key, breaker }) => [{ provider: key }, Number(breaker === "open")]),
  );
  gauge(
    "provider_recent_calls",
    "Calls in the last 30 seconds.",
    status.providers.flatMap(({ key, recent }) =>
      (["accepted", "failed"] as const).map((outcome): Sample => [
        { provider: key, outcome },
        recent[outcome],
      ]),
    ),
  );
  gauge(
    "alerts_open",
    "Belfry's own open alerts.",
    alertKinds.map((kind) => [{ kind }, counts.alerts.filter((open) => open === kind).length]),
  );
  gauge("jobs", "Rows in the job table, which stays small whatever the backlog.", [[{}, counts.jobs]]);

  const text = await Registry.merge([registry, processMetrics]).metrics();
  return new Response(text, { headers: { "content-type": registry.contentType } });
}

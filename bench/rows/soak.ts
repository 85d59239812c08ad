import { setTimeout as sleep } from "node:timers/promises";
import type { Belfry } from "#e2e/belfry.ts";
import { runCampaigns } from "../campaign.ts";
import { percentile } from "../measure.ts";
import { addMix, mixedTypes } from "../mix.ts";
import type { Figure, Row } from "../row.ts";
import { sendSteadily, type Steady } from "../steady.ts";
import { targets } from "../targets.ts";
import { startSending } from "../workspace.ts";

/** The average of a day with 250 million messages. */
const perSecond = 2900;
const codesPerSecond = 10;

interface Footprint {
  jobs: number;
  jobTableKb: number;
  databaseBytes: number;
  walBytes: number;
}

async function footprintOf(belfry: Belfry): Promise<Footprint> {
  const [row] = await belfry.sql<Footprint>(`
    select (select count(*) from belfry_queue.jobs)::int as jobs,
      (select sum(pg_total_relation_size(oid)) from pg_class
        where relnamespace = 'belfry_queue'::regnamespace and relkind = 'r')::float8 / 1024 as "jobTableKb",
      pg_database_size(current_database())::float8 as "databaseBytes", (pg_current_wal_lsn() - '0/0')::float8 as "walBytes"`);
  return row as Footprint;
}

/** The daily-average mix for half an hour, as rounds of three dripped campaigns, with codes alongside. */
export const run: Row = async function* (bench) {
  const [rounds, seconds] = bench.quick ? [2, 10] : [10, 180];
  const size = perSecond * seconds;
  const sending = await startSending(bench, ...mixedTypes);
  const { belfry } = sending;
  // The same people hear from us in every round, where a real day would reach different ones. The cap is still kept.
  await belfry.api("PATCH", "/settings", {
    caps: [{ lane: "promotional", max: 5, windowSeconds: 3 * seconds, onExceed: "drop" }],
  });
  const audiences = (await addMix(sending, "soak", size)).map((one) => ({
    ...one,
    ratePerSecond: one.size / seconds,
  }));
  const codes: Steady = {
    lane: "critical",
    group: "code",
    count: codesPerSecond * seconds,
    perSecond: codesPerSecond,
  };

  const first = await footprintOf(belfry);
  for (let round = 1; round <= rounds; round++) {
    const midway = sleep(seconds * 500).then(() => footprintOf(belfry));
    const [mix, waits, { jobs, jobTableKb }] = await Promise.all([
      runCampaigns(sending, audiences),
      sendSteadily(sending, codes),
      midway,
    ]);
    yield* [
      { label: `soak, round ${round} of ${seconds} s`, ...mix },
      { label: "  critical lane, p50", value: percentile(waits, 0.5), unit: "ms" },
      {
        label: "  critical lane, p99",
        value: percentile(waits, 0.99),
        unit: "ms",
        targets: targets.criticalMs,
      },
      { label: `  job table in KB, holding ${jobs} jobs`, value: jobTableKb, unit: "" },
    ] satisfies Figure[];
  }
  const last = await footprintOf(belfry);
  const perMessage = (name: keyof Footprint): number => (last[name] - first[name]) / (rounds * size);
  yield { label: "bytes stored for each message", value: perMessage("databaseBytes"), unit: "" };
  yield { label: "bytes of write-ahead log for each message", value: perMessage("walBytes"), unit: "" };
};

import { setTimeout as sleep } from "node:timers/promises";
import type { Belfry } from "#e2e/belfry.ts";
import { runCampaign } from "../campaign.ts";
import { preciseNow } from "../measure.ts";
import type { Figure, Row } from "../row.ts";
import { sendSteadily } from "../steady.ts";
import { targets } from "../targets.ts";
import { watchUsage } from "../usage.ts";
import { addGroup, openConsole, restart, startSending } from "../workspace.ts";

interface Activity {
  at: number;
  transactions: number;
  connections: number;
}

/** Connecting is one transaction, and asking is another. */
const ownTransactions = 2;

async function activityOf(belfry: Belfry): Promise<Activity> {
  const [row] = await belfry.sql<Omit<Activity, "at">>(`
    select (xact_commit + xact_rollback)::float8 as transactions,
      (select count(*)::int from pg_stat_activity where backend_type = 'client backend' and pid <> pg_backend_pid())
        as connections
    from pg_stat_database where datname = current_database()`);
  return { at: preciseNow(), ...(row as Omit<Activity, "at">) };
}

/** Its CPU is for each second. */
async function watchIdle(belfry: Belfry, when: string, seconds: number): Promise<Figure[]> {
  const before = await activityOf(belfry);
  const usageFor = watchUsage(belfry);
  await sleep(seconds * 1000);
  const usage = usageFor(seconds);
  const after = await activityOf(belfry);
  const transactions = after.transactions - before.transactions - ownTransactions;
  return [
    {
      label: `idle ${when}: memory`,
      value: usage?.peakMb ?? Number.NaN,
      unit: "MB",
      targets: targets.idleMb,
      usage,
    },
    {
      label: "  transactions a second",
      value: (transactions * 1000) / (after.at - before.at),
      unit: "",
      targets: targets.idleTransactionsPerSecond,
    },
    {
      label: "  connections",
      value: Math.max(before.connections, after.connections),
      unit: "",
      targets: targets.idleConnections,
    },
  ];
}

/** What Belfry holds and does with nothing to send: after a start, and after a page, codes and a campaign. */
export const run: Row = async function* (bench) {
  // A session reports its transactions up to ten seconds late.
  const [afterStart, afterWork, seconds] = bench.quick ? [12, 12, 5] : [15, 60, 30];
  const size = bench.quick ? 2000 : 20_000;
  const sending = await startSending(bench, "smtp");
  const { belfry } = sending;
  await addGroup(belfry, "reader", size);
  await restart(belfry);
  await sleep(afterStart * 1000);
  yield* await watchIdle(belfry, "after a start", seconds);

  await openConsole(belfry);
  await sendSteadily(sending, { lane: "critical", group: "code", count: 10, perSecond: 10 });
  await runCampaign(sending, { group: "reader", size, type: "smtp" }, "SMTP");
  await sleep(afterWork * 1000);
  yield* await watchIdle(belfry, `${afterWork} s after a page, codes and a campaign`, seconds);
};

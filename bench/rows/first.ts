import { setTimeout as sleep } from "node:timers/promises";
import { percentile } from "../measure.ts";
import type { Row } from "../row.ts";
import { sendSteadily, wait } from "../steady.ts";
import { targets } from "../targets.ts";
import { restart, startSending } from "../workspace.ts";

/** Longer than idle connections are usually kept. */
const quietSeconds = 65;

/** The first code on a quiet machine, after a start and after a silence, beside the codes that follow it. */
export const run: Row = async (bench) => {
  const sending = await startSending(bench, "smtp");
  await restart(sending.belfry);
  const send = (group: string, count: number): Promise<number[]> =>
    sendSteadily(sending, { lane: "critical", group, count, perSecond: 5 });
  const [first, ...rest] = await send("started", 21);
  const seconds = bench.quick ? 12 : quietSeconds;
  await sleep(seconds * 1000);
  const [afterSilence] = await send("rested", 1);
  return [
    wait("the first code after a start", first, targets.criticalMs),
    wait("the next twenty, p50", percentile(rest, 0.5)),
    wait(`the first code after ${seconds} s of silence`, afterSilence, targets.criticalMs),
  ];
};

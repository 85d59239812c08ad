import { connectBrowsers } from "../browsers.ts";
import { confirmSends } from "../confirm.ts";
import { millisecondsOf } from "../measure.ts";
import { postReceipts, type Way } from "../post.ts";
import type { Figure, Row } from "../row.ts";
import { counted } from "../table.ts";
import { type Targets, targets } from "../targets.ts";
import { watchUsage } from "../usage.ts";
import { addGroup, openConsole, startSending } from "../workspace.ts";

const inboxes = 2000;

const ways: { label: string; way: Way; targets?: Targets }[] = [
  {
    label: `POST /notifications, 64 connections, ${counted(inboxes)} live inboxes`,
    way: { connections: 64 },
    targets: targets.singlePost,
  },
  { label: "the same with Idempotency-Key", way: { connections: 64, key: "order" } },
  { label: "the same in batches of 500, 4 connections", way: { connections: 4, batch: 500 } },
];

/**
 * Sends, each answered after its commit, while the workers deliver them and browsers hold their inboxes open.
 * Usage includes the delivery.
 */
export const run: Row = async function* (bench) {
  const size = bench.quick ? 4000 : 50_000;
  const sending = await startSending(bench, "smtp");
  const { belfry, sink } = sending;
  await openConsole(belfry);
  const browsers = await connectBrowsers(belfry, inboxes);
  await addGroup(belfry, "buyer", size);

  async function post(count: number, way: Way): Promise<Omit<Figure, "label">> {
    await sink.expect("buyer");
    const usageFor = watchUsage(belfry);
    const ms = await millisecondsOf(() => postReceipts(belfry, "buyer", count, way));
    await sink.waitFor("buyer", count);
    const usage = usageFor(count);
    await confirmSends(sending, { group: "buyer", size: count });
    return { value: (count * 1000) / ms, unit: "/s", usage };
  }

  for (const { way, ...line } of ways) yield { ...line, ...(await post(size, way)) };
  await browsers.expectLive().finally(() => browsers.close());
};

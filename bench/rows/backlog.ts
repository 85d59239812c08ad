import { until } from "#e2e/belfry.ts";
import { millionReaders } from "../installations.ts";
import { percentile, rateOf } from "../measure.ts";
import { postReceipts } from "../post.ts";
import type { Figure, Row } from "../row.ts";
import { sendSteadily, type Steady, wait } from "../steady.ts";
import { counted } from "../table.ts";
import { targets } from "../targets.ts";
import { watchUsage } from "../usage.ts";

/** Codes by SMS, before and after a million receipts have piled up behind the email provider's open breaker. */
export const run: Row = async function* (bench) {
  const { size, ...sending } = await bench.shared(millionReaders);
  const { belfry, sink } = sending;
  const codes: Steady = {
    lane: "critical",
    channel: "sms",
    group: "code",
    count: bench.quick ? 100 : 250,
    perSecond: 50,
  };

  async function timeCodes(when: string): Promise<Figure> {
    const usageFor = watchUsage(belfry);
    const value = percentile(await sendSteadily(sending, codes), 0.99);
    return { ...wait(`code by SMS ${when}, p99`, value, targets.criticalMs), usage: usageFor(codes.count) };
  }

  yield await timeCodes("with no backlog");

  await sink.behave("smtp", { action: "fail" });
  const fannedOut = async (): Promise<boolean> =>
    (await belfry.sql("select from belfry.backlog where step = 'fan-out' limit 1")).length === 0;
  yield {
    label: `accepting and queueing ${counted(size)} for a broken provider`,
    ...(await rateOf(belfry, size, async () => {
      await postReceipts(belfry, "reader", size, { connections: 4, batch: 1000, channels: ["email"] });
      await until("all are queued", fannedOut, { timeoutMs: 600_000, everyMs: 500 });
    })),
  };
  await until("the breaker is open", async () => {
    const { providers } = await belfry.api<{ providers: { breaker: string }[] }>("GET", "/operations");
    return providers.some(({ breaker }) => breaker === "open");
  });
  yield await timeCodes(`with ${counted(size)} behind an open breaker`);

  const [waiting] = await belfry.sql(
    "select count(*)::int from belfry.deliveries where channel = 'email' and state in ('queued', 'sending')",
  );
  if (waiting?.count !== size) throw new Error(`${waiting?.count} of ${size} are still waiting.`);
};

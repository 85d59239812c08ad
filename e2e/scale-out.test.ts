import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { started } from "#server/channels/testing.ts";
import { apiKey, type Belfry, until } from "./belfry.ts";
import { startResend } from "./emulators/resend.ts";
import { allDeliveries, countStates, isIdle } from "./ledger.ts";
import type { BelfryProcess } from "./process.ts";
import { reservePort } from "./reserve-port.ts";
import { belfryForTest } from "./testing.ts";
import { campaignFinished, draftCampaign, importPeople } from "./workspace.ts";

const people = 250;
const cap = 2;
const ratePerSecond = 80;
const receipts = 120;

async function startWeb(belfry: Belfry): Promise<{ url: string; process: BelfryProcess }> {
  const port = String(await reservePort());
  const process = belfry.run(["web"], { PORT: port });
  await process.printed(/Belfry is ready/);
  return { url: `http://127.0.0.1:${port}`, process };
}

/** As through a load balancer: a call that fails is repeated, under its key, on the next process. */
function sendThrough(urls: string[], key: string, body: object): Promise<unknown> {
  let turn = Number(key.replaceAll(/\D/g, ""));
  return until(`${key} is accepted`, async () => {
    const response = await fetch(`${urls[turn++ % urls.length]}/api/v1/notifications`, {
      method: "POST",
      headers: { authorization: `Bearer ${apiKey}`, "idempotency-key": key },
      body: JSON.stringify(body),
    }).catch(() => undefined);
    return response?.status === 202;
  });
}

it("holds limits, caps, schedules and totals while web and worker processes come and go", async () => {
  const belfry = await belfryForTest({ args: ["web"] });
  const worker = (): Promise<BelfryProcess> => belfry.startWorker(["standard", "promotional"]);
  // Resend deduplicates, so even what a killed worker was sending must arrive exactly once.
  const [resend, second, ...workers] = await Promise.all([
    started(startResend()),
    startWeb(belfry),
    worker(),
    worker(),
    worker(),
  ]);
  const email = { subject: "mark-{{ data.mark }}-{{ recipient.id }}-end", html: "<p>Hello</p>" };
  await belfry.api("PUT", "/providers/mail", { ...resend.providerBody(), ratePerSecond });
  await belfry.api("PUT", "/templates/news", { category: "marketing", content: { en: { email } } });
  await belfry.api("PUT", "/templates/receipt", { category: "transactional", content: { en: { email } } });
  await belfry.api("PATCH", "/settings", {
    caps: [{ lane: "promotional", max: cap, windowSeconds: 3600, onExceed: "drop" }],
  });
  const ids = Array.from({ length: people }, (_, n) => `p${n}`);
  await importPeople(
    belfry,
    "everyone",
    ids.map((id) => ({ id, email: `${id}@example.com` })),
  );

  const startedAt = Date.now();
  const sendAt = new Date(startedAt + 3000);
  const campaigns: string[] = [];
  for (const mark of ["a", "b", "c"]) {
    const path = await draftCampaign(belfry, "news", "everyone", { data: { mark: `news${mark}` }, sendAt });
    await belfry.api("POST", `${path}/start`);
    campaigns.push(path);
  }
  const urls = [belfry.url, second.url];
  const sending = ids.slice(0, receipts).map(async (to, n) => {
    await sleep(n * 60);
    const later = n % 4 === 0;
    const body = {
      template: "receipt",
      to,
      data: { mark: later ? "later" : "now" },
      sendAt: later ? sendAt : undefined,
    };
    await sendThrough(urls, `receipt-${n}`, body);
  });
  await resend.waitFor(receipts + 30);
  await Promise.all([second.process.kill(), workers[0]?.kill()]);
  const [third] = await Promise.all([startWeb(belfry), worker()]);
  urls.push(third.url);
  await Promise.all([workers[1]?.stop(), ...sending]);
  const finished = await Promise.all(campaigns.map((path) => campaignFinished(belfry, path)));
  await until("all work is done", () => isIdle(belfry));

  const arrivals = resend.received.map(({ raw, at }) => {
    const [, mark = "", to] = /mark-(\w+)-(\w+)-end/.exec(raw) ?? [];
    return { mark, to, at };
  });
  const reached = (isMark: RegExp): unknown[] =>
    arrivals
      .filter(({ mark }) => isMark.test(mark))
      .map(({ to }) => to ?? "")
      .toSorted();
  expect(new Set(arrivals.map(({ mark, to }) => mark + to)).size).toBe(arrivals.length);
  expect(reached(/now|later/)).toEqual(ids.slice(0, receipts).toSorted());
  expect(reached(/news/)).toEqual(ids.flatMap((id) => Array<string>(cap).fill(id)).toSorted());
  expect(arrivals.filter(({ mark, at }) => mark !== "now" && at < sendAt.getTime() - 50)).toEqual([]);
  // The bucket holds at most two seconds of the rate, and was last full when the campaigns began.
  const sinceSchedule = arrivals.filter(({ mark }) => mark.startsWith("news"));
  const tooSoon = sinceSchedule.filter(
    ({ at }, n) => n > ratePerSecond * ((at - sendAt.getTime()) / 1000 + 2),
  );
  expect(tooSoon).toEqual([]);

  const counts = countStates(await allDeliveries(belfry));
  expect(counts).toEqual({
    ...countStates([]),
    sent: arrivals.length,
    suppressed: people * (campaigns.length - cap),
  });
  expect(await belfry.api("GET", "/analytics/summary?groupBy=channel")).toMatchObject({ data: [{ counts }] });
  expect(
    finished.map((status) => [status.audienceSize, status.counts.sent + status.counts.suppressed]),
  ).toEqual(campaigns.map(() => [people, people]));
});

import { join } from "node:path";
import { expect, it, type TestContext } from "vitest";
import { type Belfry, startBelfry, until } from "./belfry.ts";
import type { Emulator } from "./emulators/emulator.ts";
import { startSmtp } from "./emulators/smtp.ts";
import { isIdle } from "./ledger.ts";
import { preparePgBouncer, startPgBouncer } from "./pgbouncer.ts";
import { scratchDatabase } from "./postgres.ts";
import { startSilentProxy } from "./silent-proxy.ts";

interface Shop<Front> {
  belfry: Belfry;
  smtp: Emulator;
  front: Front;
  /** The database's own address. */
  direct: string;
}

/** Belfry, with something between it and its database. */
async function openShop<Front extends { url: string; close(): Promise<void> }>(
  { onTestFinished }: TestContext,
  startFront: (url: string) => Promise<Front>,
): Promise<Shop<Front>> {
  const [smtp, scratch] = await Promise.all([startSmtp({ keep: "envelopes" }), scratchDatabase()]);
  const front = await startFront(scratch.url);
  onTestFinished(async () => {
    await Promise.all([smtp.close(), front.close()]);
    await scratch.remove();
  });
  const belfry = await startBelfry({ database: `${front.url}?sslmode=disable` });
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") console.error(belfry.main.output());
    await belfry.stop();
  });
  await belfry.api("PUT", "/providers/mail", smtp.providerBody());
  const content = { en: { email: { subject: "Hello", html: "<p>Hello</p>" } } };
  await belfry.api("PUT", "/templates/order", { category: "transactional", content });
  await until(
    "the workers are there",
    async () => (await belfry.sql("select from belfry.workers")).length === 2,
  );
  return { belfry, smtp, front, direct: scratch.url };
}

function order(belfry: Belfry, name: string, lane = "standard"): Promise<Response> {
  const body = { template: "order", to: { email: `${name}@example.com` }, lane };
  return belfry.request("POST", "/notifications", body, { "idempotency-key": name });
}

const namesAt = (smtp: Emulator): string[] =>
  smtp.received.map(({ to }) => to.split("@")[0] ?? "").toSorted();

it.concurrent("answers, sends each message once, and stops, when connections go silent", async (test) => {
  const { belfry, smtp, front: proxy } = await openShop(test, startSilentProxy);
  const insist = (name: string, lane?: string): Promise<unknown> =>
    until(`${name} is accepted`, async () => (await order(belfry, name, lane)).status === 202);

  // One connection each: the accept's, a claim's and a lease's.
  const cuts = [
    proxy.silenceAt(/first@example/),
    proxy.silenceAt(/insert into belfry\.backlog \(id, lane, step, owner/, "answer"),
    proxy.silenceAt(/update belfry\.workers set seen_at/),
  ];
  const caught = await order(belfry, "first");
  expect([caught.status, caught.headers.get("retry-after")]).toEqual([503, "1"]);
  await insist("first");
  await Promise.all([...cuts, smtp.waitFor(1)]);

  proxy.silence();
  expect((await fetch(`${belfry.url}/readyz`)).status).toBe(503);
  await Promise.all([insist("code", "critical"), insist("receipt")]);
  await smtp.waitFor(3);
  await until("all work is done", () => isIdle(belfry));
  await until("it is ready", async () => (await fetch(`${belfry.url}/readyz`)).ok);

  proxy.silence();
  expect(await belfry.main.stop()).toBe(0);
  expect(namesAt(smtp)).toEqual(["code", "first", "receipt"]);
});

const noPgBouncer = preparePgBouncer();

it.skipIf(noPgBouncer).concurrent(
  "works through PgBouncer as it comes, and refuses its transaction mode",
  async (test) => {
    const { belfry, smtp, direct } = await openShop(test, startPgBouncer);
    const names = Array.from({ length: 60 }, (_, n) => `p${n}`).toSorted();
    const answers = await Promise.all([
      ...names.map((name, n) => order(belfry, name, n % 2 ? "critical" : "standard")),
      ...names.map(() => belfry.request("GET", "/deliveries")),
    ]);
    expect(answers.filter(({ ok }) => !ok)).toEqual([]);
    await smtp.waitFor(names.length);
    expect(namesAt(smtp)).toEqual(names);

    const file = join(belfry.dataDir, "belfry.dump");
    expect(await belfry.run(["backup", file]).ended).toBe(0);
    expect(await belfry.main.stop()).toBe(0);
    const restore = belfry.run(["restore", file, "--replace"]);
    expect([await restore.ended, restore.output()]).toEqual([0, expect.stringMatching(/^Restored/)]);

    const sharing = await startPgBouncer(direct, { pool_mode: "transaction" });
    test.onTestFinished(() => sharing.close());
    const refused = belfry.run(["start"], { DATABASE_URL: sharing.url });
    expect([await refused.ended, refused.output()]).toEqual([
      1,
      expect.stringMatching(/pooler in transaction mode/),
    ]);
  },
);

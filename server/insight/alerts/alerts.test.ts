import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { alertsOf, openShop, person, range } from "#worker/scenarios/testing.ts";
import { runFor, runUntilIdle } from "#worker/testing.ts";
import { createSecrets } from "#server/platform/base/secrets.ts";
import { updateAlerts } from "./alerts.ts";
import { announceAlerts } from "./announce.ts";

it("announces that no worker is running once, from several processes, and not during a restart", async () => {
  const shop = await openShop();
  const { ctx } = shop;
  const alerts = await alertsOf(shop);
  const watch = (): Promise<unknown> =>
    Promise.all(range(3).map(() => updateAlerts(ctx).then(() => announceAlerts(ctx))));
  await shop.send(person(1));
  await watch();
  expect([alerts, (await shop.api("GET", "/alerts")).data]).toEqual([[], []]);

  ctx.clock.advance({ minutes: 2 });
  await watch();
  await watch();
  expect(alerts).toMatchObject([{ type: "alert.opened", alert: { kind: "no_worker" } }]);
  expect((await shop.api("GET", "/operations")).streams).toContainEqual(
    expect.objectContaining({ lane: "standard", channel: null, waiting: 1, oldestWaitMs: 120_000 }),
  );

  await runUntilIdle(ctx);
  expect(await shop.openAlerts()).toEqual([]);
});

it("says when a lane is behind its target, and when a channel has no provider", async () => {
  const shop = await openShop();
  await shop.provider("mail", startSmtp, { ratePerSecond: 0.1 });
  await shop.sendAll(range(10), { channels: ["email", "sms"] });
  await runFor(shop.ctx, { seconds: 65 }, { chores: 2 });
  const { data } = await shop.api("GET", "/alerts?state=open");
  expect(data.map((alert: { message: string }) => alert.message).toSorted()).toEqual([
    "Messages are waiting, because no provider is set up for SMS.",
    expect.stringMatching(
      /^The standard lane is behind on email: \d messages are waiting, the oldest for 1 minute/,
    ),
  ]);
  expect(await shop.api("GET", "/operations")).toMatchObject({
    providers: [{ key: "mail", breaker: "closed", rate: { perSecond: 0.1 } }],
    workers: [{ host: "by hand" }],
  });
});

it("keeps trying to email an alert about the email provider until it can", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  await shop.api("PATCH", "/settings", { alerts: { email: "ops@example.com" } });
  const end = smtp.behave({ action: "fail" });
  await shop.send(person(1));
  await runFor(shop.ctx, { seconds: 30 }, { chores: 2 });
  expect((await shop.api("POST", "/alerts/test")).data).toEqual([
    { destination: "email", error: expect.stringContaining("451") },
  ]);
  end();
  await runFor(shop.ctx, { minutes: 3 }, { chores: 3 });
  expect(smtp.received.filter((message) => message.to === "ops@example.com")).toHaveLength(1);
});

it("emails an alert through the next provider when the first one's settings cannot be read", async () => {
  const shop = await openShop();
  await shop.provider("first", startSmtp);
  const second = await shop.provider("second", startSmtp, { priority: 1 });
  await shop.api("PATCH", "/settings", { alerts: { email: "ops@example.com" } });
  await shop.ctx.pool.query("update belfry.providers set sealed_config = $1 where key = 'first'", [
    createSecrets("another secret").seal({}),
  ]);
  expect((await shop.api("POST", "/alerts/test")).data).toEqual([{ destination: "email", error: null }]);
  expect(second.received).toHaveLength(1);
});

it("does not call a test alert sent when only the sandbox took it", async () => {
  const shop = await openShop();
  await shop.api("PATCH", "/settings", { alerts: { email: "ops@example.com" } });
  expect((await shop.api("POST", "/alerts/test")).data).toEqual([
    { destination: "email", error: expect.stringContaining("sandbox") },
  ]);
  expect((await shop.api("GET", "/sandbox/messages")).data).toMatchObject([{ to: "ops@example.com" }]);
});

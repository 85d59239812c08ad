import { expect, it } from "vitest";
import { startResend } from "#e2e/emulators/resend.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import type { Figures } from "#server/insight/analytics/figures.ts";
import { applyProviderEvents } from "#server/providers/reports/provider-events.ts";
import { runFor } from "../testing.ts";
import { openShop, person } from "./testing.ts";

it("puts in a rate's denominator only what could have been heard of when it was sent", async () => {
  const shop = await openShop();
  const total = async (query = ""): Promise<Figures> =>
    (await shop.api("GET", `/analytics/summary?groupBy=&${query}`)).data[0];

  await shop.provider("relay", startSmtp, { priority: 2 });
  await shop.send(person(1));
  await shop.sendNow(person(2), { template: "news" });
  expect((await total()).rates).toMatchObject({
    delivery: { count: 0, of: 0, unreported: 2 },
    open: { count: 0, of: 1, unreported: 1 },
    unsubscribe: { count: 0, of: 1, unreported: 1 },
  });

  await shop.api("PATCH", "/settings", { tracking: { opens: false } });
  await shop.provider("resend", startResend, { priority: 1 });
  const proven = await shop.send(person(3), { template: "news" });
  await shop.sendNow(person(4));
  const report = async (notification: string, type: "delivered" | "opened"): Promise<void> => {
    const deliveryId = (await shop.delivery(notification)).id;
    await applyProviderEvents(shop.ctx, 1, [{ deliveryId, type, key: type, at: shop.ctx.clock.now() }]);
  };
  await report(proven, "delivered");
  expect((await total()).rates).toMatchObject({
    delivery: { count: 1, of: 2, unreported: 2 },
    open: { count: 0, of: 1, unreported: 3 },
    click: { count: 0, of: 2, unreported: 2 },
  });

  // The provider turns out to track opens itself.
  await report(proven, "opened");
  expect((await total()).rates.open).toEqual({ count: 1, of: 2, unreported: 2 });
  expect((await total("provider=relay")).deliveredLatencyMs).toEqual({ p50: null, p99: null });
});

it("leaves a schedule and quiet hours out of the time until sent", async () => {
  const shop = await openShop();
  await shop.api("PUT", "/recipients/u_1", { email: person(1).email });
  await shop.api("PATCH", "/recipients/u_1/preferences", { quietHours: { from: "11:00", to: "14:00" } });
  await shop.send("u_1", { template: "news" });
  await shop.send(person(2), { sendAt: "2027-03-01T13:00:00Z" });
  await runFor(shop.ctx, { hours: 3 }, { chores: 2 });

  const [total] = (await shop.api("GET", "/analytics/summary?groupBy=")).data;
  expect(total.counts.sent).toBe(2);
  expect(total.latencyMs.p99).toBeLessThan(1000);
});

import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { openShop, person, range, type Shop } from "#worker/scenarios/testing.ts";
import { runFor, runUntilIdle } from "#worker/testing.ts";
import { updateAlerts } from "./alerts.ts";

/** The only provider's condition, and the kinds of the open alerts. */
async function standing({ ctx, api }: Shop): Promise<[string, string[]]> {
  await updateAlerts(ctx);
  const { data } = await api("GET", "/alerts?state=open");
  const kinds = data
    .map(({ kind }: { kind: string }) => kind)
    .filter((kind: string) => kind !== "dead_letters");
  return [(await api("GET", "/operations")).providers[0].condition, kinds];
}

const test = ({ api }: Shop): Promise<unknown> =>
  api("POST", "/providers/mail/test", { to: "me@example.com" });

it.each([1, 5])(
  "shows a provider as failing while its alert is open, until a test goes well (%i sent)",
  async (count) => {
    const shop = await openShop();
    await shop.api("PATCH", "/settings", { retry: { maxAttempts: 2 } });
    const smtp = await shop.provider("mail", startSmtp);
    const end = smtp.behave({ action: "fail" });
    for (const n of range(count)) await shop.send(person(n));
    await runFor(shop.ctx, { seconds: 20 });
    expect(await standing(shop)).toEqual(["failing", ["provider_down"]]);

    end();
    shop.ctx.clock.advance({ seconds: 1 });
    await test(shop);
    expect(await standing(shop)).toEqual(["ready", []]);
  },
);

it("does not call a provider ready whose test was refused for its credentials, or whose quota is used up", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp, { dailyQuota: 1 });
  await runUntilIdle(shop.ctx);
  const end = smtp.behave({ action: "refuseCredentials" });
  await test(shop);
  expect(await standing(shop)).toEqual(["failing", ["credentials_rejected"]]);
  end();
  shop.ctx.clock.advance({ seconds: 1 });
  await test(shop);
  await shop.sendNow(person(1), { lane: "critical" });
  expect(await standing(shop)).toEqual(["quota_spent", []]);
});

it("keeps a pause when its provider is saved again, and gives none to a new one of the same key", async () => {
  const shop = await openShop();
  const pause = async (): Promise<unknown> => (await shop.api("GET", "/operations")).providers[0].paused;
  await shop.provider("mail", startSmtp);
  await shop.api("POST", "/operations/pause", { provider: "mail" });
  await shop.provider("mail", startSmtp);
  expect(await pause()).not.toBeNull();
  await shop.api("DELETE", "/providers/mail");
  await shop.provider("mail", startSmtp);
  expect(await pause()).toBeNull();
});

it.each([{}, { lane: "standard" }, { provider: "mail" }])(
  "counts a lane's wait from the end of a pause of %j",
  async (what) => {
    const shop = await openShop();
    await shop.provider("mail", startSmtp, { ratePerSecond: 0.1 });
    await shop.api("POST", "/operations/pause", what);
    for (const n of range(12)) await shop.send(person(n));
    await runUntilIdle(shop.ctx);
    shop.ctx.clock.advance({ minutes: 10 });
    await shop.api("POST", "/operations/resume", what);
    expect(await standing(shop)).toEqual(["ready", []]);
    await runFor(shop.ctx, { seconds: 30 });
    expect(await standing(shop)).toEqual(["ready", []]);

    // Resuming what is not paused excuses nothing.
    await shop.api("POST", "/operations/resume", what);
    await runFor(shop.ctx, { seconds: 35 });
    expect(await standing(shop)).toEqual(["ready", ["lane_behind"]]);
  },
);

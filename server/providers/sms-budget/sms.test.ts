import fc from "fast-check";
import { expect, it } from "vitest";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { openShop, person, range, type Shop } from "#worker/scenarios/testing.ts";
import { runFor, runUntilIdle } from "#worker/testing.ts";
import { addPeople } from "#server/sending/campaigns/testing.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { lanes } from "#server/channels/registry.ts";
import { readSmsUsage, spendSegments } from "./budget.ts";
import { isInAllowedCountry } from "#server/channels/sms/countries.ts";
import { smsLimitFor } from "./shares.ts";

const order = { channels: ["sms"] };
const otp = { ...order, template: "otp", data: { code: 1 } };

async function smsAlerts(shop: Shop): Promise<string[]> {
  return (await shop.openAlerts()).map(({ kind }) => kind).filter((kind) => kind.startsWith("sms"));
}

it("tells countries apart that share a code, and never sends to a network outside them all", () => {
  const allowed = (phone: string): boolean => isInAllowedCountry(phone, ["US", "GB"]);
  expect(["+14155550123", "+447700900123"].map(allowed)).toEqual([true, true]);
  expect(["+18762101234", "+14165550123", "+33612345678", "+881612345678"].map(allowed)).not.toContain(true);
  expect(["+33612345678", "+881612345678"].map((phone) => isInAllowedCountry(phone, undefined))).toEqual([
    true,
    false,
  ]);
});

it("never lets racing lanes pass their shares of the budget, and counts exactly what it lets out", async () => {
  const ctx = await testContext();
  const claim = fc.record({
    lane: fc.constantFrom(...lanes),
    costs: fc.array(fc.integer({ min: 1, max: 4 }), { minLength: 1, maxLength: 5 }),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(claim, { minLength: 4, maxLength: 10 }), async (claims) => {
      ctx.clock.advance({ days: 1 });
      const spent = { critical: 0, standard: 0, promotional: 0 };
      await Promise.all(
        claims.map(async ({ lane, costs }) => {
          const now = ctx.clock.now().getTime();
          const fitting = await spendSegments(ctx, { lane, dailyBudget: 30, now }, costs);
          for (const cost of costs.slice(0, fitting)) spent[lane] += cost;
        }),
      );
      expect(spent.promotional).toBeLessThanOrEqual(smsLimitFor("promotional", 30));
      expect(spent.promotional + spent.standard).toBeLessThanOrEqual(smsLimitFor("standard", 30));
      const { usedToday } = await readSmsUsage(ctx, 30);
      expect(usedToday).toBe(spent.critical + spent.standard + spent.promotional);
      expect(usedToday).toBeLessThanOrEqual(30);
    }),
    { seed: 8, numRuns: 15 },
  );
});

it("keeps the last of the budget for codes, says so, and goes on when it is raised or renewed", async () => {
  const shop = await openShop();
  expect((await shop.api("GET", "/settings")).sms).toEqual({ dailyBudget: 1000 });
  await shop.api("PATCH", "/settings", { sms: { dailyBudget: 10, countries: ["us"] } });
  await shop.sendNow(person(0), otp);
  const twilio = await shop.provider("twilio", startTwilio);
  const send = async (count: number, fields: object): Promise<string> => {
    const ids = await shop.sendAll(range(count), fields);
    await runFor(shop.ctx, { seconds: 5 }, { chores: 1 });
    return ids[0]!;
  };

  // Neither the sandbox nor a call that the provider refused costs anything.
  twilio.behave({ action: "fail", times: 2 });
  await send(5, order);
  await send(1, { ...order, data: { n: "two segments ".repeat(15) } });
  expect(await shop.api("GET", "/settings/sms-usage")).toMatchObject({
    usedToday: 7,
    stoppedLanes: ["promotional"],
  });
  expect(await smsAlerts(shop)).toEqual(["sms_budget_low"]);

  await send(3, order);
  await send(2, otp);
  const refused = await shop.delivery(await send(1, otp), "sms");
  expect(refused).toMatchObject({ state: "suppressed", reason: "sms_budget" });
  expect(refused.explanation).toContain("budget");
  expect(await shop.totals()).toEqual({ sent: 10, queued: 2, suppressed: 1 });
  expect(await smsAlerts(shop)).toEqual(["sms_budget_spent"]);

  await shop.api("PATCH", "/settings", { sms: { dailyBudget: 14 } });
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 11, queued: 1, suppressed: 1 });
  await runFor(shop.ctx, { hours: 12 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ sent: 12, suppressed: 1 });
  expect(await smsAlerts(shop)).toEqual([]);

  const abroad = await shop.sendNow(person(1), { ...otp, address: { phone: "+33612345678" } });
  expect(await shop.delivery(abroad, "sms")).toMatchObject({ state: "suppressed", reason: "sms_country" });
  expect(await smsAlerts(shop)).toEqual(["sms_country"]);
});

it("spreads a campaign over days as its rehearsal says, and leaves codes their share", async () => {
  const shop = await openShop();
  const twilio = await shop.provider("twilio", startTwilio);
  await shop.api("PATCH", "/settings", { sms: { dailyBudget: 4, countries: ["US"] } });
  const preferences = { categories: { marketing: { sms: true } } };
  const phones = [...range(9).map((n) => person(n).phone), "+33612345678"];
  const people = phones.map((phone) => ({ phone, preferences }));
  await addPeople(shop.ctx, "all", people);
  const id = await shop.campaign(order);
  await shop.api("POST", `/campaigns/${id}/rehearse`);
  await runUntilIdle(shop.ctx);
  const rehearsal = await shop.api("GET", `/campaigns/${id}/rehearsal`);
  expect(rehearsal).toMatchObject({
    willSend: 9,
    suppressed: { sms_country: 1 },
    smsBudget: { perDay: 2, leftToday: 2 },
  });
  expect(rehearsal.endsAt).toMatch(/^2027-03-0[45]/);

  await shop.api("POST", `/campaigns/${id}/start`);
  await runFor(shop.ctx, { minutes: 1 }, { chores: 1 });
  await shop.sendNow(person(20), otp);
  expect(twilio.received).toHaveLength(3);
  await runFor(shop.ctx, { days: 4 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ sent: 10, suppressed: 1 });
});

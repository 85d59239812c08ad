import { expect, it } from "vitest";
import { openShop, person } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";

it("needs no opt-in for a typed address, and overrides nobody's choice", async () => {
  const shop = await openShop();
  await shop.api("PUT", "/categories/tips", { name: "Tips", optIn: true });
  const content = { en: { email: { subject: "Tip", html: "<p>Tip</p>" }, sms: { body: "Tip" } } };
  await shop.api("PUT", "/templates/tip", { category: "tips", content });
  async function test(to: unknown, channel = "email"): Promise<string> {
    const { id } = await shop.api("POST", "/templates/tip/test", { to, channels: [channel] });
    await runUntilIdle(shop.ctx);
    const { state, reason } = await shop.delivery(id, channel);
    return reason ?? state;
  }
  expect(await test({ email: "me@example.com" })).toBe("sent");
  expect(await test({ phone: "+14155550123" }, "sms")).toBe("sent");
  expect(await test(person(1))).toBe("not_opted_in");
  expect(await test("u_1", "sms")).toBe("not_opted_in");

  const { id } = await shop.api("POST", "/recipients", { email: "left@example.com" });
  await shop.api("PATCH", `/recipients/${id}/preferences`, { allMarketing: false });
  expect(await test({ email: "left@example.com" })).toBe("opted_out");
  const real = await shop.sendNow({ email: "me@example.com" }, { template: "tip" });
  expect(await shop.delivery(real)).toMatchObject({ reason: "not_opted_in" });
});

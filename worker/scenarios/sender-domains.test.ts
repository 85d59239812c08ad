import { expect, it } from "vitest";
import type { Emulator } from "#e2e/emulators/emulator.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { runFor, runUntilIdle } from "../testing.ts";
import { openShop, range, type Shop } from "./testing.ts";

async function relay(shop: Shop, key: string, config: object, fields?: object): Promise<Emulator> {
  const smtp = await shop.provider(key, startSmtp);
  await shop.api("PUT", `/providers/${key}`, { ...smtp.providerBody({ ...config }), ...fields });
  return smtp;
}

const sendFrom = (shop: Shop, from: string | undefined, count = 20): Promise<unknown> =>
  shop.sendAll(range(count), from ? { email: { from } } : {});

it("sends each brand's mail through the peer that signs for its domain, and shares the rest", async () => {
  const shop = await openShop();
  const relays = [
    await relay(shop, "shop", { from: "Shop <hello@shop.example>" }),
    await relay(shop, "club", {
      from: "bounces@relay.example",
      dkimSelector: "s1",
      dkimDomain: "club.example",
    }),
  ];
  const email = { from: "Club <hi@Club.example>", subject: "Hi", html: "<p>Hi</p>" };
  await shop.api("PUT", "/templates/club", { category: "transactional", content: { en: { email } } });
  async function shares(sending: Promise<unknown>): Promise<number[]> {
    await sending;
    await runUntilIdle(shop.ctx);
    return relays.map(({ received }) => received.splice(0).length);
  }

  expect(await shares(sendFrom(shop, "Orders <orders@shop.example>"))).toEqual([20, 0]);
  expect(await shares(sendFrom(shop, "news@mail.club.example"))).toEqual([0, 20]);
  expect(await shares(shop.sendAll(range(20), { template: "club" }))).toEqual([0, 20]);
  for (const from of [undefined, "hi@myshop.example"])
    expect(await shares(sendFrom(shop, from))).not.toContain(0);
});

it("waits for the matching provider's rate, holding up no other brand, and leaves it only when it fails", async () => {
  const shop = await openShop();
  const own = await relay(shop, "shop", { from: "hello@shop.example" }, { ratePerSecond: 2 });
  const other = await relay(shop, "club", { from: "hello@club.example" });
  await sendFrom(shop, "a@shop.example");
  await runFor(shop.ctx, { seconds: 3 }, { chores: 1 });
  await sendFrom(shop, "a@club.example", 5);
  await runUntilIdle(shop.ctx);
  expect(other.received).toHaveLength(5);
  expect(own.received.length).toBeLessThan(10);

  own.behave({ action: "refuseCredentials" });
  await runFor(shop.ctx, { seconds: 3 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ sent: 25 });
});

it("puts no match ahead of an earlier priority", async () => {
  const shop = await openShop();
  const first = await relay(shop, "first", { from: "hello@club.example" });
  await relay(shop, "shop", { from: "hello@shop.example" }, { priority: 1 });
  await relay(shop, "third", { from: "hello@third.example" }, { priority: 1 });
  await sendFrom(shop, "a@shop.example", 5);
  await runUntilIdle(shop.ctx);
  expect(first.received).toHaveLength(5);
});

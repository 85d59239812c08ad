import { expect, it } from "vitest";
import type { ProviderView } from "./providers.ts";
import { gapsIn, roleOf, standingOf } from "./roles.ts";

const categories = ["security", "marketing"].map((key) => ({ key, name: key }));
const provider = (fields: Partial<ProviderView>): ProviderView =>
  ({
    channel: "email",
    platform: null,
    priority: 0,
    weight: 1,
    lanes: null,
    categories: null,
    ...fields,
  }) as ProviderView;

it("tells first choices, shares, fallbacks and gaps from the routing", () => {
  const all = [
    provider({ lanes: ["promotional"], weight: 3 }),
    provider({ lanes: ["promotional"] }),
    provider({ lanes: ["critical", "standard"], categories: ["security"] }),
    provider({ categories: ["security"], priority: 1 }),
  ];
  expect(all.map((one) => roleOf(one, all, categories))).toEqual([
    { rank: 0, share: "75%" },
    { rank: 0, share: "25%" },
    { rank: 0 },
    { rank: 1 },
  ]);
  expect(gapsIn(all, categories)).toEqual(["marketing in the critical or standard lane"]);
  const push = ["fcm", "apns"].map((platform, priority) => provider({ channel: "push", platform, priority }));
  expect(push.map((one) => roleOf(one, push, categories))).toEqual([{ rank: 0 }, { rank: 0 }]);
});

it("says how a provider stands beside those that take the same messages", () => {
  const mail = provider({ key: "mail", categories: ["security"] });
  const beside = (fields: Partial<ProviderView>): string | undefined =>
    standingOf(provider(fields), [mail], categories);
  expect(beside({ priority: 1 })).toMatch(/^It is the first choice for what no earlier provider takes/);
  expect(beside({ priority: 1, categories: ["security"] })).toBe(
    "It takes over from mail only in an outage.",
  );
  expect(beside({ weight: 3, categories: ["security"] })).toBe(
    "It shares the load with mail, and takes 75% of it.",
  );
  expect(beside({ priority: -1 })).toBe("It goes before mail.");
  expect([beside({ categories: ["marketing"] }), beside({ channel: "sms" })]).toEqual([undefined, undefined]);
});

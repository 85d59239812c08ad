import { expect, it } from "vitest";
import { openShop } from "#worker/scenarios/testing.ts";
import { countByLocale, foldLocaleCounts } from "./locale-counts.ts";

it("follows people as they come, change their locale and go, and leaves guests out", async () => {
  const shop = await openShop();
  for (const id of ["a", "b", "c", "d"]) await shop.api("PUT", `/recipients/${id}`, { locale: "de" });
  await shop.send({ email: "guest@example.com", locale: "ja" });
  await shop.api("PUT", "/recipients/a", { locale: "fr" });
  await foldLocaleCounts(shop.ctx);
  await shop.api("PUT", "/recipients/a", { locale: null });
  await shop.api("DELETE", "/recipients/b");

  const expected = [
    { locale: "de", count: 2 },
    { locale: null, count: 1 },
  ];
  expect(await countByLocale(shop.ctx.db)).toEqual(expected);
  await foldLocaleCounts(shop.ctx);
  expect(await countByLocale(shop.ctx.db)).toEqual(expected);
});

it("leaves those who unsubscribed out of a marketing template's languages, and of no other's", async () => {
  const { api } = await openShop();
  for (const [id, locale] of Object.entries({ a: "de", b: "de", c: "ja" }))
    await api("PUT", `/recipients/${id}`, { locale });
  for (const id of ["b", "c"]) await api("PATCH", `/recipients/${id}/preferences`, { allMarketing: false });

  const english = { locale: "en", recipients: 0 };
  expect((await api("GET", "/templates/news/coverage")).locales).toMatchObject([
    english,
    { locale: "de", recipients: 1 },
  ]);
  expect((await api("GET", "/templates/order/coverage")).locales).toMatchObject([
    english,
    { locale: "de", recipients: 2 },
    { locale: "ja", recipients: 1 },
  ]);
});

import { expect, it } from "vitest";
import { runFor } from "#worker/testing.ts";
import { sql } from "#server/platform/db/sql.ts";
import { linksFor } from "#server/audience/consent/links.ts";
import { openShop, type Shop } from "#server/audience/consent/testing.ts";

const oneClick = "List-Unsubscribe=One-Click";

/** Sends Ada an offer, and returns the address that a mail app would take from it. */
async function linkInOffer(shop: Shop): Promise<string> {
  await shop.outcome("offer", "ada");
  const { headers } = (await shop.api("GET", "/sandbox/messages")).body.data[0].content;
  expect(headers["List-Unsubscribe-Post"]).toBe(oneClick);
  return new URL(String(headers["List-Unsubscribe"]).slice(1, -1)).pathname;
}

it("leaves by one click, also for messages already queued, and keeps receipts", async () => {
  const shop = await openShop();
  const { ctx, api, call, outcome, history } = shop;
  const link = await linkInOffer(shop);
  const later = {
    template: "offer",
    to: "ada",
    channels: ["email"],
    data: { number: 1 },
    sendAt: "2027-03-01T12:05:00Z",
  };
  const queued = (await api("POST", "/notifications", later)).body;

  const multipart =
    '--x\r\nContent-Disposition: form-data; name="List-Unsubscribe"\r\n\r\nOne-Click\r\n--x--';
  const bodies = {
    "multipart/form-data; boundary=x": multipart,
    "application/x-www-form-urlencoded": oneClick,
  };
  for (const [type, body] of Object.entries(bodies))
    expect((await call("POST", link, body, { "content-type": type })).status).toBe(200);
  await runFor(ctx, { minutes: 6 });
  expect((await api("GET", `/notifications/${queued.id}`)).body.deliveries).toMatchObject([
    { reason: "opted_out" },
  ]);
  expect(await outcome("receipt", "ada")).toBe("sent");
  expect(await history("ada")).toEqual(["left all marketing (one_click)"]);
  expect((await api("GET", "/suppressions")).body.data).toEqual([]);
  expect(await ctx.db.query(sql`select kind from belfry.engagements`)).toEqual([{ kind: "unsubscribed" }]);
});

it("changes nothing on a GET, and undoes on a POST", async () => {
  const shop = await openShop();
  const { call, outcome, history } = shop;
  const link = await linkInOffer(shop);
  const follow = async (): Promise<void> => {
    for (const path of [link, `${link}?${oneClick}`, `${link}/undo`, link.replace("/u/", "/p/")]) {
      for (const method of ["GET", "HEAD"]) expect((await call(method, path)).status).toBe(200);
    }
  };
  await follow();
  expect(await history("ada")).toEqual([]);
  expect((await call("POST", `${link}?via=unsubscribe_link`)).body).toContain(`action="${link}/undo`);
  await follow();
  expect(await outcome("offer", "ada")).toBe("opted_out");
  await call("POST", `${link}/undo`);
  expect(await outcome("offer", "ada")).toBe("sent");
  expect(await history("ada")).toEqual([
    "left all marketing (unsubscribe_link)",
    "came back to marketing (unsubscribe_link)",
  ]);
});

it("still works years later, when the ledger has forgotten the message", async () => {
  const shop = await openShop();
  const link = await linkInOffer(shop);
  await shop.ctx.db.query(sql`drop table belfry.deliveries_20270301, belfry.delivery_events_20270301`);
  shop.ctx.clock.advance({ years: 5 });
  expect((await shop.call("POST", link)).status).toBe(200);
  expect((await shop.api("GET", "/recipients/ada/preferences")).body.allMarketing).toBe(false);
});

it("holds for the address when its recipient has been deleted and added again", async () => {
  const shop = await openShop();
  const link = await linkInOffer(shop);
  await shop.api("DELETE", "/recipients/ada");
  await shop.api("PUT", "/recipients/again", { email: "ada@example.com" });
  expect((await shop.call("POST", link)).status).toBe(200);
  expect(await shop.outcome("offer", "again")).toBe("opted_out");
});

it("accepts no link that was changed or cut short", async () => {
  const shop = await openShop();
  await shop.api("PUT", "/recipients/bob", { email: "bob@example.com" });
  const token = (await linkInOffer(shop)).slice("/u/".length);
  const forViewers = linksFor(shop.ctx, { recipientId: 0, deliveryId: token.split(".")[2] }).unsubscribe;
  expect((await shop.call("POST", new URL(forViewers).pathname)).status).toBe(404);
  const changed = Array.from(
    token,
    (letter, at) => token.slice(0, at) + (letter === "2" ? "1" : "2") + token.slice(at + 1),
  );
  for (const wrong of [...changed, token.slice(0, -1), token.replace(/\.[^.]+$/, ""), "x"]) {
    expect((await shop.call("GET", `/p/${wrong}`)).status).toBe(404);
    expect((await shop.call("POST", `/u/${wrong}`)).status).toBe(404);
  }
  expect(await shop.ctx.prisma.consentHistory.count()).toBe(0);
});

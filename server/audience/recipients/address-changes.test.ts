import { expect, it } from "vitest";
import { importFile } from "../imports/testing.ts";
import { createKey } from "#server/workspace/keys/keys.ts";
import { openShop, type Shop } from "../consent/testing.ts";

const [own, leavers] = ["ada@example.com", "bob@example.com"];

async function withLeaver(): Promise<Shop & { move: (id: string, email: string) => Promise<unknown> }> {
  const shop = await openShop();
  await shop.api("PUT", "/recipients/bob", { email: leavers });
  await shop.api("PATCH", "/recipients/bob/preferences", { allMarketing: false, channels: { sms: false } });
  return { ...shop, move: (id, email) => shop.api("PUT", `/recipients/${id}`, { email }) };
}

it("records each change of address with whoever made it, by whatever way", async () => {
  const { ctx, api, call } = await openShop();
  const keys = [await createKey(ctx, { name: "Checkout" }), await createKey(ctx, { name: "Billing" })];
  await api("PUT", "/recipients/ada", { email: "one@example.com", phone: null });
  for (const [index, { token }] of keys.entries()) {
    const send = {
      template: "receipt",
      to: { id: "ada", email: `key${index}@example.com` },
      data: { number: 1 },
    };
    await call("POST", "/api/v1/notifications", send, { authorization: `Bearer ${token}` });
  }
  await api("PUT", "/recipients/ada", { email: "key1@example.com", name: "Ada" });
  await importFile(ctx, "id,email,phone\nada,key1@example.com,+14155550142");
  const { data } = (await api("GET", "/recipients/ada/consent-history")).body;
  expect(data).toMatchObject([
    { what: "added the phone number +14155550142" },
    { what: "changed the email address from key0@example.com to key1@example.com", actor: "Billing" },
    { what: "changed the email address from one@example.com to key0@example.com", actor: "Checkout" },
    { what: "removed the phone number +442079460958" },
    {
      what: `changed the email address from ${own} to one@example.com`,
      source: "api",
      actor: "BELFRY_API_KEY",
    },
  ]);
});

it.each(["known", "erased"])(
  "leaves someone in marketing after a slip to a %s leaver's address",
  async (kind) => {
    const { ctx, api, move, outcome } = await withLeaver();
    if (kind === "erased") await api("DELETE", "/recipients/bob");
    for (const [days, corrected] of [
      [30, own],
      [1, "third@example.com"],
    ] as const) {
      await move("ada", leavers);
      expect(await outcome("offer", "ada")).toBe("opted_out");
      ctx.clock.advance({ days });
      await move("ada", corrected);
      expect(await outcome("offer", "ada")).toBe("sent");
    }
    expect((await api("GET", "/recipients/ada/preferences")).body.channels).toEqual({});
    await move("again", leavers);
    expect(await outcome("offer", "again")).toBe("opted_out");
  },
);

it("leaves someone in marketing after a leaver is given their address by a slip", async () => {
  const { move, outcome } = await withLeaver();
  await move("bob", own);
  await move("bob", leavers);
  expect([await outcome("offer", "ada"), await outcome("offer", "bob")]).toEqual(["sent", "opted_out"]);
});

it("keeps out whoever left while the address was theirs, or was added with it", async () => {
  const { api, move, outcome } = await withLeaver();
  await move("twin", leavers);
  await move("twin", "twin@example.com");
  await move("ada", leavers);
  await api("PATCH", "/recipients/ada/preferences", { allMarketing: false });
  await move("ada", own);
  expect([await outcome("offer", "twin"), await outcome("offer", "ada")]).toEqual(["opted_out", "opted_out"]);
});

import { expect, it } from "vitest";
import { startFcm } from "#e2e/emulators/fcm.ts";
import { openShop, person } from "#worker/scenarios/testing.ts";

it("takes an app's receipts in any order and any number of times, and never costs a long push its delivery", async () => {
  const shop = await openShop();
  const fcm = await shop.provider("fcm", startFcm);
  await shop.api("PUT", "/recipients/u_1", person(1));
  await shop.api("POST", "/recipients/u_1/devices", { platform: "fcm", token: "a-device" });
  async function push(n: string): Promise<{ id: string; path: string | undefined }> {
    const id = await shop.sendNow("u_1", { channels: ["push"], data: { n } });
    const { message } = JSON.parse(fcm.received.at(-1)!.raw);
    return { id, path: message.data.receiptUrl?.replace(shop.ctx.config.url, "") };
  }
  async function after(id: string, ...paths: string[]): Promise<string[]> {
    for (const path of paths) expect((await shop.request("POST", path)).status).toBe(204);
    const { timeline } = await shop.delivery(id, "push");
    return timeline.map(({ type }: { type: string }) => type).slice(2);
  }

  const [one, two] = [await push("1"), await push("2")];
  const opened = `${two.path}?event=opened`;
  expect(await after(one.id, one.path!, one.path!)).toEqual(["sent", "delivered"]);
  expect(await after(two.id, opened)).toEqual(["sent", "delivered", "opened"]);
  expect(await after(two.id, two.path!, opened)).toEqual(["sent", "delivered", "opened"]);
  expect(await shop.totals()).toEqual({ delivered: 2 });

  const mixed = `${one.path!.split(".")[0]}.${two.path!.split(".")[1]}`;
  expect((await shop.request("POST", mixed)).status).toBe(404);
  expect((await shop.request("POST", `${one.path}?event=seen`)).body.error.message).toContain("event");
  for (const method of ["OPTIONS", "POST"]) {
    const { headers } = await shop.request(method, one.path!, undefined, { origin: "https://shop.test" });
    expect(headers.get("access-control-allow-origin")).toBe("*");
  }

  const long = await push("é".repeat(1900));
  expect(long.path).toBeUndefined();
  expect(await after(long.id)).toEqual(["sent"]);
});

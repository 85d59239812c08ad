import { expect, it } from "vitest";
import { runUntilIdle } from "#worker/testing.ts";
import { handleSmsReplies, suppress } from "./suppressions.ts";
import type { Suppression } from "./suppression-list.ts";
import { openShop } from "./testing.ts";

const from = "+442079460958";

it("adds, finds and lifts an address however it is typed", async () => {
  const { api, outcome, history } = await openShop();
  await api("PATCH", "/settings", { defaultCountry: "GB" });
  const added = await api("POST", "/suppressions", { address: " Ada@EXAMPLE.com", detail: "Asked us to" });
  expect(added).toMatchObject({
    status: 201,
    body: { channel: "email", address: "ada@example.com", reason: "manual" },
  });
  expect((await api("POST", "/suppressions", { address: "ada@example.com" })).body).toEqual(added.body);
  const noted = { address: "ada@example.com", detail: "Never lift this", createOnly: true };
  expect(await api("POST", "/suppressions", noted)).toMatchObject({
    status: 409,
    body: { error: { details: [{ field: "address", message: expect.stringContaining("Asked us to") }] } },
  });
  await api("POST", "/suppressions", { address: "020 7946 0958", channel: "sms", reason: "hard_bounce" });
  expect(await outcome("code", "ada")).toBe("manual");

  const found = async (query: string): Promise<string[]> =>
    ((await api("GET", `/suppressions?${query}`)).body.data as Suppression[]).map((row) => row.address);
  expect(await found("address=ADA@example.com")).toEqual(["ada@example.com"]);
  expect(await found("q=DA@EX")).toEqual(["ada@example.com"]);
  expect(await found("q=020 7946")).toEqual([from]);
  expect(await found("q=%25")).toEqual([]);
  expect(await found("recipient=ada&channel=sms")).toEqual([from]);
  expect(await found(`address=${from}`)).toEqual([from]);

  expect((await api("DELETE", "/suppressions?address=ada@example.com&reason=complaint")).status).toBe(404);
  expect((await api("DELETE", "/suppressions?address=Ada@example.com")).status).toBe(204);
  expect(await outcome("code", "ada")).toBe("sent");
  expect(await history("ada")).toEqual([
    "suppressed email (added by the team) (api)",
    "suppressed SMS (hard bounce) (api)",
    "lifted the suppression of email (added by the team) (api)",
  ]);
});

it("refuses what is not an address of its channel", async () => {
  const { api } = await openShop();
  const cases = {
    address: { address: "ada at example" },
    channel: { address: from, channel: "email" },
    reason: { address: "ada@example.com", reason: "sms_stop" },
  };
  for (const [field, body] of Object.entries(cases)) {
    expect((await api("POST", "/suppressions", body)).body.error.details).toMatchObject([{ field }]);
  }
  expect((await api("DELETE", "/suppressions")).status).toBe(422);
  expect((await api("GET", "/suppressions/export?reason=whim")).status).toBe(422);
});

it("exports every row safely, in a form that imports again", async () => {
  const { ctx, api } = await openShop();
  const bounced = Array.from({ length: 1200 }, (_, index) => `dead${index}@example.com`);
  await suppress(
    ctx,
    ctx.db,
    bounced.map((address) => ({ channel: "email", address, reason: "hard_bounce" })),
    "provider",
  );
  await api("POST", "/suppressions", { address: from, reason: "sms_stop", detail: "=1+1" });
  const csv: string = (await api("GET", "/suppressions/export")).body;
  expect(new Set(csv.trim().split("\r\n")).size).toBe(1202);
  expect(csv).toContain(`'${from},sms,sms_stop,'=1+1,api`);

  const other = await openShop();
  await other.call("POST", "/api/v1/imports?status=suppressed", csv, { "content-type": "text/csv" });
  await runUntilIdle(other.ctx);
  expect(await other.ctx.prisma.suppression.count({ where: { reason: "hard_bounce" } })).toBe(1200);
  expect(await other.outcome("receipt", "ada", "sms")).toBe("sms_stop");
});

it("honours stop and start words, and start lifts nothing else", async () => {
  const { ctx, api, outcome, history } = await openShop();
  const reply = (body: string): Promise<void> => handleSmsReplies(ctx, [{ from, body }]);
  await reply("Please don't stop");
  expect(await outcome("receipt", "ada", "sms")).toBe("sent");
  await reply(" Stop. ");
  await reply("OPT-OUT");
  expect([await outcome("code", "ada", "sms"), await outcome("offer", "ada")]).toEqual(["sms_stop", "sent"]);
  await api("POST", "/suppressions", { address: from });
  await reply("start");
  expect(await outcome("receipt", "ada", "sms")).toBe("manual");
  expect((await history("ada")).filter((line) => line.endsWith("(sms_reply)"))).toEqual([
    "suppressed SMS (replied STOP) (sms_reply)",
    "lifted the suppression of SMS (replied STOP) (sms_reply)",
  ]);
});

it("finds a number however it is typed", async () => {
  const { api } = await openShop();
  await api("POST", "/suppressions", { address: from });
  for (const q of ["020 7946", "+44 (0)20 7946 0958"]) {
    const { body } = await api("GET", `/suppressions?q=${encodeURIComponent(q)}`);
    expect(body.data, q).toMatchObject([{ address: from }]);
  }
});

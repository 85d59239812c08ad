import { expect, it } from "vitest";
import { startFcm } from "#e2e/emulators/fcm.ts";
import { startResend } from "#e2e/emulators/resend.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { alertsOf, openShop, person, type Shop } from "#worker/scenarios/testing.ts";
import { runFor } from "#worker/testing.ts";
import { addPeople } from "#server/sending/campaigns/testing.ts";
import { announceAlerts, sendTestAlert } from "#server/insight/alerts/announce.ts";
import { sql } from "#server/platform/db/sql.ts";
import { sendTestMessage } from "../setup/test-send.ts";
import { isAllowed, parseAllowList } from "./allow-list.ts";
import { getAllowList, storeAllowList, storedAllowList } from "./store.ts";

async function sandboxed({ api }: Shop): Promise<string[]> {
  return (await api("GET", "/sandbox/messages")).data.map(({ to }: { to: string }) => to).toSorted();
}

it("reads the list as people type it, and matches nothing wider", () => {
  const list = parseAllowList(" Ada@Example.com; *@Team.example  qa.example,+1 (415) 555-0123,\npush:u_1,");
  expect(list).toEqual(["ada@example.com", "@team.example", "@qa.example", "+14155550123", "push:u_1"]);
  for (const text of [",", "*", "ada@", "4155550123", "@"])
    expect(parseAllowList(text), text).toBeUndefined();

  const emails = [
    "ada@example.com",
    "bo@team.example",
    "bo@example.com",
    "bo@myteam.example",
    "bo@a.team.example",
  ];
  expect(emails.filter((to) => isAllowed(list, "email", to))).toEqual(emails.slice(0, 2));
  expect(["u_1", "u_12", "ada@example.com"].filter((to) => isAllowed(list, "push", to))).toEqual(["u_1"]);
});

it("keeps in the sandbox, visibly, whatever is for someone who is not listed", async () => {
  const allowTo = ["@team.example", person(1).email, person(1).phone, "push:u_1"];
  const shop = await openShop({ config: { allowTo } });
  const [smtp, spare] = [
    await shop.provider("mail", startSmtp),
    await shop.provider("spare", startSmtp, { priority: 1 }),
  ];
  const [twilio, fcm] = [await shop.provider("twilio", startTwilio), await shop.provider("fcm", startFcm)];
  for (const n of [1, 2]) {
    await shop.api("PUT", `/recipients/u_${n}`, { ...person(n), id: undefined });
    await shop.api("POST", `/recipients/u_${n}/devices`, { platform: "fcm", token: `token-${n}` });
  }
  const email = {
    cc: ["cc@team.example", "cc@example.com"],
    bcc: "bcc@example.com",
    headers: { "Resent-To": "x@example.com" },
  };
  smtp.behave({ action: "refuseCredentials" });
  const listed = await shop.send("u_1", { channels: undefined, email });
  const unlisted = await shop.send("u_2", { channels: undefined, email });
  await shop.send("u_1", { address: { email: "new@example.com" } });
  await shop.api("POST", "/templates/order/test", { to: { email: "test@example.com" }, channels: ["email"] });
  await addPeople(shop.ctx, "all", 1);
  const campaign = await shop.campaign();
  await shop.api("POST", `/campaigns/${campaign}/start`);
  await runFor(shop.ctx, { seconds: 5 }, { chores: 1 });

  await shop.api("PATCH", "/settings", { alerts: { email: "ops@example.com" } });
  expect((await sendTestAlert(shop.ctx, {})).data[0]?.error).toContain("BELFRY_ALLOW_TO");
  await expect(sendTestMessage(shop.ctx, { key: "spare", to: "x@example.com" })).rejects.toThrow(
    "BELFRY_ALLOW_TO",
  );
  await expect(sendTestMessage(shop.ctx, { key: "fcm", to: "token-2" })).rejects.toThrow("BELFRY_ALLOW_TO");

  const called = [smtp, spare, twilio, fcm].flatMap(({ requests }) => requests.flat());
  expect(new Set(called)).toEqual(new Set([person(1).email, "cc@team.example", person(1).phone, "token-1"]));
  expect(spare.received[0]?.raw).not.toMatch(/cc@example\.com|x@example\.com/);
  expect(await sandboxed(shop)).toEqual(
    [
      person(2).phone,
      "token-2",
      ...["all-1", "bcc", "cc", "new", "p2", "test"].map((name) => `${name}@example.com`),
    ].toSorted(),
  );

  const diverted = await shop.delivery(unlisted);
  expect(diverted).toMatchObject({ state: "sent", sandbox: true, provider: "sandbox-email" });
  expect(diverted.explanation).toContain("listed");
  expect(await shop.delivery(listed)).toMatchObject({
    sandbox: false,
    timeline: expect.arrayContaining([
      expect.objectContaining({ detail: expect.stringContaining("cc@example.com, bcc@example.com") }),
    ]),
  });
  expect(await shop.api("GET", "/settings/allow-to")).toMatchObject({ allowTo });
  await shop.totals();
});

it("holds a running process that was started without it, until it is lifted", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  const reached = async (n: number): Promise<string[]> => {
    const before = smtp.requests.length;
    await shop.sendNow(person(n), { email: { bcc: ["bo@team.example", "bcc@example.com"] } });
    return smtp.requests.slice(before).flat();
  };
  expect(await reached(1)).toHaveLength(3);

  await storeAllowList(shop.ctx, ["@team.example", person(1).email]);
  expect(await reached(1)).toEqual([person(1).email, "bo@team.example"]);
  expect(await reached(2)).toEqual([]);
  await expect(sendTestMessage(shop.ctx, { key: "mail", to: "x@example.com" })).rejects.toThrow(
    "BELFRY_ALLOW_TO",
  );
  expect((await shop.api("GET", "/settings/allow-to")).allowTo).toHaveLength(2);

  await storeAllowList(shop.ctx, null);
  expect(await reached(2)).toHaveLength(3);
});

it("is put back by a process that has it, when the database loses it", async () => {
  const shop = await openShop({ config: { allowTo: ["@team.example"] } });
  const smtp = await shop.provider("mail", startSmtp);
  for (const n of [1, 2]) {
    await storeAllowList(shop.ctx, null);
    await shop.sendNow(person(n));
    expect(await storedAllowList(shop.ctx.db)).toEqual(["@team.example"]);
  }
  expect(smtp.requests).toEqual([]);
});

it("repeats no request in doubt for someone unlisted, needs no provider, and obeys a pause", async () => {
  const shop = await openShop();
  const resend = await shop.provider("resend", startResend);
  resend.behave({ action: "drop", times: 1 });
  const inDoubt = await shop.sendNow(person(1));

  await storeAllowList(shop.ctx, ["@team.example"]);
  await shop.send(person(2), { channels: ["sms"] });
  await runFor(shop.ctx, { seconds: 5 }, { chores: 1 });
  expect(resend.requests).toHaveLength(1);
  expect(await shop.delivery(inDoubt)).toMatchObject({ state: "sent", sandbox: true });

  await shop.api("POST", "/operations/pause", {});
  await shop.sendNow(person(3));
  expect(await sandboxed(shop)).toEqual([person(2).phone, person(1).email]);
});

it("pauses the webhooks of a copy of production, and not those that staging adds", async () => {
  const { ctx, api } = await openShop();
  await api("PUT", "/webhooks/production", { url: "http://127.0.0.1:1/production" });
  await storeAllowList(ctx, ["@team.example"]);
  await api("PUT", "/webhooks/staging", { url: "http://127.0.0.1:1/staging" });
  await storeAllowList(ctx, ["@qa.example"]);
  expect((await api("GET", "/webhooks")).data).toMatchObject([
    { key: "production", paused: true },
    { key: "staging", paused: false },
  ]);
});

it("tells production's on-call of no alert, and tells the destination that staging sets", async () => {
  const shop = await openShop();
  const { ctx, api } = shop;
  const production = await alertsOf(shop);
  await api("PATCH", "/settings", { alerts: { email: "on-call@team.example" } });
  await ctx.db.query(sql`
    insert into belfry.alerts (kind, key, message, opened_at, announce_at)
    values ('no_provider', 'email', 'Copied', ${ctx.clock.now()}, ${ctx.clock.now()})`);

  ctx.config.allowTo = ["@team.example"];
  await announceAlerts(ctx);
  expect((await api("GET", "/settings")).alerts).toEqual({});

  const staging = await alertsOf(shop);
  await storeAllowList(ctx, ["@qa.example"]);
  await sendTestAlert(ctx, {});
  expect([production.length, staging.length]).toEqual([0, 1]);
});

it("suspends the alert destinations for a stray list, and brings them back when it is lifted", async () => {
  const { ctx, api } = await openShop();
  const alerts = { email: "on-call@example.com", webhookUrl: "http://127.0.0.1:1/alerts" };
  await api("PATCH", "/settings", { alerts });
  await storeAllowList(ctx, ["@team.example"]);
  await storeAllowList(ctx, ["@qa.example"]);
  expect(await getAllowList(ctx, {})).toMatchObject({ alertsSuspended: true });
  await storeAllowList(ctx, null);
  expect((await api("GET", "/settings")).alerts).toEqual(alerts);

  await storeAllowList(ctx, ["@team.example"]);
  await api("PATCH", "/settings", { alerts: { email: "new@team.example" } });
  await storeAllowList(ctx, null);
  expect((await api("GET", "/settings")).alerts).toEqual({ ...alerts, email: "new@team.example" });
  expect(await getAllowList(ctx, {})).toEqual({ allowTo: null, alertsSuspended: false });
});

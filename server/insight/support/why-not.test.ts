import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { openShop, person, range, type Shop } from "#worker/scenarios/testing.ts";
import { runFor, runUntilIdle } from "#worker/testing.ts";
import { addPeople } from "#server/sending/campaigns/testing.ts";
import { sql } from "#server/platform/db/sql.ts";
import { storeAllowList } from "#server/providers/staging/store.ts";
import { dryRun } from "./dry-run.ts";

type Answer = ReturnType<Shop["api"]>;

const ask = (shop: Shop, id: string, about: string): Answer =>
  shop.api("GET", `/recipients/${id}/why-not?${about}`);

async function start(shop: Shop, id: number): Promise<void> {
  await shop.api("POST", `/campaigns/${id}/start`);
  await runUntilIdle(shop.ctx);
}

it("says which part of a campaign's audience left someone out", async () => {
  const shop = await openShop();
  const { ctx, api } = shop;
  const pro = { plan: "Pro", spend: 500 };
  await addPeople(ctx, "all", [
    { id: "in", attributes: pro },
    { id: "free", attributes: { plan: "Free", spend: 500 } },
    { id: "upgraded", attributes: { plan: "Free", spend: 500 } },
    { id: "french", locale: "fr" },
  ]);
  await addPeople(ctx, "staff", [{ id: "colleague", attributes: pro }]);
  await addPeople(ctx, "fans", [{ id: "left" }]);
  await ctx.db.query(sql`update belfry.list_members set state = 'unsubscribed' where list_id = 3`);
  const big = {
    any: [
      { field: "attributes.spend", op: "gt", value: 100 },
      { field: "locale", op: "eq", value: "de" },
    ],
  };
  await api("PUT", "/segments/pro", {
    name: "Pros",
    filter: { all: [{ field: "attributes.plan", op: "eq", value: "pro" }, big] },
  });
  const id = await shop.campaign({
    audience: { include: [{ segment: "pro" }, { list: "fans" }], exclude: [{ list: "staff" }] },
  });
  const why = (who: string): Answer => ask(shop, who, `campaign=${id}`);
  expect(await why("in")).toMatchObject({ verdict: "not_started", audience: [{ matches: true }, {}, {}] });

  await start(shop, id);
  ctx.clock.advance({ hours: 1 });
  await api("PUT", "/recipients/upgraded", { attributes: pro });
  await api("PUT", "/recipients/new", { email: "new@example.com", attributes: pro });
  await addPeople(ctx, "fans", [{ id: "fan" }]);

  expect(await why("in")).toMatchObject({ verdict: "has_delivery", deliveries: [{ state: "sent" }] });
  expect(await why("free")).toMatchObject({
    verdict: "not_in_audience",
    explanation:
      "Not sent: they are not in the segment Pros, as they do not meet “plan is pro” (theirs is Free); and they are not on the list fans.",
  });
  expect((await why("french")).audience[0].conditions).toEqual([
    { text: "plan is pro", theirValue: "empty" },
    { text: "spend is more than 100", theirValue: "empty" },
    { text: "Language is de", theirValue: "fr" },
  ]);
  expect((await why("left")).explanation).toContain("they left the list fans on 1 March at 12:00:00 UTC");
  expect(await why("colleague")).toMatchObject({
    verdict: "excluded",
    explanation: expect.stringContaining("list staff"),
  });
  const late = {
    fan: "joined the list fans on 1 March at 13:00:00 UTC",
    new: "were added on 1 March at 13:00:00 UTC",
    upgraded: "came to fit its audience",
  };
  for (const [who, words] of Object.entries(late))
    expect(await why(who)).toMatchObject({
      verdict: "joined_late",
      explanation: expect.stringContaining(words),
    });

  await api("DELETE", "/segments/pro");
  expect((await why("free")).verdict).toBe("not_in_audience");
  expect((await shop.request("GET", "/api/v1/recipients/in/why-not")).status).toBe(422);
  expect((await shop.request("GET", "/api/v1/recipients/in/why-not?campaign=99")).status).toBe(404);
});

it("accounts for everyone in a dripping campaign, and foretells each turn", async () => {
  const shop = await openShop();
  await addPeople(shop.ctx, "all", 12);
  const id = await shop.campaign({ ratePerSecond: 1 / 60, holdOutPercent: 30 });
  await shop.ctx.db.query(sql`update belfry.campaigns set seed = 1`);
  await start(shop, id);
  const everyone = (): Promise<Awaited<Answer>[]> =>
    Promise.all(range(12, 1).map((n) => ask(shop, `all-${n}`, `campaign=${id}`)));
  const count = (verdicts: { verdict: string }[], kind: string): number =>
    verdicts.filter(({ verdict }) => verdict === kind).length;

  const early = await everyone();
  const { progress } = await shop.api("GET", `/campaigns/${id}`);
  expect(["has_delivery", "not_reached_yet", "held_out"].map((kind) => count(early, kind))).toEqual([
    progress.reached,
    progress.notYetReached,
    progress.heldOut,
  ]);
  expect(progress.heldOut).toBeGreaterThan(0);

  await runFor(shop.ctx, { seconds: 200 }, { chores: 1 });
  await shop.api("POST", `/campaigns/${id}/pause`);
  const later = await everyone();
  const errors = later.flatMap(({ deliveries: [delivery] }, n) =>
    delivery && early[n].expectedAt
      ? [Math.abs(Date.parse(delivery.createdAt) - Date.parse(early[n].expectedAt))]
      : [],
  );
  expect(errors).toHaveLength(3);
  expect(Math.max(...errors)).toBeLessThan(2000);
  expect(later.find(({ verdict }) => verdict === "not_reached_yet").explanation).toContain("paused");

  await shop.api("POST", `/campaigns/${id}/cancel`);
  expect(count(await everyone(), "cancelled")).toBe(count(later, "not_reached_yet"));
});

it("says what became of the latest request for a template, or that there was none", async () => {
  const shop = await openShop();
  const { ctx, api, request } = shop;
  await api("PUT", "/recipients/u_1", { email: "p1@example.com" });
  const after = async (act: () => Promise<unknown>, template = "order"): Answer => {
    ctx.clock.advance({ seconds: 1 });
    await act();
    await runUntilIdle(ctx);
    return ask(shop, "u_1", `template=${template}`);
  };

  expect((await after(() => shop.send(person(2)))).verdict).toBe("never_asked");
  await ctx.db.query(sql`select belfry.notify('order', 'u_1', options => '{"lane": "slow"}')`);
  expect((await ask(shop, "u_1", "template=order")).nextStep).toContain("outbox");
  expect(await after(async () => {})).toMatchObject({
    verdict: "refused",
    notifications: [{ state: "failed" }],
  });
  const scheduled = await after(() => shop.send("u_1", { sendAt: "2027-03-01T15:00:00Z", cancelKey: "k" }));
  expect(scheduled).toMatchObject({ verdict: "scheduled", expectedAt: "2027-03-01T15:00:00.000Z" });
  const cancelled = await after(() => api("POST", "/notifications/cancel", { cancelKey: "k" }));
  expect(cancelled.verdict).toBe("cancelled");
  const noCode = { template: "otp", to: "u_1" };
  const refused = await after(() => request("POST", "/api/v1/notifications", noCode), "otp");
  expect(refused).toMatchObject({ verdict: "refused", nextStep: expect.stringContaining("data.code") });

  ctx.clock.advance({ seconds: 1 });
  await shop.send({ email: "p1@example.com" });
  expect((await ask(shop, "u_1", "template=order")).explanation).toBe("Waiting for its turn to be sent.");
  expect(await after(async () => {})).toMatchObject({
    verdict: "has_delivery",
    deliveries: [{ state: "sent" }],
  });

  const content = { en: { email: { subject: "{{ digest.count }} comments", html: "<p>New</p>" } } };
  await api("PUT", "/templates/comment", {
    category: "transactional",
    digest: { windowSeconds: 60 },
    content,
  });
  const comment = (): Promise<string> => shop.send("u_1", { template: "comment" });
  await comment();
  expect(await after(comment, "comment")).toMatchObject({
    verdict: "in_digest",
    expectedAt: expect.any(String),
  });
  const merged = await comment();
  expect(await after(() => runFor(ctx, { seconds: 61 }, { chores: 1 }), "comment")).toMatchObject({
    verdict: "in_digest",
    explanation: expect.stringMatching(/^3 of these were merged into one digest/),
  });
  expect((await api("GET", `/notifications/${merged}`)).explanation).toContain("merged");
  expect(await shop.deliveries(`q=${merged}`)).toMatchObject([{ template: "comment" }]);
});

/** A lease runs out by the real clock, which a slow machine would show as "no worker is running". */
async function keepWorkerAlive({ ctx }: Shop): Promise<void> {
  await ctx.db.query(sql`
    insert into belfry.workers (id, host, pid, lanes, seen_at)
    values (gen_random_uuid(), 'test', 0, enum_range(null::belfry.lane), now() + interval '1 hour')`);
}

it("foretells on each channel what a real send then does, and changes nothing", async () => {
  const shop = await openShop();
  const { ctx, api } = shop;
  await shop.provider("mail", startSmtp);
  await shop.provider("texts", startTwilio);
  const preferences = [
    {},
    { channels: { sms: false } },
    { allMarketing: false },
    { quietHours: { from: "11:00", to: "14:00" } },
    { pausedUntil: "2027-04-01T00:00:00Z" },
    { maxPerWeek: 1 },
    {},
  ];
  for (const [n, choice] of preferences.entries()) {
    const { id, ...addresses } = person(n);
    await api("PUT", `/recipients/${id}`, addresses);
    await api("PATCH", `/recipients/${id}/preferences`, choice);
  }
  await api("POST", "/suppressions", { address: "p6@example.com" });
  expect((await api("GET", "/recipients/u_0/dry-run?template=order")).channels[0].explanation).toBe(
    "It would wait: no worker is running.",
  );
  await keepWorkerAlive(shop);

  const states = { send: "sent", wait: "queued", suppress: "suppressed" } as Record<string, string>;
  const reasons = new Set<string>();
  for (const template of ["news", "news", "order"]) {
    const foretold = await Promise.all(
      preferences.map((_, n) => api("GET", `/recipients/u_${n}/dry-run?template=${template}`)),
    );
    const ids = await Promise.all(
      preferences.map((_, n) => shop.send(`u_${n}`, { template, channels: undefined })),
    );
    await runUntilIdle(ctx);
    const deliveries = await shop.deliveries();
    for (const [n, { channels }] of foretold.entries()) {
      for (const { channel, outcome, reason } of channels) {
        const delivery = deliveries.find((one) => one.notificationId === ids[n] && one.channel === channel);
        expect({ state: delivery?.state.replace("delivered", "sent"), reason: delivery?.reason }).toEqual({
          state: states[outcome],
          reason,
        });
        reasons.add(reason);
      }
    }
  }
  const met = ["no_address", "opted_out", "not_opted_in", "quiet_hours", "paused", "frequency_cap", "manual"];
  expect(reasons).toEqual(new Set([null, ...met]));
  expect((await api("GET", "/recipients/u_3/dry-run?template=news")).channels[0].explanation).toBe(
    "It would wait, as it is their quiet hours, and go on 1 March at 14:00:00 UTC.",
  );
});

it("foretells the SMS budget, the allow list, routing, quotas, digests and escalations", async () => {
  const shop = await openShop();
  const { ctx, api } = shop;
  await shop.provider("mail", startSmtp, { dailyQuota: 1, lanes: ["critical"] });
  await shop.provider("texts", startTwilio);
  const { id, ...addresses } = person(0);
  await api("PUT", `/recipients/${id}`, addresses);
  await keepWorkerAlive(shop);
  const foretold = async (template: string, channel: string): Answer =>
    (await api("GET", `/recipients/${id}/dry-run?template=${template}`)).channels.find(
      (one: { channel: string }) => one.channel === channel,
    );

  expect((await foretold("otp", "email")).explanation).toBe("It would be sent to p0@example.com.");
  expect((await foretold("order", "email")).explanation).toContain(
    "no email provider takes the standard lane",
  );

  const content = { en: { email: { subject: "Hi", markdown: "Hi" }, sms: { body: "Hi" } } };
  const escalation = [{ channel: "sms", afterSeconds: 600 }];
  await api("PUT", "/templates/page", { category: "transactional", content, escalation });
  await api("PUT", "/templates/likes", { category: "transactional", content, digest: { windowSeconds: 60 } });
  expect(await foretold("page", "sms")).toMatchObject({ outcome: "wait", reason: "escalation" });
  expect((await foretold("likes", "sms")).explanation).toContain("up to 1 minute to be merged into a digest");
  await api("PATCH", `/recipients/${id}/preferences`, { channels: { email: false } });
  expect(await foretold("page", "sms")).toMatchObject({ outcome: "send" });

  await api("PATCH", "/settings", { sms: { dailyBudget: 1 } });
  const code = { template: "otp", channels: ["email", "sms"], data: { code: 1 } };
  await shop.send(id, code);
  await runUntilIdle(ctx);
  expect(await foretold("otp", "sms")).toMatchObject({ outcome: "suppress", reason: "sms_budget" });
  expect(await foretold("order", "sms")).toMatchObject({
    outcome: "wait",
    until: "2027-03-02T00:00:00.000Z",
  });
  expect((await foretold("otp", "email")).explanation).toContain("quota is used up");
  const second = await shop.send(id, code);
  await runUntilIdle(ctx);
  expect(await shop.delivery(second, "sms")).toMatchObject({ state: "suppressed", reason: "sms_budget" });
  expect((await shop.delivery(second)).explanation).toContain("quota is used up");

  await storeAllowList(ctx, ["@team.example"]);
  const { channels } = await dryRun(ctx, { id, template: "otp" });
  expect(channels.slice(0, 2).map(({ nextStep }) => nextStep)).toEqual(
    range(2).map(() => "BELFRY_ALLOW_TO does not list them."),
  );
});

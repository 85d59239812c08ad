import fc from "fast-check";
import { expect, it } from "vitest";
import type { Received } from "#e2e/emulators/emulator.ts";
import { startFcm } from "#e2e/emulators/fcm.ts";
import { startResend } from "#e2e/emulators/resend.ts";
import { openShop, person, type Shop } from "#worker/scenarios/testing.ts";
import { runFor, runUntilIdle } from "#worker/testing.ts";
import { addPeople, browser, trackedPaths } from "../campaigns/testing.ts";
import type { DeliveryView } from "#server/ledger/deliveries/views.ts";
import { sql } from "#server/platform/db/sql.ts";
import { channels } from "#server/channels/registry.ts";
import type { TestResponse } from "#server/testing.ts";
import { pathOfKey, stepsFor } from "#server/content/definition/timing.ts";

const notice = { title: "Mention", body: "Ada mentioned you" };
const content = { inApp: notice, email: { subject: "Mention", html: "<p>Ada</p>" }, sms: { body: "Ada" } };
const escalation = [
  { channel: "inApp", afterSeconds: 0 },
  { channel: "email", afterSeconds: 600 },
  { channel: "sms", afterSeconds: 3600 },
];
const mention = { category: "transactional", expiresAfterSeconds: 60, escalation, content: { en: content } };

async function mentionShop(definition: object = mention): Promise<Shop> {
  const shop = await openShop();
  await shop.api("PUT", "/templates/mention", definition);
  const send: Shop["send"] = (to, more) =>
    shop.send(to, { template: "mention", channels: undefined, ...more });
  return { ...shop, send };
}

async function statesOf({ api }: Pick<Shop, "api">, id: string): Promise<Record<string, string>> {
  const { deliveries } = await api("GET", `/notifications/${id}`);
  return Object.fromEntries(
    deliveries.map(({ channel, state, reason }: DeliveryView) => [
      channel,
      reason ? `${state} ${reason}` : state,
    ]),
  );
}

const waits = "queued escalation";
const stopped = "cancelled already_seen";
const once = { chores: 1 };

it("takes each step in its time, until it is read or cancelled, and counts no wait as latency or toward expiry", async () => {
  const shop = await mentionShop();
  const [unread, read] = [await shop.send(person(1)), await shop.send(person(2))];
  const cancelled = await shop.send(person(3), { cancelKey: "k" });
  const brief = await shop.send(person(4), { expiresAt: "2027-03-01T12:30:00Z" });
  const narrowed = await shop.send(person(5), { channels: ["email", "sms"] });
  await runFor(shop.ctx, { seconds: 599 }, once);
  expect(await statesOf(shop, unread)).toEqual({ inApp: "sent", email: waits, sms: waits });
  expect(await statesOf(shop, narrowed)).toEqual({ email: "sent", sms: waits });
  expect((await shop.delivery(unread)).explanation).toMatch(/only if they have not read.*12:10:00/);

  await shop.api("POST", "/recipients/u_2/inbox/read", {});
  await shop.api("POST", "/notifications/cancel", { cancelKey: "k" });
  await runUntilIdle(shop.ctx);
  expect(await statesOf(shop, read)).toMatchObject({ email: stopped, sms: stopped });
  expect(await statesOf(shop, cancelled)).toEqual({ inApp: "sent", email: "cancelled", sms: "cancelled" });
  expect(await statesOf(shop, unread)).toMatchObject({ email: waits });

  await runFor(shop.ctx, { seconds: 1 }, once);
  expect(await statesOf(shop, unread)).toMatchObject({ email: "sent", sms: waits });
  await runFor(shop.ctx, { minutes: 50 }, once);
  expect(await statesOf(shop, unread)).toMatchObject({ sms: "sent" });
  expect(await statesOf(shop, brief)).toMatchObject({ email: "sent", sms: "cancelled expired" });
  expect(await shop.totals()).toMatchObject({ cancelled: 5 });
  expect(await shop.ctx.db.query(sql`select max(latency_ms) as ms from belfry.deliveries`)).toEqual([
    { ms: 0 },
  ]);
  expect(await shop.ctx.db.query(sql`select from belfry.backlog`)).toEqual([]);

  await shop.api("POST", `/deliveries/${(await shop.delivery(read, "sms")).id}/resend`);
  await runUntilIdle(shop.ctx);
  expect(await shop.deliveries("recipient=u_2&channel=sms&state=sent")).toHaveLength(1);
});

it("stops for a person's open, not for a machine's, and moves on after a bounce or a suppression", async () => {
  const shop = await mentionShop({
    ...mention,
    escalation: [{ channel: "sms", afterSeconds: 3600 }],
    content: { en: { ...content, inApp: undefined } },
  });
  await shop.api("PUT", "/providers/texts", { type: "sandbox", config: { channel: "sms" } });
  const resend = await shop.provider("resend", startResend);
  await shop.api("PATCH", "/settings", { tracking: { ordinary: true } });
  const ids = [];
  for (const n of [1, 2, 3, 4]) ids.push(await shop.send(person(n)));
  const noEmail = await shop.send({ ...person(5), email: null });
  await runFor(shop.ctx, { seconds: 10 }, once);
  expect(await statesOf(shop, noEmail)).toEqual({ email: "suppressed no_address", sms: "sent" });

  const mailTo = (n: number): Received => resend.received.find(({ to }) => to === person(n).email)!;
  const open = async (n: number, headers: Record<string, string>): Promise<unknown> =>
    shop.request("GET", (await trackedPaths(resend, mailTo(n))).open, undefined, headers);
  await open(1, browser);
  await open(2, { "user-agent": "Mozilla/5.0" });
  await resend.report(mailTo(2), "opened");
  await resend.report(mailTo(3), "bounced");
  await runUntilIdle(shop.ctx);
  const sms = (await Promise.all(ids.map((id) => statesOf(shop, id)))).map((states) => states.sms);
  expect(sms).toEqual([stopped, waits, "sent", waits]);
  const { timeline } = await shop.delivery(ids[2]!, "sms");
  expect(timeline.map(({ type }: { type: string }) => type)).toEqual([
    "requested",
    "queued",
    "waited",
    "escalated",
    "sent",
  ]);

  // The claim looks for itself, in case the step falls due before anyone has reviewed it.
  await open(4, browser);
  await shop.ctx.db.query(sql`delete from belfry.escalation_checks`);
  await runFor(shop.ctx, { hours: 1 }, once);
  expect(await statesOf(shop, ids[3]!)).toMatchObject({ sms: stopped });
  expect(await statesOf(shop, ids[1]!)).toMatchObject({ sms: "sent" });
});

/** Sends an email that an SMS follows, and gives the links in each of its parts. */
async function emailThenSms(
  more: object = {},
  settings?: object,
): Promise<{ shop: Shop; id: string; inHtml: string[]; inText: string[] }> {
  const html = `<a href="https://shop.example/t/{{ data.thread }}">Reply</a> <a href="https://shop.example/in?k={{ data.key | base64_encode }}">Sign in</a>
    <a data-no-track href="https://shop.example/help">Help</a>`;
  const shop = await mentionShop({
    category: "transactional",
    escalation: [{ channel: "sms", afterSeconds: 3600 }],
    content: { en: { email: { subject: "Mention", html }, sms: content.sms } },
    ...more,
  });
  await shop.api("PUT", "/providers/texts", { type: "sandbox", config: { channel: "sms" } });
  const resend = await shop.provider("resend", startResend);
  if (settings) await shop.api("PATCH", "/settings", settings);
  const id = await shop.send(person(1), { data: { thread: 7, key: "abc" } });
  await runUntilIdle(shop.ctx);
  const sent = await resend.read(resend.received[0]!);
  const linksIn = (part = ""): string[] => part.match(/https?:[^\s"]+/g) ?? [];
  return { shop, id, inHtml: linksIn(sent.html), inText: linksIn(sent.text) };
}

const [thread, signIn, help] = ["t/7", "in?k=YWJj", "help"].map((path) => `https://shop.example/${path}`);
const tracked = expect.stringContaining("/t/c/");

it.each(["inHtml", "inText"] as const)(
  "stops at a person's click %s by default, and not at a scanner's",
  async (part) => {
    const { shop, id, ...links } = await emailThenSms();
    expect(links[part]).toEqual([tracked, tracked, help]);
    async function click(headers: Record<string, string>): Promise<string | undefined> {
      const response = await shop.request("GET", new URL(links[part][0]!).pathname, undefined, headers);
      expect(response.headers.get("location")).toBe(thread);
      await runFor(shop.ctx, { seconds: 60 }, once);
      return (await statesOf(shop, id)).sms;
    }
    expect(await click(browser)).toBe(waits);
    expect(await click({ "user-agent": "Barracuda Sentinel (EE)" })).toBe(waits);
    expect(await click(browser)).toBe(stopped);
  },
);

it.each([
  ["a link that holds a secret", { secretVariables: ["key"] }, undefined, [tracked, signIn, help]],
  ["a required category", { category: "security" }, undefined, [thread, signIn, help]],
  [
    "an email that is the last step",
    { escalation: [{ channel: "email", afterSeconds: 0 }] },
    undefined,
    [thread, signIn, help],
  ],
  ["a workspace that turned clicks off", {}, { tracking: { clicks: false } }, [thread, signIn, help]],
])("does not track %s", async (_, definition, settings, expected) => {
  expect(await emailThenSms(definition, settings)).toMatchObject({ inHtml: expected, inText: expected });
});

it("moves on from push only once every device has failed, and escalates a digest as one", async () => {
  const shop = await mentionShop({
    category: "transactional",
    digest: { windowSeconds: 5 },
    escalation: [{ channel: "inApp", afterSeconds: 600 }],
    content: { en: { push: notice, inApp: { title: "Mentions", body: "{{ digest.count }}" } } },
  });
  const fcm = await shop.provider("fcm", startFcm);
  fcm.behave({ action: "deadAddress", to: /^dead/ });
  for (const [n, tokens] of [
    [1, ["dead-1", "dead-2"]],
    [2, ["dead-3", "alive"]],
  ] as const) {
    await shop.api("PUT", `/recipients/u_${n}`, {});
    for (const token of tokens)
      await shop.api("POST", `/recipients/u_${n}/devices`, { platform: "fcm", token });
  }
  const [lost, , reached] = [await shop.send("u_1"), await shop.send("u_1"), await shop.send("u_2")];
  await runFor(shop.ctx, { seconds: 7 }, { chores: 7 });
  expect(await shop.delivery(lost, "inApp")).toMatchObject({ content: { body: "2" } });
  expect(await statesOf(shop, reached)).toMatchObject({ inApp: waits });
});

it("refuses steps without content, and campaigns that would have to escalate", async () => {
  const shop = await mentionShop({ ...mention, category: "marketing" });
  const push = { ...mention, escalation: [{ channel: "push", afterSeconds: 0 }] };
  expect((await shop.request("PUT", "/api/v1/templates/x", push)).body.error.message).toContain(
    "no push content",
  );

  await addPeople(shop.ctx, "all", 1);
  const start = async (more: object): Promise<TestResponse> => {
    const draft = await shop.api("POST", "/campaigns", {
      name: "C",
      template: "mention",
      audience: { list: "all" },
      ...more,
    });
    return shop.request("POST", `/api/v1/campaigns/${draft.id}/start`);
  };
  expect((await start({})).body.error.message).toContain("escalates");
  await start({ channels: ["email"] });
  await runFor(shop.ctx, { seconds: 2 }, once);
  expect(await shop.totals()).toEqual({ sent: 1 });

  await shop.api("PUT", "/templates/mention", {
    ...mention,
    category: "marketing",
    escalation: escalation.slice(0, 2),
  });
  const { changes } = await shop.api("GET", "/templates/mention/diff?from=1&to=2");
  expect(JSON.stringify(changes)).toContain("In-app at once, then email after 10 minutes");
});

it("starts as the template does, and delays no channel, whichever of them a send chooses", () => {
  const steps = fc.uniqueArray(
    fc.record({ channel: fc.constantFrom(...channels), afterSeconds: fc.nat(3) }),
    {
      selector: (step) => step.channel,
    },
  );
  fc.assert(
    fc.property(steps, fc.subarray([...channels], { minLength: 1 }), (given, chosen) => {
      const waitOf = (channel: string): number =>
        given.find((step) => step.channel === channel)?.afterSeconds ?? 0;
      const own = stepsFor(given, [...channels], chosen);
      expect(own.map((step) => step.channel).toSorted()).toEqual(chosen.toSorted());
      expect(own[0]?.afterSeconds).toBe(Math.min(...channels.map(waitOf)));
      expect(own.filter((step) => step.afterSeconds > waitOf(step.channel))).toEqual([]);
    }),
    { seed: 8 },
  );
});

it("reads a digest's key however it is spelt", () => {
  for (const key of ["post.id", " data.post.id ", "{{ data.post.id }}"])
    expect(pathOfKey(key)).toEqual(["post", "id"]);
  for (const key of ["", "a b", "{{ data.a }}-{{ data.b }}", "recipient.id"])
    expect(pathOfKey(key)).toBeUndefined();
});

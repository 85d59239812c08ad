import fc from "fast-check";
import { expect, it } from "vitest";
import { startFcm } from "#e2e/emulators/fcm.ts";
import { runFor, runUntilIdle } from "#worker/testing.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { TestCtx } from "#server/platform/runtime/testing.ts";
import { suppress } from "#server/audience/consent/suppressions.ts";
import { putProvider } from "#server/providers/setup/providers.ts";
import { started } from "#server/channels/testing.ts";
import { addDevice } from "#server/audience/recipients/devices.ts";
import { updateSettings } from "#server/workspace/settings/settings.ts";
import { putTemplate } from "#server/content/publishing/publish.ts";
import { testApi } from "#server/testing.ts";
import { getCampaign, updateCampaign } from "../manage/campaigns.ts";
import { startCampaign } from "../manage/steering.ts";
import { addPeople, putEmail, skip, type TestPerson, testShop } from "../testing.ts";
import { getRehearsal, listRehearsed, rehearseCampaign } from "./rehearsal.ts";

async function rehearsed(ctx: TestCtx, campaign: { id: number }): ReturnType<typeof getRehearsal> {
  await rehearseCampaign(ctx, campaign);
  await runUntilIdle(ctx);
  return getRehearsal(ctx, campaign);
}

/** Someone with no `topic` cannot be rendered. */
async function putOffer(ctx: TestCtx): Promise<void> {
  const text = "{{ recipient.attributes.topic }}";
  const email = { subject: text, html: "<p>Offer</p>" };
  const content = {
    en: { email, sms: { body: `${text} ${"long ".repeat(40)}` }, push: { title: text, body: "Offer" } },
    fr: { email },
  };
  await putTemplate(ctx, { key: "offer", category: "marketing", content });
  for (const channel of ["sms", "push"])
    await putProvider(ctx, { key: channel, type: "sandbox", config: { channel } });
}

const optional = <Value>(...values: Value[]): fc.Arbitrary<Value | undefined> =>
  fc.constantFrom(undefined, ...values);
const smsOptIn = { categories: { marketing: { sms: true } } };
const quietHours = { from: "11:00", to: "14:00" };
const people = fc.array(
  fc.record({
    mailbox: fc.option(fc.nat(20)),
    phone: fc.option(fc.nat(20)),
    devices: fc.nat(2),
    locale: optional("fr-CA", "de"),
    timeZone: optional("Asia/Tokyo", "Europe/Paris"),
    attributes: fc.constantFrom({}, { topic: "Boots" }, { topic: "Hats" }, { topic: "Coats" }),
    preferences: optional<TestPerson["preferences"]>(
      smsOptIn,
      { ...smsOptIn, quietHours },
      { ...smsOptIn, maxPerWeek: 1 },
      { allMarketing: false },
      { channels: { email: false } },
      { pausedUntil: "2030-01-01T00:00:00Z" },
    ),
  }),
  { minLength: 10, maxLength: 24 },
);

it("rehearses exactly what then happens", async () => {
  const { ctx, draft, start } = await testShop(0);
  await putOffer(ctx);
  let round = 0;

  await fc.assert(
    fc.asyncProperty(people, optional(25), async (given, holdOutPercent) => {
      const list = `round${++round}`;
      await skip(ctx, `2027-03-${10 + round}T12:00:00Z`);
      const audience = { list };
      const members = given.map(({ mailbox, phone, ...person }) => ({
        ...person,
        email: mailbox === null ? null : `${list}.${mailbox}@example.com`,
        phone: phone === null ? undefined : `+44770090${round}${100 + phone}`,
      }));
      await addPeople(ctx, list, members);
      for (const [index, { devices }] of given.entries()) {
        const id = `${list}-${index + 1}`;
        for (let device = 0; device < devices; device++)
          await addDevice(ctx, { id, platform: "fcm", token: `${id}-${device}` });
      }
      const bounce = { channel: "email", address: `${list}.1@example.com`, reason: "hard_bounce" } as const;
      await suppress(ctx, ctx.db, [bounce], "api");
      await start({ audience });
      await runUntilIdle(ctx);

      const campaign = await draft({ template: "offer", audience, holdOutPercent });
      const rehearsal = await rehearsed(ctx, campaign);
      expect((await getCampaign(ctx, campaign)).counts.queued).toBe(0);
      await startCampaign(ctx, campaign);
      await runUntilIdle(ctx);
      const waiting = (await getCampaign(ctx, campaign)).counts.queued;
      await skip(ctx, { hours: 2 });

      const real = await ctx.db.query<{ channel: string; state: string; detail: string; count: number }>(sql`
        select channel, case state when 'delivered' then 'sent' else state::text end as state,
          coalesce(reason, locale) as detail, count(*)
        from belfry.deliveries where campaign_id = ${campaign.id} group by 1, 2, 3`);
      const expected = rehearsal.channels.flatMap(({ channel, locales, suppressed, renderErrors }) => {
        const failed = renderErrors > 0 ? { render_error: renderErrors } : {};
        return Object.entries({ sent: locales, suppressed, failed }).flatMap(([state, counts]) =>
          Object.entries(counts).map(([detail, count]) => ({ channel, state, detail, count })),
        );
      });
      expect(new Set(real)).toEqual(new Set(expected));
      expect(waiting).toBeGreaterThanOrEqual(rehearsal.deferred);
      expect(await getCampaign(ctx, campaign)).toMatchObject({
        state: "finished",
        audienceSize: rehearsal.audienceSize,
        progress: { heldOut: rehearsal.heldOut },
      });
    }),
    { seed: 6, numRuns: 6, endOnFailure: true },
  );
});

it("reports waits, errors, segments and the end, opens each count, and sends nothing", async () => {
  const attributes = { topic: "Boots" };
  const { ctx, draft, inboxes } = await testShop([
    { attributes, locale: "fr" },
    { attributes, preferences: { quietHours } },
    { attributes, phone: "+447700900001", preferences: smsOptIn },
    { name: "No Topic" },
  ]);
  await putOffer(ctx);
  const api = testApi(ctx);
  const { id } = await draft({ template: "offer", channels: ["email", "sms"], ratePerSecond: 0.1 });
  expect(await api("GET", `/api/v1/campaigns/${id}/rehearsal`)).toMatchObject({ status: 404 });
  expect(await api("POST", `/api/v1/campaigns/${id}/rehearse`)).toMatchObject({
    status: 202,
    body: { state: "running" },
  });
  await runUntilIdle(ctx);

  expect((await api("GET", `/api/v1/campaigns/${id}/rehearsal`)).body).toMatchObject({
    state: "done",
    stale: false,
    audienceSize: 4,
    willSend: 4,
    locales: { en: 3, fr: 1 },
    deferred: 1,
    suppressed: { no_address: 3 },
    renderErrors: 1,
    errors: [
      {
        message: expect.stringContaining("recipient.attributes.topic"),
        count: 1,
        example: { name: "No Topic" },
      },
    ],
    smsSegments: 2,
    estimatedSeconds: 40,
    endsAt: "2027-03-01T14:00:00.000Z",
  });
  const wanted = { id, outcome: "suppressed", detail: "no_address" } as const;
  const first = await listRehearsed(ctx, { ...wanted, limit: 2 });
  const second = await listRehearsed(ctx, { ...wanted, cursor: first.nextCursor });
  expect([...first.data, ...second.data].map((person) => person.id)).toEqual(["all-1", "all-2", "all-4"]);
  expect(inboxes()).toEqual([]);
  expect(
    await ctx.db.query(sql`select from belfry.deliveries union all select from belfry.frequency_slots`),
  ).toEqual([]);

  await updateCampaign(ctx, { id, ratePerSecond: 1 });
  expect((await getRehearsal(ctx, { id })).stale).toBe(true);
});

it("counts those whom an A/B test at a local time leaves for the next day, as then happens", async () => {
  const zones = ["Australia/Sydney", "Europe/Berlin", "America/Los_Angeles"];
  const { ctx, draft, inboxes } = await testShop(
    Array.from({ length: 90 }, (_, index) => ({ timeZone: zones[index % 3] })),
  );
  await putEmail(ctx, "bold", "Bold");
  const schedule = { type: "local", at: "2027-03-02T09:00" } as const;
  expect(await rehearsed(ctx, await draft({ schedule }))).toMatchObject({ timeZones: 3, laterDays: null });

  const campaign = await draft({
    schedule,
    abTest: { against: ["bold"], testPercent: 50, decideAfterHours: 4 },
  });
  const { laterDays } = await rehearsed(ctx, campaign);
  expect(laterDays).toMatchObject({ plannedDay: "2027-03-02", lastDay: "2027-03-03" });
  await startCampaign(ctx, campaign);
  await runFor(ctx, { hours: 30 });
  expect(90 - inboxes().length).toBe(laterDays?.people);
});

it("counts those whom a drip carries past midnight", async () => {
  const { ctx, draft } = await testShop(24);
  expect(await rehearsed(ctx, await draft({ spreadHours: 24 }))).toMatchObject({
    timeZones: 0,
    laterDays: { people: 12, plannedDay: "2027-03-01", lastDay: "2027-03-02" },
  });
});

it("shows whom other scheduled campaigns would push over the cap, and the reverse", async () => {
  const { ctx, draft, start } = await testShop(5);
  await updateSettings(ctx, {
    caps: [{ lane: "promotional", max: 1, windowSeconds: 86_400, onExceed: "drop" }],
  });
  await addPeople(ctx, "early", [{ id: "all-1" }, { id: "all-2" }]);
  await addPeople(ctx, "late", [{ id: "all-5" }, { id: "other" }]);
  await start({ name: "Early", audience: { list: "early" }, sendAt: "2027-03-01T13:00:00Z" });
  await start({ name: "Late", audience: { list: "late" }, sendAt: "2027-03-01T15:00:00Z" });
  await start({ name: "Next week", sendAt: "2027-03-08T14:00:00Z" });
  const campaign = await draft({ sendAt: "2027-03-01T14:00:00Z" });
  expect(await rehearsed(ctx, campaign)).toMatchObject({
    willSend: 3,
    suppressed: { frequency_cap: 2 },
    overlaps: [
      { name: "Early", shared: 2, cappedHere: 2, cappedThere: 0 },
      { name: "Late", shared: 1, cappedHere: 0, cappedThere: 1 },
    ],
  });

  // The released version's rehearsals have these names.
  const { stage } = await ctx.prisma.rehearsal.findFirstOrThrow();
  expect(stage).toMatchObject({ streams: [{ size: 5 }], rivals: [{ name: "Early" }, { name: "Late" }] });

  await startCampaign(ctx, campaign);
  for (let hour = 0; hour < 3; hour++) {
    await skip(ctx, { hours: 1 });
  }
  expect((await getCampaign(ctx, campaign)).counts).toMatchObject({ sent: 3, suppressed: 2 });
});

it("leaves out the devices that the push provider cannot reach, as the sender does", async () => {
  const { ctx, draft } = await testShop(2);
  await putProvider(ctx, { key: "push", ...(await started(startFcm())).providerBody() });
  const content = { en: { push: { title: "Sale", body: "Today" } } };
  await putTemplate(ctx, { key: "ping", category: "marketing", content });
  await addDevice(ctx, { id: "all-1", platform: "fcm", token: "android" });
  await addDevice(ctx, { id: "all-2", platform: "apns", token: "ab".repeat(32) });
  const campaign = await draft({ template: "ping" });
  expect(await rehearsed(ctx, campaign)).toMatchObject({ willSend: 1, suppressed: { no_address: 1 } });

  await startCampaign(ctx, campaign);
  await runUntilIdle(ctx);
  expect((await getCampaign(ctx, campaign)).counts).toMatchObject({ sent: 1, suppressed: 1 });
});

it("does not expect a welcome message in a later week for those who are about to get it", async () => {
  const { ctx, draft, start } = await testShop(2);
  await start({ schedule: { type: "recurring", every: "day", oncePerPerson: true } });
  expect((await rehearsed(ctx, await draft({ sendAt: "2027-03-09T10:00:00Z" }))).overlaps).toEqual([]);
  expect((await rehearsed(ctx, await draft({ sendAt: "2027-03-02T10:00:00Z" }))).overlaps).toHaveLength(1);
});

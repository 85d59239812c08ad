import fc from "fast-check";
import { expect, it } from "vitest";
import { requireRecipientId } from "../people/identity.ts";
import { consentBehind, readConsentHistory } from "./history.ts";
import { updatePreferences } from "./preferences.ts";
import { openShop } from "./testing.ts";

const path = "/recipients/ada/preferences";

it("merges changes, withdraws on null, and records only what changed", async () => {
  const { api, history } = await openShop();
  const first = { channels: { sms: false }, quietHours: { from: "22:00", to: "8:00" }, maxPerWeek: 2 };
  await api("PATCH", path, first);
  await api("PATCH", path, first);
  await api("PATCH", path, {
    categories: { marketing: { email: false } },
    maxPerWeek: null,
    pausedUntil: "2027-04-01T02:00:00+02:00",
  });
  const { body } = await api("GET", path);
  expect(body).toEqual({
    channels: { sms: false },
    categories: { marketing: { email: false } },
    allMarketing: true,
    quietHours: { from: "22:00", to: "08:00" },
    pausedUntil: "2027-04-01T00:00:00.000Z",
    maxPerWeek: null,
  });
  expect((await api("PATCH", path, body)).body).toEqual(body);
  expect(await history("ada")).toEqual([
    "set quiet hours to 22:00–08:00 (api)",
    "limited marketing to 2 a week (api)",
    "turned off SMS (api)",
    "paused marketing until 1 April 2027 at 00:00 UTC (api)",
    "removed the weekly limit (api)",
    "turned off email for Marketing (api)",
  ]);
  const page = (await api("GET", "/recipients/ada/consent-history?limit=4")).body;
  const rest = (await api("GET", `/recipients/ada/consent-history?cursor=${page.nextCursor}`)).body;
  expect([page.data.length, rest.data.length]).toEqual([4, 2]);
});

it("refuses a bad change whole, naming the field", async () => {
  const { api, history } = await openShop();
  const cases = {
    "channels.fax": { channels: { fax: false } },
    "categories.sale": { categories: { sale: { email: false } } },
    "quietHours.from": { quietHours: { from: "24:00", to: "08:00" } },
    quietHours: { quietHours: { from: "08:00", to: "8:00" } },
    pausedUntil: { pausedUntil: "tomorrow" },
    maxPerWeek: { maxPerWeek: 0 },
  };
  for (const [field, patch] of Object.entries(cases)) {
    const { status, body } = await api("PATCH", path, { allMarketing: false, ...patch });
    expect([status, body.error.details[0].field]).toEqual([422, field]);
  }
  expect((await api("PATCH", "/recipients/nobody/preferences", {})).status).toBe(404);
  expect(await history("ada")).toEqual([]);
});

it("keeps an opt-out for a shared address, over a change of address, and over deletion", async () => {
  const { api, outcome } = await openShop();
  await api("PUT", "/recipients/twin", { email: "ADA@example.com" });
  await api("PATCH", path, { allMarketing: false });
  expect((await api("GET", "/recipients/twin/preferences")).body.allMarketing).toBe(false);
  expect([await outcome("offer", "twin"), await outcome("receipt", "twin")]).toEqual(["opted_out", "sent"]);

  await api("PUT", "/recipients/twin", { email: "twin@example.com" });
  await api("DELETE", "/recipients/ada");
  await api("PUT", "/recipients/again", { email: "ada@example.com" });
  expect([await outcome("offer", "twin"), await outcome("offer", "again")]).toEqual([
    "opted_out",
    "opted_out",
  ]);

  await api("PATCH", "/recipients/again/preferences", { allMarketing: true });
  expect([await outcome("offer", "twin"), await outcome("offer", "again")]).toEqual(["opted_out", "sent"]);
});

it("finds the change that stood in a delivery's way at the time", async () => {
  const { ctx, api } = await openShop();
  await api("PATCH", path, { categories: { transactional: { sms: false } }, allMarketing: false });
  const refusal = {
    recipientId: await requireRecipientId(ctx.db, "ada"),
    channel: "sms",
    category: { key: "transactional", kind: "ordinary" },
    reason: "opted_out",
    at: ctx.clock.now(),
  } as const;
  ctx.clock.advance({ hours: 1 });
  await api("PATCH", path, { categories: null });
  expect(await consentBehind(ctx.db, refusal)).toMatchObject({
    what: "turned off SMS for Transactional",
    where: "through the API",
  });
  expect(await consentBehind(ctx.db, { ...refusal, channel: "email" })).toBeUndefined();
  expect(await consentBehind(ctx.db, { ...refusal, at: ctx.clock.now() })).toBeUndefined();
});

it("can rebuild the preferences from their history, even after changes that raced", async () => {
  const { ctx, api } = await openShop();
  const choice = fc.constantFrom(true, false, null);
  const switches = fc.record({ email: choice, sms: choice }, { requiredKeys: [] });
  const patch = fc.record(
    {
      channels: fc.option(switches),
      categories: fc.option(fc.record({ marketing: fc.option(switches) })),
      allMarketing: fc.boolean(),
    },
    { requiredKeys: [] },
  );
  const recipientId = await requireRecipientId(ctx.db, "ada");
  const property = fc.asyncProperty(fc.array(patch, { maxLength: 4 }), async (patches) => {
    await Promise.all(patches.map((change) => updatePreferences(ctx, { id: "ada", ...change })));
    const entries = await readConsentHistory(ctx.db, recipientId);
    const last = (setting: string, channel: string | null): unknown =>
      entries.find((entry) => entry.setting === setting && entry.channel === channel)?.value ?? undefined;
    const { channels, categories, allMarketing } = (await api("GET", path)).body;
    expect(allMarketing).toBe(last("allMarketing", null) ?? true);
    for (const channel of ["email", "sms"]) {
      expect([channels[channel], categories.marketing?.[channel]]).toEqual([
        last("channel", channel),
        last("category", channel),
      ]);
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 40 });
});

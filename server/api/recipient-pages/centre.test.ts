import { DomUtils, parseDocument } from "htmlparser2";
import { expect, it } from "vitest";
import { runUntilIdle } from "#worker/testing.ts";
import { removeMember } from "#server/workspace/team/members.ts";
import { addMember } from "#server/workspace/team/testing.ts";
import { createPreferenceLinks } from "#server/audience/consent/preferences.ts";
import { openShop, type Shop } from "#server/audience/consent/testing.ts";

async function linkOf({ api }: Shop): Promise<string> {
  return new URL((await api("POST", "/recipients/ada/preferences/links")).body.preferences).pathname;
}

/** What a browser would post from this page after `changes`. An empty value unticks a box. */
function fill(page: string, changes: Record<string, string>): string {
  const fields = new URLSearchParams();
  for (const { name: tag, attribs, children } of DomUtils.findAll(
    (node) => ["input", "select"].includes(node.name),
    parseDocument(page).children,
  )) {
    const selected =
      tag === "select" ? DomUtils.findOne((option) => "selected" in option.attribs, children) : undefined;
    if (attribs.type === "checkbox" && !("checked" in attribs)) continue;
    fields.set(String(attribs.name), (selected?.attribs ?? attribs).value ?? "on");
  }
  for (const [name, value] of Object.entries(changes)) fields.set(name, value);
  return fields.toString();
}

it("saves what was changed and no more, so a stale page undoes nothing and grants nothing", async () => {
  const shop = await openShop();
  const { api, call, history, outcome } = shop;
  const link = await linkOf(shop);
  const stale = (await call("GET", link)).body;
  await api("PATCH", "/recipients/ada/preferences", { categories: { marketing: { email: false } } });
  expect((await call("POST", link, fill(stale, {}))).status).toBe(303);
  expect(await outcome("offer", "ada", "sms")).toBe("not_opted_in");

  await call("POST", link, fill(stale, { "category:marketing:sms": "on", "channel:sms": "" }));
  expect(await outcome("offer", "ada", "sms")).toBe("opted_out");
  await call("POST", link, fill((await call("GET", link)).body, { "channel:sms": "on" }));
  expect([await outcome("offer", "ada", "sms"), await outcome("offer", "ada")]).toEqual([
    "sent",
    "opted_out",
  ]);
  expect((await history("ada")).slice(1)).toEqual([
    "turned off SMS (preference_centre)",
    "turned on SMS for Marketing (preference_centre)",
    "turned on SMS (preference_centre)",
  ]);
});

it("sets quiet hours, a zone, a pause from that zone's midnight, and a weekly limit", async () => {
  const shop = await openShop();
  const { api, call, outcome } = shop;
  const link = await linkOf(shop);
  const changes = { quiet: "on", from: "23:30", timeZone: "Asia/Tokyo", pause: "2027-03-10", limit: "1" };
  await call("POST", link, fill((await call("GET", link)).body, changes));
  expect((await api("GET", "/recipients/ada")).body.timeZone).toBe("Asia/Tokyo");
  expect((await api("GET", "/recipients/ada/preferences")).body).toMatchObject({
    quietHours: { from: "23:30", to: "08:00" },
    pausedUntil: "2027-03-09T15:00:00.000Z",
    maxPerWeek: 1,
  });
  expect(await outcome("offer", "ada")).toBe("paused");
  await call("POST", link, fill((await call("GET", link)).body, { resume: "on" }));
  expect([await outcome("offer", "ada"), await outcome("offer", "ada")]).toEqual(["sent", "frequency_cap"]);
});

it("answers a mistake with the form as it was filled in, and saves nothing until it is put right", async () => {
  const shop = await openShop();
  const link = await linkOf(shop);
  const page = (await shop.call("GET", link)).body;
  const mistakes: Record<string, string>[] = [
    { pause: "2027-03-01" },
    { pause: '"><b>' },
    { quiet: "on", to: "22:00" },
    { timeZone: "Mars" },
    { limit: "-1" },
  ];
  for (const mistake of mistakes) {
    const { status, body } = await shop.call("POST", link, fill(page, { "channel:email": "", ...mistake }));
    expect([status, String(body).match(/aria-invalid="true"|<b>/g)]).toEqual([422, ['aria-invalid="true"']]);
  }
  expect((await shop.call("POST", link, "x".repeat(600_000))).status).toBe(413);
  expect(await shop.history("ada")).toEqual([]);

  const refused = await shop.call("POST", link, fill(page, { "channel:email": "", pause: "yesterday" }));
  await shop.call("POST", link, fill(refused.body, { pause: "" }));
  expect(await shop.history("ada")).toEqual(["turned off email (preference_centre)"]);
});

it("shows titles and masked addresses, and no body, code, name or other person's mail", async () => {
  const shop = await openShop();
  await shop.api("PUT", "/recipients/bob", { email: "bob@example.com" });
  await shop.api("PUT", "/categories/deals", { name: "<i>Deals</i>" });
  await shop.outcome("receipt", "bob");
  await shop.outcome("offer", "ada");
  await shop.outcome("code", "ada");
  await shop.outcome("receipt", "ada", "sms");
  const { body, headers } = await shop.call("GET", await linkOf(shop));
  for (const shown of [
    "Your offer 481516",
    "An essential message",
    "a•••@e•••.com",
    "••• 958",
    "&lt;i&gt;Deals",
  ]) {
    expect(body).toContain(shown);
  }
  expect(body).not.toMatch(/Private words|Your code|Your receipt|Lovelace|ada@|example\.com|7946/);
  expect([headers.get("referrer-policy"), headers.get("cache-control")]).toEqual([
    "no-referrer",
    "private, no-store",
  ]);
});

it("speaks the language picked, else the person's, the browser's or the workspace's", async () => {
  const shop = await openShop();
  const link = await linkOf(shop);
  const spoken = async (query = "", browser = ""): Promise<string | undefined> => {
    const { body } = await shop.call("GET", link + query, undefined, { "accept-language": browser });
    return /<html (.*)>/.exec(body)?.[1];
  };
  await shop.api("PATCH", "/settings", { defaultLocale: "es-MX" });
  await shop.api("PUT", "/recipients/ada", { locale: "it" });
  expect(await spoken("?lang=constructor")).toBe('lang="es" dir="ltr"');
  expect(await spoken("", "nl, fr;q=0.5, de-AT;q=0.8")).toBe('lang="de" dir="ltr"');
  await shop.api("PUT", "/recipients/ada", { locale: "ar_EG" });
  expect(await spoken("", "de")).toBe('lang="ar" dir="rtl"');
  expect(await spoken("?lang=ja")).toBe('lang="ja" dir="ltr"');
});

/** The preference links in the mail that Ada has had, newest first. */
async function mailedLinks({ ctx, api }: Shop): Promise<string[]> {
  await runUntilIdle(ctx);
  const messages: unknown[] = (await api("GET", "/sandbox/messages?to=ada")).body.data;
  return messages.flatMap((message) => {
    const text = JSON.stringify(message);
    const token = (/\/p\/([\w.-]+)/.exec(text) ?? /\/u\/([\w.-]+)/.exec(text))?.[1];
    return token ? `/p/${token}` : [];
  });
}

async function opensAll({ call }: Shop, link: string): Promise<boolean> {
  return String((await call("GET", link)).body).includes('name="channel:email"');
}

it("lets a forwarded newsletter's link change marketing, and neither show nor stop receipts", async () => {
  const shop = await openShop();
  const { call, outcome, history } = shop;
  await outcome("receipt", "ada");
  await outcome("offer", "ada");
  const [link = ""] = await mailedLinks(shop);
  const page = (await call("GET", link)).body;
  expect(page).not.toMatch(/Your receipt|Your offer|name="(channel:|category:transactional|quiet|timeZone)/);

  const whole = (await call("GET", await linkOf(shop))).body;
  const beyond: Record<string, string>[] = [
    { "channel:email": "" },
    { "category:transactional:email": "" },
    { quiet: "on" },
    { timeZone: "Asia/Tokyo" },
  ];
  for (const change of beyond) {
    const { status, body } = await call("POST", link, fill(whole, { limit: "1", ...change }));
    expect([status, body]).toEqual([403, expect.stringContaining("Nothing was saved")]);
  }
  await call("POST", link, fill(page, { "category:marketing:email": "", limit: "2" }));
  expect(await history("ada")).toEqual([
    "limited marketing to 2 a week (preference_centre)",
    "turned off email for Marketing (preference_centre)",
  ]);
});

it("mails a link to every choice, three a day at most, and tells whoever asks nothing", async () => {
  const shop = await openShop();
  const { ctx, api, call } = shop;
  await shop.outcome("offer", "ada");
  const [forwarded = ""] = await mailedLinks(shop);
  await api("PATCH", "/recipients/ada/preferences", { channels: { email: false } });
  const answers = new Set<string>();
  const ask = async (): Promise<string[]> => {
    const { status, headers, body } = await call("POST", `${forwarded}/link`);
    answers.add([status, headers.get("location"), body].join());
    return (await mailedLinks(shop)).filter((link) => link !== forwarded);
  };
  for (let time = 0; time < 3; time++) await ask();
  const [fresh = "", ...others] = await ask();
  expect(others).toHaveLength(2);
  expect(await opensAll(shop, fresh)).toBe(true);

  await api("PUT", "/recipients/ada", { email: null });
  await ask();
  expect(answers.size).toBe(1);
  await api("PUT", "/recipients/ada", { email: "new@example.com" });
  expect(await opensAll(shop, fresh)).toBe(false);
  await api("PUT", "/recipients/ada", { email: "ada@example.com" });
  ctx.clock.advance({ hours: 24 });
  expect(await opensAll(shop, fresh)).toBe(false);
});

it("narrows a link that a member made once they have left the team", async () => {
  const shop = await openShop();
  const [owner, agent] = [await addMember(shop.ctx, "owner"), await addMember(shop.ctx, "support")];
  const link = new URL((await createPreferenceLinks(agent, { id: "ada" })).preferences).pathname;
  expect(await opensAll(shop, link)).toBe(true);
  await removeMember(owner, { email: agent.email });
  expect(await opensAll(shop, link)).toBe(false);
});

it("shows a digest under the subject that it was sent with", async () => {
  const shop = await openShop();
  await shop.api("PUT", "/templates/comments", {
    category: "transactional",
    digest: { windowSeconds: 60 },
    content: { en: { email: { subject: "{{ digest.count }} comments", markdown: "Read them." } } },
  });
  for (const n of [1, 2])
    await shop.api("POST", "/notifications", { template: "comments", to: "ada", data: { n } });
  await runUntilIdle(shop.ctx);
  shop.ctx.clock.advance({ minutes: 2 });
  await runUntilIdle(shop.ctx);
  expect((await shop.call("GET", await linkOf(shop))).body).toContain("2 comments");
});

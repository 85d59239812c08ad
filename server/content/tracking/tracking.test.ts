import fc from "fast-check";
import { expect, it } from "vitest";
import { runUntilIdle } from "#worker/testing.ts";
import { followUpCampaign, getCampaign } from "#server/sending/campaigns/manage/campaigns.ts";
import { getReport, listEngaged } from "#server/sending/campaigns/manage/report.ts";
import { startCampaign } from "#server/sending/campaigns/manage/steering.ts";
import { browser, putEmail, testShop, trackedPaths } from "#server/sending/campaigns/testing.ts";
import { sendNotification } from "#server/sending/notifications/accept.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { testApi } from "#server/testing.ts";
import { Spliced } from "#server/channels/messages/spliced.ts";
import { anySpliced } from "#server/channels/messages/testing.ts";
import type { TrackingOptions } from "./options.ts";
import { addTracking, linkAddresses } from "./rewrite.ts";

const links = { unsubscribe: "https://belfry.test/u/abc", preferences: "https://belfry.test/p/abc" };

it("makes a link of an address in the text, where a click must be noticed", async () => {
  const ctx = await testContext();
  const link = (html: string, only?: Set<string>): string =>
    linkAddresses(ctx, html, { deliveryId: "dlv_1_1", links, options: { opens: false, clicks: true }, only });
  const address = "https://shop.example/a?b=1&amp;c=2";
  const sentence = `<p title="a>b">&lt;Al&gt;, open ${address}.&nbsp;Thanks</p>`;
  expect(link(sentence)).toBe(
    `<p title="a>b">&lt;Al&gt;, open <a href="${address}">${address}</a>.\u00A0Thanks</p>`,
  );
  expect(link(sentence, new Set())).toBe(sentence);
  for (const untouched of [
    `<a href="${address}"><b>${address}</b></a>`,
    `<style>/* ${address} */</style><!-- ${address} --><img alt="a> ${address} ">`,
    `<p>${address}<wbr>3</p><p>${links.unsubscribe}</p>`,
    `<a data-no-track href="${address}">Go</a> ${address}`,
  ])
    expect(link(untouched)).toBe(untouched);
});

it("tracks a spliced email as it would the whole text", async () => {
  const ctx = await testContext();
  const url = "https://shop.example/a?b=1";
  const tags = [`<a href="${url}">`, `<a data-no-track href='${url}'>`, `<v:rect href="${url}">`, "</a>"];
  const scraps = ["<a ", `href="${url}"`, "<", ">", '"', "'", links.unsubscribe, "</body>", "</html>"];
  const words = [...tags, ...scraps, `<p><a href="${url}">Some words to read</a></p><p>And more</p>`];
  const utm = fc.constantFrom(undefined, { source: "a" }, { source: "b" });
  const options = fc.record({ opens: fc.boolean(), clicks: fc.boolean(), utm });
  fc.assert(
    fc.property(anySpliced(words), fc.array(options, { minLength: 3, maxLength: 3 }), (html, choices) => {
      for (const [index, chosen] of choices.entries()) {
        const tracking = { deliveryId: `dlv_1_${index}`, links, options: chosen };
        expect(addTracking(ctx, html, tracking).text).toBe(
          addTracking(ctx, new Spliced(html.text), tracking).text,
        );
      }
    }),
    { seed: 19, numRuns: 3000 },
  );
});

it("tracks an email's links whatever the email before it was allowed", async () => {
  const ctx = await testContext();
  const tracking = { deliveryId: "dlv_1_1", links, options: { opens: false, clicks: true } };
  const html = new Spliced({ text: `<p>Our <a href="https://shop.example/sale">sale</a> is on, ` });
  html.add("Ada.");
  expect(addTracking(ctx, html, { ...tracking, only: new Set() }).text).toBe(html.text);
  expect(addTracking(ctx, html, tracking).text).toContain(`href="${ctx.config.url}/t/c/`);
});

it("lands each link exactly where its author pointed it, and nowhere else", async () => {
  const ctx = await testContext();
  const api = testApi(ctx);
  const track = (html: string, options: Partial<TrackingOptions> = {}): string =>
    addTracking(ctx, new Spliced(html), {
      deliveryId: "dlv_1_1",
      links,
      options: { opens: false, clicks: true, ...options },
    }).text;
  const pathIn = (html: string): string => /\/t\/c\/[^"]+/.exec(html)?.[0] ?? "";
  const landing = async (html: string): Promise<string | null> =>
    (await api("GET", pathIn(html))).headers.get("location");

  const landings = {
    '<a href="https://shop.example/a?x=1&amp;y=a%20b+c#top">': "https://shop.example/a?x=1&y=a%20b+c#top",
    "<A class='a>b' HREF='https://shop.example/?a=1&copy=2'>": "https://shop.example/?a=1&copy=2",
    '<a title="href=x" data-href="https://no.example" href=http://shop.example/b>': "http://shop.example/b",
    '<!--[if mso]><v:roundrect xmlns:v="urn:schemas-microsoft-com:vml" href="https://shop.example/v?a=1&amp;b=2">':
      "https://shop.example/v?a=1&b=2",
    '<area shape="rect" href="https://shop.example/map">': "https://shop.example/map",
    '<a\nhref = " https://münchen.example/größe ">': "https://xn--mnchen-3ya.example/gr%C3%B6%C3%9Fe",
  };
  for (const [tag, url] of Object.entries(landings)) expect(await landing(track(tag))).toBe(url);

  const utm = { source: "belfry", campaign: "spring & co" };
  const tagged = '<a href="https://shop.example/?utm_source=own&amp;q=a+b#end">';
  const url = "https://shop.example/?utm_source=own&q=a+b&utm_campaign=spring%20%26%20co#end";
  expect(await landing(track(tagged, { utm }))).toBe(url);
  expect(track(tagged, { utm, clicks: false })).toBe(`<a href="${url.replaceAll("&", "&amp;")}">`);

  const untouched = `<a href="mailto:a@shop.example"><a href="#top"><a name="x"><abbr href="https://shop.example">
    <v:rect href="https://shop.example"><v:rect href="${links.unsubscribe}"><v:fill src="https://shop.example/a.png">
    <a href="${links.unsubscribe}"><a data-no-track href="https://shop.example"> https://shop.example`;
  expect(track(untouched, { utm })).toBe(untouched);
  expect(track("<html><body>Hi</body>\n</html>", { opens: true })).toMatch(
    /Hi<img src="[^"]+"[^>]*><\/body>/,
  );

  const forged = pathIn(track(tagged)).replace(
    /[^/]+(?=\.[^./]+$)/,
    Buffer.from("https://other.example").toString("base64url"),
  );
  expect((await api("GET", forged)).status).toBe(404);
});

it("counts each person once, scanners and proxies apart, and sends again to those who did not open", async () => {
  const { ctx, smtp, start, inboxes } = await testShop(5);
  const api = testApi(ctx);
  const campaign = await start();
  await runUntilIdle(ctx);
  const visit = async (
    person: number,
    what: "open" | "click",
    headers = browser,
    method = "GET",
  ): Promise<void> => {
    const [message] = smtp.received.filter(({ to }) => to === `all-${person}@example.com`);
    const { status } = await api(
      method,
      message ? (await trackedPaths(smtp, message))[what] : "",
      undefined,
      headers,
    );
    expect(status).toBe(what === "open" ? 200 : 302);
  };

  await visit(3, "click");
  ctx.clock.advance({ minutes: 5 });
  await Promise.all([visit(1, "open"), visit(1, "open"), visit(2, "click"), visit(2, "click")]);
  await visit(4, "open", { "user-agent": "Mozilla/5.0" });
  await visit(4, "click", browser, "HEAD");
  await visit(5, "click", { "user-agent": "Barracuda Sentinel (EE)" });
  ctx.clock.advance({ days: 1 });
  await visit(1, "open");

  expect((await getCampaign(ctx, campaign)).engagement).toMatchObject({
    opened: 2,
    clicked: 1,
    machine_opened: 1,
    machine_clicked: 3,
  });
  const link = "https://shop.example/sale";
  expect((await getReport(ctx, campaign)).links).toEqual([{ url: link, clicks: 1 }]);
  expect((await listEngaged(ctx, { ...campaign, kind: "clicked", link })).data).toMatchObject([
    { recipient: { id: "all-2" } },
  ]);

  await runUntilIdle(ctx);
  const { id } = await followUpCampaign(ctx, campaign);
  await visit(5, "open");
  await startCampaign(ctx, { id });
  await runUntilIdle(ctx);
  expect(inboxes().slice(5).toSorted()).toEqual(["all-3@example.com", "all-4@example.com"]);
});

it("leaves receipts alone, and a campaign that turns it off", async () => {
  const { ctx, smtp, start } = await testShop(1);
  await putEmail(ctx, "receipt", "Receipt", "transactional");
  await sendNotification(ctx, { template: "receipt", to: "all-1" });
  await start({ tracking: { opens: false, clicks: false } });
  await runUntilIdle(ctx);
  const none = { open: "", click: "" };
  expect(await Promise.all(smtp.received.map((message) => trackedPaths(smtp, message)))).toEqual([
    none,
    none,
  ]);
});

import type { Page } from "@playwright/test";
import type { Emulator, ReportingEmulator } from "../emulators/emulator.ts";
import { startFcm } from "../emulators/fcm.ts";
import { startResend } from "../emulators/resend.ts";
import { startSmtp } from "../emulators/smtp.ts";
import { startTwilio } from "../emulators/twilio.ts";
import { expect, expectAccessible, follow, press, reloadAt, screenshots, test } from "../fixtures.ts";

test.describe.configure({ mode: "serial" });

const readers = Array.from({ length: 100 }, (_, index) => `reader${index}@example.com,Reader ${index}`);
const file = {
  name: "Readers.csv",
  mimeType: "text/csv",
  buffer: Buffer.from(["email,name", ...readers].join("\n")),
};

const running: Emulator[] = [];
test.afterAll(() => Promise.all(running.map((emulator) => emulator.close())));

async function kept<Started extends Emulator>(starting: Promise<Started>): Promise<Started> {
  running.push(await starting);
  return starting;
}

async function expectTimeline(page: Page, steps: string[]): Promise<void> {
  await expect(page.getByRole("list", { name: "Timeline" }).getByRole("listitem")).toContainText(steps);
}

async function reportDelivered(emulator: ReportingEmulator): Promise<void> {
  await emulator.waitFor(1);
  expect((await emulator.report(emulator.received[0]!, "delivered")).ok).toBe(true);
}

test("a file imported in the browser gets a campaign, dripped into an SMTP server", async ({
  page,
  belfry,
}) => {
  const smtp = await kept(startSmtp());
  await belfry.api("PUT", "/providers/smtp", { ...smtp.providerBody(), priority: 1 });
  const email = { subject: "Spring news", markdown: "Hello {{ recipient.name }}, here is the news." };
  await belfry.api("PUT", "/templates/news", { category: "marketing", content: { en: { email } } });

  await page.goto("/recipients");
  await follow(page.getByRole("link", { name: "Import a file" }));
  await page.getByLabel("Drop a file here").setInputFiles(file);
  await press(page, "Start import");
  await expect(page.getByText("Done", { exact: true })).toBeVisible();

  await follow(page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Campaigns" }));
  await page.getByRole("link", { name: "New campaign" }).first().click();
  await page.getByLabel("Campaign name").fill("Spring news");
  await page.getByLabel("Send to").selectOption("lists/readers");
  await press(page, "Continue to content");
  await page.getByLabel("Template", { exact: true }).selectOption("news");
  await press(page, "Continue to schedule");
  await page.getByLabel("At a steady rate").check();
  await page.getByLabel("People", { exact: true }).fill("20");
  await page.getByLabel("In", { exact: true }).selectOption("a second");
  await press(page, "Continue to review");
  await press(page, "Send campaign");
  await expect(page.getByRole("dialog", { name: "Send 100 messages now?" })).toBeVisible();
  const startedAt = Date.now();
  await press(page, "Send now");
  await expect(page.getByText("Finished", { exact: true })).toBeVisible();

  expect(new Set(smtp.received.map(({ to }) => to)).size).toBe(100);
  expect(smtp.received).toHaveLength(100);
  // A busy machine can only make this longer. The first second's worth may go at once.
  expect(smtp.received.at(-1)!.at - startedAt).toBeGreaterThan(3900);

  await follow(page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Deliveries" }));
  await page.getByLabel("Campaign", { exact: true }).selectOption("Spring news");
  await press(page, "Show more");
  await expect(page.getByRole("row", { name: /Sent/ })).toHaveCount(100);
  await page.keyboard.press("/");
  await page.keyboard.type("READER42@example.com");
  await expect(page.getByRole("row", { name: /Sent/ })).toHaveCount(1);
  await reloadAt(page, /READER42(@|%40)example\.com/);
  await follow(page.getByRole("link", { name: "reader42@example.com" }));
  await expectTimeline(page, ["Campaign started", "promotional lane", "Accepted by smtp"]);
  await expect(page.frameLocator("iframe").getByText("Hello Reader 42")).toBeVisible();
});

test("one API call reaches Resend, Twilio and FCM, and the console shows each", async ({ page, belfry }) => {
  const resend = await kept(startResend({ webhookUrl: `${belfry.url}/hooks/resend` }));
  const twilio = await kept(startTwilio());
  const fcm = await kept(startFcm());
  for (const [key, emulator] of Object.entries({ resend, twilio, fcm })) {
    await belfry.api("PUT", `/providers/${key}`, emulator.providerBody());
  }
  const body = "Order {{ data.order }} is on its way.";
  await belfry.api("PUT", "/templates/shipped", {
    category: "transactional",
    content: {
      en: { email: { subject: "Shipped", markdown: body }, sms: { body }, push: { title: "Shipped", body } },
    },
  });
  await belfry.api("PUT", "/recipients/u_92", {
    name: "Buyer",
    email: "buyer@example.com",
    phone: "+447700900123",
  });
  await belfry.api("POST", "/recipients/u_92/devices", {
    platform: "fcm",
    token: "a-device-token-that-only-tests-use",
  });
  const { id } = await belfry.api<{ id: string }>("POST", "/notifications", {
    template: "shipped",
    to: "u_92",
    data: { order: 8814 },
  });
  await Promise.all([reportDelivered(resend), reportDelivered(twilio), fcm.waitFor(1)]);

  await page.goto("/");
  await expect(page.getByRole("link", { name: /^Deliveries 103/ })).toBeVisible();
  await expect(page.getByRole("application")).toBeVisible();
  await expectAccessible(page);
  await screenshots(page, "overview");
  await follow(page.getByRole("link", { name: /^Delivered 2/ }));
  await expect(page.getByRole("row", { name: /shipped/ })).toHaveCount(2);
  await press(page, "Reset");
  await screenshots(page, "deliveries");

  await page.keyboard.press("Control+k");
  await page.keyboard.type(id);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("searchbox")).toHaveValue(id);
  await follow(page.getByRole("link", { name: "Email to buyer@example.com" }));
  await expectTimeline(page, [
    "Requested through the API",
    "standard lane",
    "Accepted by resend",
    "Delivered",
  ]);
  await expectAccessible(page);
  await screenshots(page, "delivery-email");

  const otherChannels = page.getByRole("table", { name: "Other channels" });
  for (const [channel, provider] of [
    ["SMS", "twilio"],
    ["Push", "fcm"],
  ] as const) {
    await follow(otherChannels.getByRole("link", { name: channel }));
    await expectTimeline(page, ["Requested through the API", `Accepted by ${provider}`]);
    await expect(page.getByText("Order 8814 is on its way.")).toBeVisible();
    await screenshots(page, `delivery-${provider}`);
  }

  await press(page, "Send again");
  await page.getByRole("dialog").getByRole("button", { name: "Send again" }).click();
  await expect(page.getByText("Requested again by the team")).toBeVisible();
  await expect(page.getByRole("main").getByRole("status").first()).toContainText("accepted it");
  expect([resend, twilio, fcm].map(({ received }) => received.length)).toEqual([1, 1, 2]);
});

import type { Locator, Page } from "@playwright/test";
import { type Belfry, until } from "../belfry.ts";
import { type SmtpEmulator, startSmtp } from "../emulators/smtp.ts";
import { expect, expectAccessible, follow, screenshots, test } from "../fixtures.ts";

test.describe.configure({ mode: "serial" });

let smtp: SmtpEmulator;
/** The mail server's answer to every message, while it is set. */
let refusal: string | undefined;
test.beforeAll(async () => {
  smtp = await startSmtp({ objection: (step) => (step === "message" ? refusal : undefined) });
});
test.afterAll(() => smtp.close());

async function send(belfry: Belfry, addresses: string[], more: object = {}): Promise<void> {
  const notifications = addresses.map((email) => ({
    template: "receipt",
    to: { email },
    data: { order: 8814 },
    ...more,
  }));
  await belfry.api("POST", "/notifications/batch", { notifications });
}

function untilCounted(belfry: Belfry, state: string, count: number): Promise<unknown> {
  return until(`${count} are ${state}`, async () => {
    const { data } = await belfry.api<{ data: unknown[] }>("GET", `/deliveries?state=${state}&limit=100`);
    return data.length === count;
  });
}

function arrivals(address: string): number {
  return smtp.received.filter(({ to }) => to === address).length;
}

function confirm(page: Page, action: string): Promise<void> {
  return page.getByRole("dialog").getByRole("button", { name: action, exact: true }).click();
}

/** A banner that came later than this would move the page under the pointer. */
async function noticesInFirstPaint(page: Page): Promise<string | undefined> {
  const html = await (await page.request.get("/deliveries")).text();
  return /aria-label="Notices".*?<header/s.exec(html)?.[0];
}

function rowsOf(page: Page, table: string): Locator {
  return page.getByRole("table", { name: table }).locator("tbody tr");
}

test("dead letters are grouped by cause, and replayed or discarded singly, by selection or all at once", async ({
  page,
  belfry,
}) => {
  await belfry.api("PUT", "/providers/mail", smtp.providerBody());
  await belfry.api("PUT", "/templates/receipt", {
    category: "transactional",
    content: {
      en: { email: { subject: "Your receipt for order {{ data.order }}", markdown: "Thank you." } },
    },
  });
  await belfry.api("PATCH", "/settings", { timeZone: "Asia/Tokyo" });
  // Any other refusal of so many messages would be taken for an outage.
  refusal = "552 5.3.4 Message too big";
  await send(
    belfry,
    Array.from({ length: 55 }, (_, index) => `refused${index}@example.com`),
  );
  await untilCounted(belfry, "failed", 55);
  refusal = undefined;
  await send(belfry, ["fine@example.com"]);

  await page.goto("/");
  await expect(page.getByText("1 alert")).toBeVisible();
  await screenshots(page, "overview-alert");
  await follow(page.getByRole("link", { name: "Open dead letters" }));
  await expect(rowsOf(page, "Causes")).toHaveText([/Refused by the provider.*receipt.*mail.*55/]);
  await follow(rowsOf(page, "Causes").getByRole("link"));
  await expect(page).toHaveURL(/reason=rejected/);

  const letters = rowsOf(page, "Dead letters");
  await follow(letters.getByRole("link", { name: "refused54@example.com" }));
  await expect(page.getByRole("list", { name: "Timeline" })).toContainText("Message refused");
  await expect(page.getByText("Retries this delivery")).toBeVisible();
  // The browser is in UTC.
  await expect(page.getByRole("list", { name: "Timeline" })).toContainText("GMT+9");
  await screenshots(page, "delivery-failed");
  await page.getByRole("button", { name: "Replay" }).click();
  await expect(page.getByRole("list", { name: "Timeline" })).toContainText("Accepted by mail");
  await page.goBack();
  await expect(page.getByText("Showing 50 of 54")).toBeVisible();

  for (const name of ["refused52@", "refused53@"])
    await letters.filter({ hasText: name }).getByRole("checkbox").check();
  const bar = page.getByText(/selected$/).locator("..");
  await screenshots(page, "dead-letters");
  await bar.getByRole("button", { name: "Discard" }).click();
  await confirm(page, "Discard");
  await expect(page.getByText("Showing 50 of 52")).toBeVisible();

  await page.getByLabel("Select every row").check();
  await bar.getByRole("button", { name: "Select all 52" }).click();
  await bar.getByRole("button", { name: "Replay" }).click();
  await confirm(page, "Replay");
  await untilCounted(belfry, "sent", 54);
  expect(["refused0", "refused53", "refused54"].map((name) => arrivals(`${name}@example.com`))).toEqual([
    1, 0, 1,
  ]);
  await page.getByRole("button", { name: "Clear filters" }).click();
  await expect(page.getByText("No dead letters")).toBeVisible();
});

test("an unknown delivery goes again only when someone says so", async ({ page, belfry }) => {
  smtp.behave({ action: "acceptThenDrop", to: "doubt@example.com", times: 1 });
  await send(belfry, ["doubt@example.com"], { lane: "promotional" });
  await untilCounted(belfry, "unknown", 1);

  await page.goto("/dead-letters");
  await follow(page.getByRole("link", { name: "Unknown 1" }));
  await expect(rowsOf(page, "Dead letters")).toHaveText([/doubt@example.com/]);
  await expectAccessible(page);
  await screenshots(page, "dead-letters-unknown");
  await rowsOf(page, "Causes").getByRole("button", { name: "Replay" }).click();
  await expect(page.getByRole("dialog")).toContainText("the same message twice");
  expect(arrivals("doubt@example.com")).toBe(1);
  await confirm(page, "Replay");
  await expect(page.getByText("Nothing is in doubt")).toBeVisible();
  await expect.poll(() => arrivals("doubt@example.com")).toBe(2);
});

test("a mistake in the outbox shows what was asked for, and is dismissed", async ({ page, belfry }) => {
  await belfry.sql(
    `select belfry.notify(template => 'recipt', recipient => 'u_92', data => '{"order": 8815}')`,
  );
  await page.goto("/");
  const notUnderstood = page.getByRole("link", { name: "1 request not understood" });
  await expect(notUnderstood).toBeVisible();
  await expect(page.getByText("0 dead letters")).toBeHidden();
  await screenshots(page, "overview-not-understood");
  await notUnderstood.click();
  await expect(rowsOf(page, "Failed notifications")).toHaveText([/recipt.*u_92/]);
  await expectAccessible(page);
  await screenshots(page, "dead-letters-notifications");
  await page.getByRole("button", { name: "Details" }).click();
  await expect(page.getByRole("dialog")).toContainText("u_92");
  await page.keyboard.press("Escape");
  await page.getByLabel("Select every row").check();
  await page.getByRole("button", { name: "Dismiss" }).click();
  await expect(page.getByText("No failed requests")).toBeVisible();
});

test("a lane, a provider or everything is paused, and what waited then goes out", async ({
  page,
  belfry,
}) => {
  await page.goto("/operations");
  await expect(rowsOf(page, "Workers").first()).toContainText(/critical|standard/i);
  const lane = page.getByRole("switch", { name: "the standard lane" });
  const provider = page.getByRole("switch", { name: "mail" });
  for (const control of [lane, provider, page.getByRole("button", { name: "Pause all sending" })]) {
    await control.click();
    await confirm(page, "Pause");
  }
  await expect(page.getByText("Nothing is being sent")).toBeVisible();
  await send(belfry, ["patient@example.com"]);
  await expect(
    rowsOf(page, "Standard lane").filter({ hasText: "Email" }).getByRole("cell").nth(2),
  ).toHaveText("1");
  await expectAccessible(page);
  await screenshots(page, "operations-paused");

  expect(await noticesInFirstPaint(page)).toContain("All sending is paused.");

  await page.getByRole("button", { name: "Resume all sending" }).click();
  await expect(page.getByText("Nothing is being sent")).toBeHidden();
  await follow(page.getByRole("link", { name: "Deliveries" }));
  await expect(page.getByText("Sending is paused for the standard lane and mail.")).toBeVisible();
  await page.goBack();
  expect(arrivals("patient@example.com")).toBe(0);
  await lane.click();
  await provider.click();
  await expect.poll(() => arrivals("patient@example.com")).toBe(1);
});

test("refused credentials open the breaker and raise one alert", async ({ page, belfry }) => {
  smtp.behave({ action: "refuseCredentials" });
  await send(belfry, ["a@example.com", "b@example.com", "c@example.com"]);
  await page.goto("/operations");
  await expect(rowsOf(page, "Providers")).toHaveText([/Failing/]);
  await expect(page.getByText("refuses Belfry's credentials")).toHaveCount(1);
  await screenshots(page, "operations");
  await follow(page.getByRole("link", { name: "Deliveries" }));
  await expect(page.getByRole("region", { name: "Notices" }).getByRole("link")).toHaveText(
    /alerts|providers/,
  );
  expect(await noticesInFirstPaint(page)).toMatch(/See all \d alerts|Open providers/);
  await page.goto("/providers");
  await expect(rowsOf(page, "Providers")).toHaveText([/Failing/]);
});

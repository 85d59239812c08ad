import { expect, expectAccessible, screenshots, test } from "../fixtures.ts";

test("a key is limited to a lane, and rotated without a break", async ({ page, belfry }) => {
  const content = { en: { sms: { body: "Order {{ data.orderId }}" } } };
  await belfry.api("PUT", "/templates/order", {
    category: "transactional",
    sampleData: { orderId: 8814 },
    content,
  });
  const send = async (token: string | null, lane: string): Promise<number> => {
    const body = { template: "order", to: { phone: "+14155550123" }, data: { orderId: 1 }, lane };
    return (await belfry.request("POST", "/notifications", body, { authorization: `Bearer ${token}` }))
      .status;
  };
  const issue = async (button: string): Promise<string | null> => {
    await page.getByRole("button", { name: button }).click();
    const token = await page.getByLabel("Your new key").textContent();
    await page.getByRole("button", { name: "Done" }).click();
    return token;
  };

  await page.goto("/keys");
  await page.getByRole("button", { name: "New key" }).click();
  await page.getByLabel("Name").fill("Sign-in");
  await page.getByLabel("Standard").uncheck();
  await page.getByLabel("Promotional").uncheck();
  await expectAccessible(page);
  await screenshots(page, "key-new");
  const old = await issue("Create key");
  expect([await send(old, "critical"), await send(old, "standard")]).toEqual([202, 403]);

  await page.getByRole("button", { name: "Rotate Sign-in" }).click();
  await screenshots(page, "key-rotate");
  const current = await issue("Rotate key");
  expect([await send(old, "critical"), await send(current, "critical")]).toEqual([202, 202]);

  await page.getByRole("button", { name: "Edit Sign-in" }).click();
  await page.getByLabel("Requests a second").fill("200");
  await page.getByRole("button", { name: "Save" }).click();
  const row = page.getByRole("row", { name: /Sign-in/ });
  await expect(row).toContainText("SendingOnly critical · 200 a second");
  await expect(row).toContainText(`${old?.slice(0, 11)}… ends`);
  await screenshots(page, "keys");

  await page.goto("/templates/order?view=code");
  await expect(page.getByLabel("TypeScript call")).toContainText("data: { orderId: 8814 }");
  await screenshots(page, "template-code");
});

test.describe("without signing in", () => {
  test.use({ signedIn: false });

  test("the reference is searched and read, with nothing from elsewhere", async ({ page, belfry }) => {
    const origins = new Set<string>();
    page.on("request", (request) => origins.add(new URL(request.url()).origin));
    await page.goto("/reference");
    await expect(page.locator("h1")).toHaveText("Belfry");
    await expectAccessible(page);
    await screenshots(page, "reference");

    await page.getByRole("search", { name: "Search" }).click();
    await page.getByRole("combobox", { name: "Enter search query" }).fill("List deliveries");
    await page
      .getByRole("option", { name: /List deliveries/ })
      .first()
      .click();
    await expect(page).toHaveURL(/#tag\/deliveries\/listDeliveries$/);
    await expect(page.getByRole("heading", { name: "List deliveries" })).toBeInViewport();

    // The template editor links to this address.
    await page.goto("about:blank");
    await page.goto("/reference#sendNotification");
    const send = page.getByRole("region", { name: "Send a notification", exact: true });
    await expect(send.getByRole("heading", { name: "Send a notification" })).toBeInViewport();
    await expect(send).toContainText("Scope: notifications:send");
    await expect(send).toContainText("expiresAt");
    await send.getByRole("button", { name: "curl" }).click();
    await page.getByRole("option", { name: "TypeScript" }).click();
    await expect(send).toContainText("belfry.send({");

    await page.setViewportSize({ width: 375, height: 700 });
    await expect(page.getByRole("button", { name: "Open Menu" })).toBeVisible();
    await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
    expect([...origins]).toEqual([belfry.url]);
  });
});

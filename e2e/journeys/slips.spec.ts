import type { Locator, Page } from "@playwright/test";
import { expect, expectLoaded, press, review, test } from "../fixtures.ts";
import { importPeople } from "../workspace.ts";

const save = (page: Page): Promise<void> => page.getByRole("button", { name: /^Save/ }).click();

async function expectRefused(field: Locator, typed: string, advice: RegExp): Promise<void> {
  await field.fill("");
  await field.pressSequentially(typed);
  await save(field.page());
  await expect(field).toHaveAccessibleDescription(advice);
  await expect(field).toBeFocused();
}

test("an unreadable number saves nothing, and shorter retention asks first", async ({ page, belfry }) => {
  const stored = { retentionDays: 730, approvalAbove: 100, retry: { firstDelaySeconds: 5 } };
  await belfry.api("PATCH", "/settings", stored);

  await page.goto("/settings/campaigns");
  await expectRefused(page.getByLabel("For audiences larger than"), "500-", /Use a whole number, or leave/);
  await expectRefused(page.getByLabel("Bounces, %"), "2,5", /Use a number/);
  await review(page, "slips-campaign-settings");
  page.on("dialog", (leaving) => void leaving.accept());
  await page.goto("/settings/sending");
  await expectRefused(page.getByLabel("First wait"), "", /Use a number/);

  await page.goto("/settings/privacy");
  const days = page.getByLabel("Days of detail");
  for (const typed of ["", "1-000", "73o", "1.000"]) await expectRefused(days, typed, /from 7 to 3,650/);
  await days.fill("73");
  await save(page);
  await expect(page.getByRole("dialog", { name: "Keep 73 days of detail instead of 730?" })).toBeVisible();
  await review(page, "slips-retention");
  await press(page, "Cancel");
  expect(await belfry.api("GET", "/settings")).toMatchObject(stored);

  await save(page);
  await press(page, "Remove older messages");
  await expect(page.getByText("Settings saved")).toBeVisible();
  expect(await belfry.api("GET", "/settings")).toMatchObject({ retentionDays: 73 });
});

test("a half-typed date is no date, and a known address renames nobody", async ({ page, belfry }) => {
  await belfry.api("PUT", "/recipients/ada", { email: "ada@example.com", name: "Ada" });
  await page.goto("/deliveries");
  await page.getByLabel("Time", { exact: true }).selectOption("Choose a period…");
  await page.getByRole("dialog").getByLabel("From").pressSequentially("14");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog").getByLabel("From")).toHaveAccessibleDescription(/Finish this date/);

  await page.goto("/recipients");
  await page.getByRole("button", { name: "Add recipient" }).first().click();
  const dialog = page.getByRole("dialog");
  const add = dialog.getByRole("button", { name: "Add recipient" });
  await dialog.getByLabel("Name", { exact: true }).fill("Eve");
  await dialog.getByLabel("Email").fill("Ada@example.com");
  await press(page, "Add attribute");
  await dialog.getByLabel("Value 1").fill("pro");
  await page.mouse.click(5, 5);
  await add.click();
  await expect(dialog.getByLabel("Attribute 1", { exact: true })).toHaveAccessibleDescription(
    /Give this value/,
  );
  await dialog.getByLabel("Attribute 1", { exact: true }).fill("plan");
  await add.click();
  await expect(dialog.getByLabel("Email")).toHaveAccessibleDescription(
    /Another recipient has this address: Ada/,
  );
  await review(page, "slips-known-address");
  expect(await belfry.api("GET", "/recipients/ada")).toMatchObject({ name: "Ada" });
});

test("revoking an invitation and unsubscribing someone ask first", async ({ page, belfry }) => {
  await belfry.api("POST", "/team/invitations", { email: "new@example.com", role: "support" });
  await page.goto("/team");
  await press(page, "Actions for new@example.com");
  await page.getByRole("menuitem", { name: "Revoke" }).click();
  await expect(page.getByRole("dialog")).toBeVisible();
  expect(await belfry.api("GET", "/team/invitations")).toMatchObject({ data: [{ role: "support" }] });
  await press(page, "Revoke invitation");
  await expect(page.getByText("Invitation revoked")).toBeVisible();

  await importPeople(belfry, "news", [{ id: "bo", email: "bo@example.com" }]);
  await page.goto("/recipients/bo");
  await press(page, "Change news");
  await page.getByRole("menuitem", { name: "Unsubscribe" }).click();
  await review(page, "slips-unsubscribe");
  expect(await belfry.api("GET", "/recipients/bo")).toMatchObject({ lists: [{ state: "subscribed" }] });
  await page.getByRole("dialog").getByRole("button", { name: "Unsubscribe" }).click();
  await expect
    .poll(() => belfry.api("GET", "/recipients/bo"))
    .toMatchObject({ lists: [{ state: "unsubscribed" }] });
});

test("a list gets no name that another has, and is not deleted from a stale page", async ({
  page,
  belfry,
}) => {
  await page.goto("/lists");
  await page.getByRole("button", { name: "New list" }).first().click();
  await belfry.api("PUT", "/lists/cafe", { name: "Café news" });
  const name = page.getByRole("dialog").getByLabel("Name", { exact: true });
  await name.fill("cafe News");
  await press(page, "Create list");
  await expect(name).toHaveAccessibleDescription(/already a list named “Café news”/);
  await review(page, "slips-list-name");

  await page.goto("/lists/cafe");
  async function remove(): Promise<void> {
    await press(page, "More actions");
    await page.getByRole("menuitem", { name: "Delete list" }).click();
    await press(page, "Delete list");
  }
  await expectLoaded(page);
  await expect(page.getByRole("heading", { name: "Café news" })).toBeVisible();
  await belfry.api("PUT", "/lists/cafe", { name: "Café letter" });
  await remove();
  await expect(page.getByText("Someone else changed this list")).toBeVisible();
  await expect(page.getByRole("heading", { name: "Café letter" })).toBeVisible();
  await remove();
  await expect(page).toHaveURL("/lists");
});

test("only its buttons close a dialog that shows a key once", async ({ page }) => {
  await page.goto("/keys");
  await page.getByRole("button", { name: "New key" }).click();
  await page.getByRole("dialog").getByLabel("Name", { exact: true }).fill("Checkout");
  await page.keyboard.press("Enter");
  await expect(page.getByLabel("Your new key")).toBeVisible();
  await page.mouse.click(5, 5);
  await page.keyboard.press("Escape");
  await press(page, "Done");
  await expect(page.getByRole("dialog")).toBeHidden();
});

test("a pasted table keeps its cells apart, and a wide logo stays in the email", async ({ page, belfry }) => {
  const logoUrl = "https://cdn.example.test/logo.svg";
  const body = '<svg xmlns="http://www.w3.org/2000/svg" width="3000" height="100"/>';
  await page.context().route(logoUrl, (route) => route.fulfill({ contentType: "image/svg+xml", body }));
  await belfry.api("PATCH", "/brand", { name: "Acme", logoUrl });
  const email = { subject: "Prices", blocks: [{ type: "text", markdown: "Prices" }] };
  await belfry.api("PUT", "/templates/prices", { category: "transactional", content: { en: { email } } });
  await page.goto("/templates/prices");
  const text = page.getByRole("textbox", { name: "Text", exact: true });
  await text.press("ControlOrMeta+a");
  await text.evaluate((editor) => {
    const clipboardData = new DataTransfer();
    const rows = "<tr><th>Item</th><th>Price</th></tr><tr><td><p>Tea</p></td><td><p><b>4</b></p></td></tr>";
    clipboardData.setData("text/html", `<table>${rows}</table>`);
    editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  });
  await expect(text.locator("p")).toHaveText(["Item | Price", "Tea | 4"]);

  const logo = page.frameLocator("iframe >> nth=0").getByRole("img", { name: "Acme" });
  await expect(logo).toHaveJSProperty("naturalWidth", 3000);
  const size = (): Promise<boolean> =>
    logo.evaluate(({ clientWidth, clientHeight }) => clientWidth <= 600 && clientHeight <= 20);
  await expect(async () => expect(await size()).toBe(true)).toPass();
  await review(page, "slips-editor");
});

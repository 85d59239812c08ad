import { startReceiver } from "#server/insight/webhooks/testing.ts";
import { expect, expectAccessible, screenshots, test } from "../fixtures.ts";

test("add a webhook, see why it fails, and replay its events", async ({ page, belfry }) => {
  const receiver = await startReceiver();
  receiver.answer = () => 503;
  await page.goto("/webhooks");
  await page.getByRole("button", { name: "Add the first" }).click();
  await page.getByLabel("Name").fill("shop");
  await page.getByLabel("Address", { exact: true }).fill(receiver.url);
  await page.getByLabel("delivery.sent").uncheck();
  await screenshots(page, "webhook-new");
  await page.getByRole("button", { name: "Add webhook" }).click();
  await expect(page.getByText("No events yet")).toBeVisible();

  await belfry.api("POST", "/suppressions", { address: "gone@example.com" });
  const row = page.getByRole("row", { name: /suppression\.added/ });
  await expect(row).toContainText("It answered 503.");
  await expect(page.getByText("It began to fail")).toBeVisible();
  await expectAccessible(page);
  await screenshots(page, "webhook");

  receiver.answer = () => 200;
  await page.getByRole("button", { name: "Replay failed" }).click();
  await expect(row).toContainText("Delivered");
  await row.getByRole("button", { name: /^Details/ }).click();
  await expect(page.getByRole("group", { name: "Body" })).toContainText("gone@example.com");
  await screenshots(page, "webhook-event");
  receiver.close();
});

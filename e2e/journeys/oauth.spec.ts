import { startOauth } from "../emulators/oauth.ts";
import { startSmtp } from "../emulators/smtp.ts";
import { expect, expectAccessible, follow, screenshots, test } from "../fixtures.ts";

test("adding a Microsoft 365 mailbox that signs in with OAuth", async ({ page }) => {
  const oauth = await startOauth("microsoft");
  const smtp = await startSmtp({ oauth });
  const config = oauth.configFor("client_credentials") as Record<string, string>;
  const fill = (label: string, value = ""): Promise<void> =>
    page.getByLabel(label, { exact: true }).fill(value);

  await page.goto("/providers/new");
  await follow(page.getByRole("link", { name: /Microsoft 365/ }));
  await fill("Host", "127.0.0.1");
  await fill("Port", String(smtp.port));
  await fill("Sender", oauth.mailbox);
  await fill("User name", oauth.mailbox);
  await page.locator("summary", { hasText: "OAuth sign-in" }).click();
  await fill("Client ID", config.oauthClientId);
  await fill("Client secret", "the-secret-id");
  await expect(page.locator("summary", { hasText: "OAuth sign-in" })).toContainText("Not saved");
  await page.getByRole("button", { name: "Add provider" }).click();
  await expect(page.getByText("Required for Microsoft 365.")).toBeVisible();
  await expectAccessible(page);
  await screenshots(page, "provider-oauth");
  await fill("Microsoft tenant", config.oauthTenant);
  await expect(page.getByLabel("Microsoft tenant")).toHaveAttribute("aria-invalid", "false");
  await fill("Token address", config.oauthTokenUrl);
  await page.getByRole("button", { name: "Add provider" }).click();

  await page.getByLabel("Email address").fill("ada@example.com");
  await page.getByRole("button", { name: "Send test" }).click();
  await expect(page.getByText("Invalid client secret provided.")).toBeVisible();
  await page.locator("summary", { hasText: "OAuth sign-in" }).click();
  await screenshots(page, "provider-oauth-refused");
  await fill("Client secret", config.oauthClientSecret);
  await page.getByRole("button", { name: "Save changes" }).click();
  await expect(page.getByLabel("Client secret", { exact: true })).toHaveValue("");
  await expect(page.locator("summary", { hasText: "OAuth sign-in" })).toHaveText(/On$/);
  await page.getByRole("button", { name: "Send test" }).click();
  await expect(page.getByText("The provider accepted the message.")).toBeVisible();
  expect(smtp.received).toHaveLength(1);
  await Promise.all([smtp.close(), oauth.close()]);
});

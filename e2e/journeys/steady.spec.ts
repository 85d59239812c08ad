import { expect, expectLoaded, screenshots, test } from "../fixtures.ts";

test("before its script arrives, a page shows nothing that could take a click or a key", async ({ page }) => {
  let arrive: (() => void) | undefined;
  const arrived = new Promise<void>((resolve) => (arrive = resolve));
  await page.route("**/_next/**/*.js", (route) => arrived.then(() => route.continue()));
  const loading = page.goto("/keys");
  const button = page.locator("button", { hasText: "New key" });
  await expect(button).toBeAttached();
  await expect(button).toBeHidden();
  arrive?.();
  await button.click();
  await expect(page.getByRole("dialog")).toBeVisible();
  await loading;
});

test("data that arrives during a click moves nothing until the click is heard", async ({ page, belfry }) => {
  await page.clock.install();
  await page.goto("/keys");
  await expectLoaded(page);
  await page.getByRole("button", { name: "New key" }).hover();
  await belfry.api("POST", "/operations/pause", {});
  let answer: (() => void) | undefined;
  const mayAnswer = new Promise<void>((resolve) => (answer = resolve));
  await page.route("**/operations.pauses*", (route) => mayAnswer.then(() => route.continue()));
  await Promise.all([page.waitForRequest("**/operations.pauses*"), page.clock.fastForward(15_000)]);

  await page.clock.pauseAt(await page.evaluate(() => Date.now() + 5000));
  await page.mouse.down();
  answer?.();
  await (await page.waitForResponse("**/operations.pauses*")).finished();
  await page.clock.runFor(500);
  const banner = page.getByText("All sending is paused.");
  await expect(banner).toBeHidden();
  await page.mouse.up();
  await page.clock.resume();
  await expect(page.getByRole("dialog")).toBeVisible();
  await expect(banner).toBeVisible();
});

test("a banner that comes or goes leaves the page where it is", async ({ page, belfry }) => {
  const banner = page.getByText("All sending is paused.");
  const button = page.getByRole("button", { name: "New key" });
  await belfry.api("POST", "/operations/resume", {});
  await page.clock.install();
  for (const change of ["pause", "resume"]) {
    await page.goto("/keys");
    await expect(button).toBeVisible();
    await expectLoaded(page);
    const place = await button.boundingBox();
    await belfry.api("POST", `/operations/${change}`, {});
    await page.clock.fastForward(15_000);
    await expect(banner).toBeVisible({ visible: change === "pause" });
    expect(await button.boundingBox()).toEqual(place);
    await screenshots(page, `banner-${change}`);
  }
});

import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "@playwright/test";
import { type Belfry, owner, until } from "../belfry.ts";
import { expect, expectLoaded, review, signIn, test } from "../fixtures.ts";
import { movedControls, watchForMoves } from "../stillness.ts";
import { campaignFinished, draftCampaign, importPeople } from "../workspace.ts";

test.use({
  signedIn: false,
  belfryOptions: { env: { BELFRY_ADMIN_EMAIL: undefined, BELFRY_ADMIN_PASSWORD: undefined } },
});
test.describe.configure({ mode: "serial" });

/** Such as `/lists/[key]`. */
const routes = readdirSync(join(import.meta.dirname, "../../app"), { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith("page.tsx"))
  .map((file) => `/${file.replaceAll(/\(\w+\)\/|\/?page\.tsx$/g, "")}`)
  .toSorted();

/** Has nowhere to wrap. */
const longAddress = "augusta.ada.king.countess.of.lovelace@analyticalengines.example.com";

/** Adds one of everything, and returns an address for each route that needs an id or a token. */
async function furnish(belfry: Belfry): Promise<Record<string, string>> {
  const firstId = async (path: string): Promise<string | undefined> =>
    (await belfry.api<{ data: { id: string }[] }>("GET", path)).data[0]?.id;
  const linkFrom = async (path: string, body?: object): Promise<string> =>
    (await belfry.api<{ link: string }>("POST", path, body)).link;

  await importPeople(belfry, "readers", [{ id: "ada", name: "Ada Lovelace", email: longAddress }]);
  const filter = { field: "list", op: "eq", value: "readers" };
  await belfry.api("PUT", "/segments/keen", { name: "Keen readers", filter });
  const content = { en: { email: { subject: "News", markdown: "Hello {{ recipient.name }}" } } };
  await belfry.api("PUT", "/templates/news", { category: "marketing", content });
  await belfry.api("PUT", "/providers/rehearsal", { type: "sandbox", config: { channel: "sms" } });
  await belfry.api("POST", "/suppressions", { address: `old.${longAddress}` });
  await belfry.request("POST", "/notifications", { template: "missing", to: "ada" });
  await belfry.api("POST", "/notifications", { template: "news", to: "ada" });
  const campaign = await draftCampaign(belfry, "news", "readers");
  await belfry.api("POST", `${campaign}/start`);
  await campaignFinished(belfry, campaign);
  const schedule = { type: "at", at: "2041-03-01T09:00:00Z" };
  const scheduled = await draftCampaign(belfry, "news", "readers", { schedule });
  await belfry.api("POST", `${scheduled}/start`);
  const delivery = await until("a delivery", () => firstId("/deliveries"));
  await belfry.api("PUT", "/webhooks/shop", { url: `${belfry.url}/healthz` });

  return {
    "/campaigns/[id]": scheduled,
    "/deliveries/[id]": `/deliveries/${delivery}`,
    "/imports/[id]": `/imports/${await firstId("/imports")}`,
    "/join": await linkFrom("/team/invitations", { email: longAddress, role: "support" }),
    "/lists/[key]": "/lists/readers",
    "/manual/[...page]": "/manual/providers/smtp",
    "/notifications/[id]": `/notifications/${await firstId("/notifications")}`,
    "/providers/[key]": "/providers/rehearsal",
    "/recipients/[id]": "/recipients/ada",
    "/recipients/[id]/why-not": "/recipients/ada/why-not?template=news",
    "/reset-password": await linkFrom(`/team/members/${owner.email}/reset-link`),
    "/segments/[key]": "/segments/keen",
    "/templates/[key]": "/templates/news",
    "/webhooks/[key]": "/webhooks/shop",
  };
}

/** The console clips what is too wide, so the page's own width would not tell. */
function widthOfContent(): number {
  const frames = [document.documentElement, ...document.querySelectorAll("#main")];
  return Math.max(...frames.map((frame) => frame.scrollWidth));
}

async function expectStill(page: Page): Promise<void> {
  await expectLoaded(page);
  expect.soft(await movedControls(page), `controls that late data moved on ${page.url()}`).toEqual([]);
}

const titles = new Set<string>();

async function inspect(page: Page, route: string, address: string): Promise<void> {
  await page.setViewportSize({ width: 1360, height: 860 });
  await page.goto(address);
  await expect(page.locator("h1")).toHaveCount(1);
  await expectStill(page);
  await expect(page.getByText(/^(Not found|This could not be loaded|There is no such page)$/)).toHaveCount(0);
  const pattern = route.replace(/\[\.{3}\w+]/, ".+").replaceAll(/\[\w+]/g, "[^/]+");
  expect(new URL(page.url()).pathname).toMatch(new RegExp(`^${pattern}$`));

  const title = await page.title();
  expect(["", "Belfry", ...titles], "a title of its own").not.toContain(title);
  titles.add(title);
  await review(page, `page${route.replaceAll(/\W+/g, "-")}`);

  await page.setViewportSize({ width: 375, height: 760 });
  await expect.poll(() => page.evaluate(widthOfContent), "its width on a phone").toBeLessThanOrEqual(375);
}

test("every page has a title and one heading, holds still, passes axe and fits a phone", async ({
  page,
  belfry,
  browserErrors,
}) => {
  test.slow();
  // Elsewhere a refusal may be what the test asked for. Just looking at a page must cause none.
  page.on("response", (response) => {
    if (response.status() >= 400) browserErrors.push(`${response.status()} from ${response.url()}`);
  });
  await watchForMoves(page);
  const [setUpLink] = await belfry.main.printed(/http\S+\/setup\?token=\S+/);
  await inspect(page, "/setup", setUpLink);
  await page.getByLabel("Name").fill("Owner");
  await page.getByLabel("Email").fill(owner.email);
  await page.getByLabel("Password").fill(owner.password);
  await page.keyboard.press("Enter");
  await page.waitForURL("/");

  const examples = await furnish(belfry);
  for (const route of routes.filter((other) => other !== "/setup")) {
    const address = examples[route] ?? route;
    expect(address, "a route with an id needs an example in `furnish`").not.toContain("[");
    await test.step(route, () => inspect(page, route, address));
  }
});

test("steps, tabs and drafts hold still too", async ({ page, belfry }) => {
  const content = { en: { email: { subject: "{{ data.offer }}", markdown: "Until {{ data.day }}" } } };
  await belfry.api("PUT", "/templates/offer", { category: "marketing", content });
  const draft = await draftCampaign(belfry, "news", "readers");
  const finished = await belfry.api<{ data: { id: string }[] }>("GET", "/campaigns?state=finished");
  await signIn(page);
  await watchForMoves(page);

  await page.goto(draft);
  for (const step of ["Content", "Schedule", "Review"]) {
    await expectStill(page);
    await page.getByRole("navigation", { name: "Steps" }).getByRole("button", { name: step }).click();
    await expect(page).toHaveURL(new RegExp(`step=${step}`, "i"));
  }
  await expect(page.getByRole("button", { name: "Send campaign" })).toBeEnabled();
  await expectStill(page);

  await page.goto(`${draft}?step=content`);
  await expectStill(page);
  await page.getByLabel("Template", { exact: true }).selectOption("offer");
  await expect(page.getByLabel("offer", { exact: true })).toBeVisible();
  await expectStill(page);
  await review(page, "campaign-values");
  await page.getByRole("button", { name: "Save draft" }).click();
  await expect(page.getByText("Draft saved")).toBeVisible();

  await page.goto(`/campaigns/${finished.data[0]?.id}`);
  await expectStill(page);

  await page.goto("/templates/news");
  await expectStill(page);
  for (const tab of await page.getByRole("tablist", { name: "Template" }).getByRole("tab").all()) {
    await tab.click();
    await expect(tab).toHaveAttribute("aria-selected", "true");
    await expectStill(page);
  }

  await page.goto("/imports/new");
  await expectStill(page);
  const buffer = Buffer.from("email,name\ngrace@example.test,Grace\n");
  await page.locator("input[type=file]").setInputFiles({ name: "new.csv", mimeType: "text/csv", buffer });
  await expect(page.getByRole("button", { name: "Start import" })).toBeEnabled();
  await expectStill(page);
});

test("a page of something that does not exist says so in its title", async ({ page }) => {
  await signIn(page);
  await page.goto("/lists/nothing");
  await expect(page.locator("h1")).toHaveText("Not found");
  await expect(page).toHaveTitle("Not found · Belfry");
});

test("Esc closes a dialog and returns the focus, however it was opened", async ({ page }) => {
  const button = (name: string): Locator => page.getByRole("button", { name }).filter({ visible: true });
  async function expectReturnTo(opener: Locator, open = () => opener.press("Enter")): Promise<void> {
    await open();
    await expect(page.getByRole("dialog").locator(":focus")).toBeVisible();
    await page.keyboard.press("Escape");
    await expect(opener).toBeFocused();
  }
  await signIn(page);
  await page.goto("/lists/readers");
  await expect(button("Edit")).toBeVisible();
  await expectReturnTo(button("Edit"), () => button("Edit").press("Control+k"));
  await expectReturnTo(button("More actions"), async () => {
    await button("More actions").press("Enter");
    await page.getByRole("menuitem", { name: "Delete list" }).press("Enter");
  });
  await page.setViewportSize({ width: 375, height: 760 });
  await expectReturnTo(button("Open the menu"));
});

import type { Locator, Page } from "@playwright/test";
import { type Belfry, owner } from "../belfry.ts";
import { test as base, expect, follow, review, screenshots, signIn } from "../fixtures.ts";
import { campaignFinished, draftCampaign, importPeople } from "../workspace.ts";

const bo = { ...owner, email: "bo@example.com" };

/** `colleague` is a page of another account, in a browser of its own. */
const test = base.extend<{ colleague: Page }>({
  async colleague({ browser, belfry }, provide) {
    await belfry.sql(
      `insert into belfry.users (email, name, role, password_hash, created_at)
       select $1, 'Bo', role, password_hash, created_at from belfry.users where email = $2 on conflict do nothing`,
      [bo.email, owner.email],
    );
    const context = await browser.newContext({ baseURL: belfry.url });
    const page = await context.newPage();
    await signIn(page, bo);
    await provide(page);
    await context.close();
  },
});

const button = (within: Page | Locator, name: string | RegExp): Locator =>
  within.getByRole("button", { name, exact: true });
const subject = (page: Page): Locator => page.getByRole("textbox", { name: "Subject", exact: true });

/** As when its user comes back to the tab. */
const comeBack = (page: Page): Promise<boolean> =>
  page.evaluate(() => document.dispatchEvent(new Event("visibilitychange", { bubbles: true })));

async function putEmail(belfry: Belfry, key: string, words: string): Promise<void> {
  const content = { en: { email: { subject: words, markdown: "Hello" } } };
  await belfry.api("PUT", `/templates/${key}`, { category: "marketing", content });
}

async function draftSubject(belfry: Belfry, key: string): Promise<string | undefined> {
  type Stored = { draft: { content: { en: { email: { subject: string } } } } | null };
  return (await belfry.api<Stored>("GET", `/templates/${key}`)).draft?.content.en.email.subject;
}

async function saveDraft(page: Page): Promise<void> {
  await button(page, /^Save draft/).click();
  await expect(page.getByText("Saved", { exact: true })).toBeVisible();
}

async function discard(page: Page): Promise<void> {
  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name: "Discard the draft" }).click();
  await button(page, "Discard draft").click();
}

const people = (list: string, count: number): Record<string, string>[] =>
  Array.from({ length: count }, (_, index) => ({ email: `${list}${index}@example.com` }));

test("a discard takes no draft that was not seen, and its author keeps their text", async ({
  page,
  colleague,
  belfry,
}) => {
  await putEmail(belfry, "sale", "Live");
  await page.goto("/templates/sale");
  await subject(page).fill("First");
  await saveDraft(page);
  await colleague.goto("/templates/sale");
  await expect(subject(colleague)).toHaveValue("First");
  await subject(page).fill("Second");
  await saveDraft(page);

  await discard(colleague);
  await expect(colleague.getByText("changed this template after you opened it")).toBeVisible();
  await expect(subject(colleague)).toHaveValue("Second");
  expect(await draftSubject(belfry, "sale")).toBe("Second");

  await discard(colleague);
  await expect(subject(colleague)).toHaveValue("Live");
  await comeBack(page);
  await expect(page.getByText("made a change that clashes with yours")).toBeVisible();
  await expect(subject(page)).toHaveValue("Second");
  await expect(page.getByText("Unsaved changes")).toBeVisible();
  await screenshots(page, "overtaken");
  await button(page, "Compare and choose").click();
  await review(page, "clash");
  await button(page, "Keep what is chosen").click();
  await saveDraft(page);
  expect(await draftSubject(belfry, "sale")).toBe("Second");
});

test("restoring unsaved changes keeps what a colleague has saved since", async ({
  page,
  colleague,
  belfry,
}) => {
  await putEmail(belfry, "tips", "Live");
  await page.goto("/templates/tips?view=settings");
  await page.getByLabel("Name", { exact: true }).fill("Weekly tips");
  await page.getByRole("main").getByRole("link", { name: "Templates" }).click();
  await button(page, "Leave").click();
  await expect(page.getByRole("table", { name: "Templates" })).toBeVisible();
  await colleague.goto("/templates/tips");
  await subject(colleague).fill("Bo's");
  await saveDraft(colleague);

  await page.reload();
  await follow(page.getByRole("link", { name: "tips" }));
  await button(page, "Restore them").click();
  await expect(page.getByRole("heading", { name: "Weekly tips" })).toBeVisible();
  await saveDraft(page);
  expect(await draftSubject(belfry, "tips")).toBe("Bo's");
});

test("a campaign keeps both people's changes, and starts only as it was reviewed", async ({
  page,
  colleague,
  belfry,
}) => {
  await putEmail(belfry, "news", "Reviewed");
  await importPeople(belfry, "few", people("few", 5));
  await importPeople(belfry, "many", people("many", 20));
  await importPeople(belfry, "staff", people("staff", 1));
  const path = await draftCampaign(belfry, "news", "few");
  await page.goto(path);
  await page.getByLabel("Campaign name").fill("Renamed");
  await colleague.goto(path);
  await colleague.getByLabel("Except").selectOption("lists/staff");
  await button(colleague, /^Save draft/).click();
  await expect(colleague.getByText("Draft saved")).toBeVisible();
  await button(page, /^Save draft/).click();
  await expect(page.getByText("Your changes were added to theirs")).toBeVisible();
  expect(await belfry.api("GET", path)).toMatchObject({
    name: "Renamed",
    audience: { exclude: [{ list: "staff" }] },
  });

  await page.goto(`${path}?step=review`);
  await button(page, "Send campaign").click();
  await expect(page.getByRole("dialog")).toContainText("Send 5 messages now?");
  await belfry.api("PATCH", path, { audience: { include: [{ list: "few" }, { list: "many" }] } });
  await putEmail(belfry, "news", "Unseen");
  await button(page, "Send now").click();
  await expect(page.getByText('Its subject was "Reviewed", and is "Unseen"')).toBeVisible();
  expect(await belfry.api("GET", path)).toMatchObject({ state: "draft" });
  await expect(button(page, "Send campaign")).toBeEnabled();
  await screenshots(page, "changed-since-review");
  await button(page, "Send campaign").click();
  await expect(page.getByRole("dialog")).toContainText("Send 25 messages now?");
  await button(page, "Send now").click();
  expect((await campaignFinished(belfry, path)).audienceSize).toBe(25);
});

test("two people's exceptions are both kept, and a clash in the pace is one plain choice", async ({
  page,
  belfry,
}) => {
  const path = await draftCampaign(belfry, "news", "many");
  await page.goto(path);
  await page.getByLabel("Except").selectOption("lists/staff");
  await belfry.api("PATCH", path, { audience: { include: [{ list: "many" }], exclude: [{ list: "few" }] } });
  await button(page, "Schedule").click();
  await page.getByLabel("At a steady rate").check();
  await belfry.api("PATCH", path, { spreadHours: 3 });
  await button(page, /^Save draft/).click();
  const clash = page.getByRole("dialog").getByRole("group", { name: "Pace" });
  await expect(clash).toContainText("At most 20 a second");
  await expect(clash).toContainText("Spread over 3 hours");
  await screenshots(page, "clash-pace");
  await button(page, "Keep what is chosen").click();
  await expect(page.getByText("Draft saved")).toBeVisible();
  const saved = await belfry.api("GET", path);
  expect(saved).toMatchObject({
    ratePerSecond: 20,
    audience: { exclude: [{ list: "few" }, { list: "staff" }] },
  });
  expect(saved).not.toHaveProperty("spreadHours");

  await page.getByLabel("At a set time").check();
  await page.getByLabel("Date and time").fill("");
  await button(page, /^Save draft/).click();
  await expect(page.getByText("Choose a date and time.")).toBeVisible();
  await page.getByLabel("Date and time").fill("2041-03-01T09:00");
  await belfry.api("POST", `${path}/start`);
  await button(page, /^Save draft/).click();
  await expect(page.getByText("Someone else has started this campaign")).toBeVisible();
});

test("whoever changes what a scheduled campaign uses is warned, and the campaign says that it will not start", async ({
  page,
  colleague,
  belfry,
}) => {
  for (const words of ["Old", "Reviewed"]) await putEmail(belfry, "later", words);
  await belfry.api("PUT", "/segments/some", {
    name: "Some",
    filter: { field: "email", op: "contains", value: "few" },
  });
  await belfry.api("PATCH", "/settings", { approvalAbove: 2 });
  const path = await draftCampaign(belfry, "later", "few", {
    name: "Later",
    audience: { segment: "some" },
    schedule: { type: "at", at: "2041-03-01T09:00" },
  });
  await page.goto(`${path}?step=review`);
  await button(page, "Ask for approval").click();
  await expect(page.getByText("Waiting for approval")).toBeVisible();
  await colleague.goto("/campaigns");
  await follow(colleague.getByRole("link", { name: "Later", exact: true }));
  await button(colleague, "Approve").click();
  await expect(colleague.getByText(`Approved by ${bo.email}`)).toBeVisible();
  await comeBack(page);
  await button(page, "Schedule campaign").click();
  await button(page.getByRole("dialog"), "Schedule").click();
  await expect(page.getByText("It starts on")).toBeVisible();

  const warning = /A scheduled campaign uses this.*Later/;
  await colleague.goto("/segments/some");
  await colleague.getByLabel("Value").fill("many");
  await button(colleague, /^Save/).click();
  await expect(colleague.getByRole("dialog")).toContainText(warning);
  await screenshots(colleague, "held-by-segment");
  await button(colleague.getByRole("dialog"), "Save").click();
  await expect(colleague.getByText("Segment saved")).toBeVisible();
  await colleague.goto("/templates/later?view=versions&version=1");
  await button(colleague, "Roll back to this").click();
  await expect(colleague.getByRole("dialog")).toContainText(warning);
  await screenshots(colleague, "held-by-rollback");
  await button(colleague, "Roll back").click();
  await expect(colleague.getByText("is live again")).toBeVisible();

  await comeBack(page);
  await expect(page.getByText("Needs a new review")).toBeVisible();
  await expect(page.getByText("It starts on")).toHaveCount(0);
  await expect(page.getByRole("list", { name: "What has changed" })).toContainText('segment "Some"');
  await review(page, "changed-since-scheduled");
  await button(page, "Unschedule and review").click();
  await expect(button(page, "Schedule campaign")).toBeVisible();
  await expect(page.getByRole("list", { name: "What has changed" })).toContainText("is 20 people");
  await screenshots(page, "approve-again");
  await belfry.api("PATCH", "/settings", { approvalAbove: null });
});

test("a publication that a colleague overtakes goes back to the editor", async ({ page, belfry }) => {
  const saveTheirs = (words: string): Promise<unknown> =>
    belfry.api("PUT", "/templates/race/draft", {
      definition: {
        category: "marketing",
        content: { en: { email: { subject: words, markdown: "Hello" } } },
      },
    });
  await putEmail(belfry, "race", "Live");
  await page.goto("/templates/race");
  await subject(page).fill("Mine");
  await saveTheirs("Theirs");
  await button(page, "Publish").click();
  await button(page, "Back to editing").click();
  await expect(page.getByRole("dialog")).toHaveCount(0);

  await button(page, "Publish").click();
  await button(page, "Keep what is chosen").click();
  await expect(button(page, "Publish version 2")).toBeVisible();
  await saveTheirs("Theirs again");
  await button(page, "Publish version 2").click();
  await expect(page.getByText("Nothing was published")).toBeVisible();
  await expect(button(page, "Compare and choose")).toBeVisible();
  await expect(subject(page)).toHaveValue("Mine");
  expect(await belfry.api("GET", "/templates/race")).toMatchObject({ version: 1 });
});

test("renaming a key from an older page gives back no scope", async ({ page, belfry }) => {
  const { id } = await belfry.api<{ id: number }>("POST", "/keys", {
    name: "Shop",
    scopes: ["notifications:send", "read"],
  });
  await page.goto("/keys");
  await button(page, "Edit Shop").click();
  await page.getByLabel("Name", { exact: true }).fill("Till");
  await belfry.api("PATCH", `/keys/${id}`, { scopes: ["notifications:send"] });
  await button(page, "Save").click();
  await expect(button(page, "Edit Till")).toBeVisible();
  const { data } = await belfry.api<{ data: object[] }>("GET", "/keys");
  expect(data).toContainEqual(expect.objectContaining({ name: "Till", scopes: ["notifications:send"] }));
});

test("a setting outlives a lost session and a colleague's change to it", async ({ page, belfry }) => {
  await page.goto("/settings/campaigns");
  const bounces = page.getByLabel("Bounces, %");
  await bounces.fill("7");
  await page.getByLabel("Failures, %").fill("20");
  await belfry.api("PATCH", "/settings", { autoPause: { bouncePercent: 9 } });
  await page.context().clearCookies();
  await comeBack(page);
  await expect(page.getByRole("dialog", { name: "Your session has ended" })).toBeVisible();
  await screenshots(page, "session-ended");
  await expect(page.getByLabel("Password")).toBeFocused();
  await page.getByLabel("Password").fill(owner.password);
  await button(page, "Sign in").click();
  await expect(page.getByText("You are signed in again")).toBeVisible();
  await expect(bounces).toHaveValue("7");

  await button(page, /^Save/).click();
  await page.getByRole("radio", { name: "Theirs" }).check();
  await button(page, "Keep what is chosen").click();
  await expect(page.getByText("Settings saved")).toBeVisible();
  await expect(bounces).toHaveValue("9");
  await expect(page.getByText("Unsaved changes")).toHaveCount(0);
  expect(await belfry.api("GET", "/settings")).toMatchObject({
    autoPause: { bouncePercent: 9, failurePercent: 20 },
  });
});

test("a provider and a recipient keep both people's changes", async ({ page, belfry }) => {
  const config = { host: "127.0.0.1", port: 9, from: "shop@example.com", user: "shop", password: "first" };
  await belfry.api("PUT", "/providers/mail", { type: "smtp", config });
  await page.goto("/providers/mail");
  await page.getByLabel("Daily quota").fill("500");
  await belfry.api("PUT", "/providers/mail", {
    type: "smtp",
    config: { ...config, password: "second" },
    weight: 3,
  });
  const { secretsStamp } = await belfry.api<{ secretsStamp: string }>("GET", "/providers/mail");
  await button(page, /^Save changes/).click();
  await expect(page.getByText("Your changes were added to theirs")).toBeVisible();
  expect(await belfry.api("GET", "/providers/mail")).toMatchObject({
    dailyQuota: 500,
    weight: 3,
    secretsStamp,
  });

  await belfry.api("PUT", "/recipients/ada", { name: "Ada", email: "ada@example.com" });
  await page.goto("/recipients/ada");
  await button(page, "Edit").click();
  await page.getByLabel("Name", { exact: true }).fill("Ada King");
  await belfry.api("PUT", "/recipients/ada", { name: "Ada Byron", attributes: { plan: "pro" } });
  await button(page, "Save").click();
  await expect(page.getByRole("group", { name: "Name" })).toContainText("Ada Byron");
  await button(page, "Back to editing").click();
  await expect(page.getByText("Your changes are still here")).toBeVisible();
  await button(page, "Save").click();
  await button(page, "Keep what is chosen").click();
  await expect(page.getByRole("heading", { name: "Ada King" })).toBeVisible();
  expect(await belfry.api("GET", "/recipients/ada")).toMatchObject({ attributes: { plan: "pro" } });
});

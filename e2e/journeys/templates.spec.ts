import type { Locator, Page } from "@playwright/test";
import { type Belfry, owner } from "../belfry.ts";
import type { Received } from "../emulators/emulator.ts";
import { type SmtpEmulator, startSmtp } from "../emulators/smtp.ts";
import { expect, follow, review, test } from "../fixtures.ts";

const picture = {
  name: "spring.png",
  mimeType: "image/png",
  buffer: Buffer.from(
    "iVBORw0KGgoAAAANSUhEUgAAAAQAAAABCAIAAAB2XpiaAAAAFklEQVR4nGP4tWrLrzvTVt1ZNe3EBwA9EQlDVZT40gAAAABJRU5ErkJggg==",
    "base64",
  ),
};

let smtp: SmtpEmulator;
test.beforeAll(async () => void (smtp = await startSmtp()));
test.afterAll(() => smtp.close());
test.beforeEach(({ belfry }) => belfry.api("PUT", "/providers/mail", smtp.providerBody()));

const button = (within: Page | Locator, name: string): Locator =>
  within.getByRole("button", { name, exact: true });
const field = (within: Page | Locator, name: string): Locator =>
  within.getByRole("textbox", { name, exact: true });
const block = (within: Page | Locator, name: string): Locator =>
  within.getByRole("group", { name, exact: true });
const previewOf = (page: Page): Locator => page.getByRole("region", { name: "Preview" });

/** The one frame that is left once the preview has caught up with the editor. */
async function previewFrame(page: Page): Promise<Locator> {
  await expect(previewOf(page)).toHaveAttribute("aria-busy", "false");
  await expect(previewOf(page).locator("iframe")).toHaveCount(1);
  return previewOf(page).locator("iframe");
}

async function previewAs(page: Page, name: string): Promise<void> {
  await page.getByRole("button", { name: "Preview as" }).click();
  await page.getByRole("option", { name: new RegExp(`^${name}`) }).click();
}

async function publish(page: Page, version: number): Promise<void> {
  await button(page, "Publish").click();
  await button(page, `Publish version ${version}`).click();
  await expect(page.getByText(`Version ${version} live`)).toBeVisible();
}

async function nextMail(send: () => Promise<unknown>): Promise<Received> {
  const before = smtp.received.length;
  await send();
  await smtp.waitFor(before + 1);
  return smtp.received[before]!;
}

async function mailTo(
  belfry: Belfry,
  template: string,
  to: string,
  data = {},
): ReturnType<SmtpEmulator["read"]> {
  return smtp.read(await nextMail(() => belfry.api("POST", "/notifications", { template, to, data })));
}

/** A preview has stand-ins for the person's own links. */
function comparable(html: string | null | undefined): string {
  return String(html)
    .replace('<base target="_blank">', "")
    .replaceAll(/href="http:\/\/127[^"]*"/g, "href")
    .replaceAll("\r\n", "\n")
    .trim();
}

test("a two-language newsletter is built, previewed, published, sent and rolled back", async ({
  page,
  belfry,
}) => {
  await belfry.api("PUT", "/recipients/ada", {
    email: "ada@example.com",
    name: "Ada <O'Neil> & Co",
    locale: "en",
  });
  await belfry.api("PUT", "/recipients/zoe", { email: "zoe@example.com", name: "Zoé", locale: "fr_CA" });
  // Tracking is added to what was previewed, as it is sent.
  await belfry.api("PATCH", "/settings", { tracking: { opens: false, clicks: false } });
  await belfry.api("PUT", "/recipients/ken", { email: "ken@example.com", locale: "ja" });
  const dialog = page.getByRole("dialog");
  const settings = page.getByRole("region", { name: "Selected block" });
  const palette = block(page, "Add a block at the end");

  await test.step("start from a blank page", async () => {
    await page.goto("/templates");
    await button(page, "Browse the starters").click();
    await expect(dialog.locator("iframe")).toHaveCount(5);
    await review(page, "template-gallery");
    await button(page, "Blank").click();
    await field(page, "Name").fill("Spring news");
    await button(page, "Create template").click();
    await expect(page).toHaveURL("/templates/spring-news");
    await expect(field(page, "Heading")).toBeVisible();
    await expect(page.getByText("This is empty.")).toHaveCount(0);
    await previewFrame(page);
    await review(page, "template-blank");
  });

  await test.step("write it in English", async () => {
    await field(page, "Subject").fill("Spring is here");
    await field(page, "Heading").fill("Fresh for spring");
    await field(page, "Text").click();
    await page.keyboard.type("Hello !");
    await page.keyboard.press("ArrowLeft");
    await button(block(page, "Formatting"), "Insert a variable").click();
    await page.getByRole("option", { name: "recipient.name" }).click();
    await field(page, "If it is missing, write").fill("there");
    await button(page, "Insert").click();
    await expect(field(page, "Text")).toBeFocused();
    await page.keyboard.press("End");
    await page.keyboard.type(" 2 * 3 * 4 ");
    await button(page, "Bold").click();
    await page.keyboard.type("offers:");
    await button(page, "Bold").click();
    await page.keyboard.type(" ");
    await button(page, "Link").click();
    await field(dialog, "Address").fill("example.com/offers");
    await field(dialog, "Text").fill("see them");
    await button(dialog, "Apply").click();

    await button(palette, "Image").click();
    await page.locator("input[type=file]").setInputFiles(picture);
    await expect(field(settings, "Image address")).toHaveValue(/\/images\/\w+\.png$/);
    await field(settings, "Description").fill("Tulips");
    await button(palette, "Button").click();
    await expect(field(page, "Button label")).toBeFocused();
    await page.keyboard.type("Shop now");
    await field(settings, "Link").fill("example.com/shop");
    await button(palette, "Divider").click();
    await button(palette, "Columns").click();
    for (const [column, words] of [
      ["1", "Left side"],
      ["2", "Right side"],
    ] as const) {
      await button(page, `Add to column ${column}`).click();
      await page.getByRole("menuitem", { name: "Text" }).click();
      await expect(field(block(page, `Column ${column}`), "Text")).toBeFocused();
      await page.keyboard.type(words);
    }
    await page.keyboard.press("ControlOrMeta+s");
    await expect(page.getByText("Saved", { exact: true })).toBeVisible();
    await previewFrame(page);
    await review(page, "template-editor");
  });

  await test.step("translate it", async () => {
    await button(page, "Add a language").click();
    await dialog.getByRole("button", { name: "French 1 recipient" }).click();
    await expect(page.getByRole("tab", { name: "French" })).toHaveAttribute("aria-selected", "true");
    await field(page, "Subject").fill("Le printemps est là");
    await field(page, "Heading").press("ControlOrMeta+a");
    await page.keyboard.type("Nouveautés du printemps");
  });

  await previewAs(page, "Ada");
  await expect(page.getByRole("tab", { name: "English" })).toHaveAttribute("aria-selected", "true");
  const frame = await previewFrame(page);
  await expect(
    frame.contentFrame().getByText("Hello Ada <O'Neil> & Co! 2 * 3 * 4 offers: see them"),
  ).toBeVisible();
  await expect(frame.contentFrame().locator("strong")).toHaveText("offers:");
  await expect(frame.contentFrame().getByRole("link", { name: "see them" })).toHaveAttribute(
    "href",
    "https://example.com/offers",
  );
  await expect(frame).not.toHaveAttribute("sandbox", /allow-scripts|allow-same-origin/);
  const english = await frame.getAttribute("srcdoc");
  await previewAs(page, "Zoé");
  await expect(previewOf(page)).toContainText("Le printemps est là");
  await previewOf(page).getByRole("radio", { name: "Phone" }).check();
  expect(await (await previewFrame(page)).evaluate((element) => element.clientWidth)).toBe(375);
  const french = await frame.getAttribute("srcdoc");

  await test.step("publish, and each person gets what was previewed", async () => {
    await button(page, "Publish").click();
    await expect(dialog).toContainText("Email in Japanese is missing, so 1 recipient will get English.");
    await button(page, "Publish version 1").click();
    await expect(page.getByText("Version 1 live")).toBeVisible();
    const [toAda, toZoe] = [
      await mailTo(belfry, "spring-news", "ada"),
      await mailTo(belfry, "spring-news", "zoe"),
    ];
    expect([toAda.subject, toZoe.subject]).toEqual(["Spring is here", "Le printemps est là"]);
    expect([toAda.html, toZoe.html].map(comparable)).toEqual([english, french].map(comparable));
    expect(toZoe.text).toMatch(/Nouveautés du printemps.*Shop now.*Left side.*Right side.*Se désabonner/is);
    expect((await mailTo(belfry, "spring-news", "ken")).text).toContain("Hello there!");
  });

  await test.step("a change to the English leaves the French outdated", async () => {
    await page.getByRole("tab", { name: "English" }).click();
    await field(page, "Subject").fill("Winter is here");
    await publish(page, 2);
    expect((await mailTo(belfry, "spring-news", "ada")).subject).toBe("Winter is here");
    await page.getByRole("tab", { name: "Languages" }).click();
    await expect(page.getByRole("row", { name: "French" })).toContainText("Outdated");
    await expect(page.getByRole("row", { name: "Japanese" })).toContainText("Missing");
    await review(page, "template-languages");
    await button(page, "Mark as up to date").click();
    await expect(page.getByRole("row", { name: "French" })).toContainText("Up to date");
  });

  await test.step("roll back", async () => {
    await page.getByRole("tab", { name: "Versions" }).click();
    await expect(page.getByRole("deletion")).toHaveText("Spring");
    await expect(page.getByRole("insertion")).toHaveText("Winter");
    await review(page, "template-versions");
    await page.getByRole("button", { name: /^Version 1/ }).click();
    await button(page, "Roll back to this").click();
    await button(dialog, "Roll back").click();
    await expect(page.getByText("Version 3 live", { exact: true })).toBeVisible();
    const again = await mailTo(belfry, "spring-news", "ada");
    expect([again.subject, comparable(again.html)]).toEqual(["Spring is here", comparable(english)]);
    await page.getByRole("tab", { name: "Content" }).click();
    await expect(field(page, "Subject")).toHaveValue("Spring is here");
  });
});

test("blocks are moved, copied, deleted and brought back, and unsaved work is guarded", async ({
  page,
  belfry,
}) => {
  const blocks = [
    ...["One", "Two", "Three"].map((text) => ({ type: "heading", text })),
    { type: "columns", columns: [[], []] },
  ];
  await belfry.api("PUT", "/templates/order", {
    category: "marketing",
    content: { en: { email: { subject: "Order", blocks } } },
  });
  await page.goto("/templates/order");
  const headings = field(page, "Heading");

  await button(page, "Move heading block 1").focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowDown");
  await expect(headings).toHaveText(["Two", "Three", "One"]);

  // Nothing may move under the pointer: a late preview would, and so would the scrolling near a window’s edge.
  const { width, height } = page.viewportSize()!;
  await page.setViewportSize({ width, height: 2 * height });
  await previewFrame(page);
  await button(page, "Move heading block 1").hover();
  await page.mouse.down();
  const target = (await block(page, "Column 2").boundingBox())!;
  await page.mouse.move(target.x + target.width / 2, target.y - 10);
  await expect(block(page, "heading block 1")).toHaveCSS("opacity", "0.4");
  await page.mouse.move(target.x + target.width / 2, target.y + target.height / 2);
  await expect(block(page, "Column 2").locator(".bg-accent")).toBeVisible();
  await page.mouse.up();
  await expect(field(block(page, "Column 2"), "Heading")).toHaveText("Two");

  // The drag library swallows clicks for a moment after a drop, which is over before the preview follows.
  await expect((await previewFrame(page)).contentFrame().getByRole("heading")).toHaveText([
    "Three",
    "One",
    "Two",
  ]);
  await page.setViewportSize({ width, height });
  await button(page, "Duplicate block").click();
  await expect(headings).toHaveText(["Three", "One", "Two", "Two"]);
  await expect(headings.last()).toBeFocused();
  await headings.first().click();
  await button(page, "Delete block").click();
  await expect(headings).toHaveText(["One", "Two", "Two"]);
  await page.keyboard.press("ControlOrMeta+z");
  await expect(headings).toHaveText(["Three", "One", "Two", "Two"]);
  await button(page, "Redo").click();
  await expect(headings).toHaveText(["One", "Two", "Two"]);

  await page.getByRole("main").getByRole("link", { name: "Templates" }).click();
  await button(page, "Keep editing").click();
  await page.getByRole("main").getByRole("link", { name: "Templates" }).click();
  await button(page, "Leave").click();
  await expect(page.getByRole("table", { name: "Templates" })).toContainText("order");
  await follow(page.getByRole("link", { name: "order" }));
  await button(page, "Restore them").click();
  await expect(headings).toHaveText(["One", "Two", "Two"]);

  await belfry.api("PUT", "/templates/order", {
    category: "marketing",
    content: { en: { sms: { body: "A colleague’s" } } },
  });
  await page.keyboard.press("ControlOrMeta+s");
  await button(page, "Keep what is chosen").click();
  await expect(page.getByText("Saved", { exact: true })).toBeVisible();
  await page.reload();
  await expect(headings).toHaveText(["One", "Two", "Two"]);
});

test("mistakes are shown where they are, and a breaking edit needs a developer", async ({ page, belfry }) => {
  await belfry.api("PUT", "/recipients/bo", { email: "bo@example.com" });
  await belfry.api("PUT", "/templates/receipt", {
    category: "transactional",
    content: { en: { email: { subject: "Receipt", markdown: "Thanks" } } },
  });
  await mailTo(belfry, "receipt", "bo");
  await page.goto("/templates/receipt");
  const dialog = page.getByRole("dialog");

  await field(page, "Markdown").fill("Thanks\n\nHi *|FNAME|*");
  await button(page, "Publish").click();
  await expect(dialog).toContainText("1 problem to fix first");
  await review(page, "template-problems");
  await dialog.getByRole("button", { name: "Line 3, column 4" }).click();
  await expect(field(page, "Markdown")).toBeFocused();
  await page.keyboard.press("Shift+End");
  await page.keyboard.insertText("{{ data.total | money: 'EUR' }}");
  await button(page, "Fill in sample data").click();
  await field(page, "total").fill("12.5");
  await expect((await previewFrame(page)).contentFrame().getByText("Hi €12.50")).toBeVisible();
  await review(page, "template-markdown");

  await test.step("a test send says what became of it", async () => {
    await button(page, "Test").click();
    const mail = await nextMail(() => button(page, "Send test").click());
    expect([mail.to, (await smtp.read(mail)).text]).toEqual([
      owner.email,
      expect.stringContaining("Hi €12.50"),
    ]);
    await expect(dialog.getByText("Sent", { exact: true })).toBeVisible();
    await button(page, "Send another").click();
    smtp.behave({ action: "deadAddress", to: "gone@example.com" });
    await field(page, "Email address").fill("gone@example.com");
    await button(page, "Send test").click();
    await expect(dialog.getByText("Bounced", { exact: true })).toBeVisible();
    await review(page, "template-test");
    await button(page, "Send another").click();
    await dialog.getByRole("radio", { name: "A recipient" }).check();
    await dialog.getByRole("button", { name: "Choose a recipient" }).click();
    await page.getByRole("option", { name: "bo@example.com" }).click();
    expect((await nextMail(() => button(page, "Send test").click())).to).toBe("bo@example.com");
    await button(page, "Done").click();
    expect(await belfry.sql("select name from belfry.recipients where email = $1", [owner.email])).toEqual([
      { name: null },
    ]);
  });

  await belfry.sql("update belfry.users set role = 'marketer'");
  await page.keyboard.press("ControlOrMeta+s");
  await expect(page.getByText("Saved", { exact: true })).toBeVisible();
  await page.reload();
  await button(page, "Publish").click();
  await expect(dialog).toContainText("It needs data.total");
  await expect(dialog).toContainText("Ask a developer");
  await expect(button(page, "Publish version 2")).toBeDisabled();

  await belfry.api("PUT", "/templates/code", {
    category: "security",
    content: { en: { sms: { body: "Your code" } } },
  });
  await page.goto("/templates/code");
  await expect(page.getByText("This is a security template. Ask a developer to change it.")).toBeVisible();
  await expect(field(page, "Message")).not.toBeEditable();
  await expect(button(page, "Publish")).toHaveCount(0);

  await belfry.sql("update belfry.users set role = 'owner'");
  await page.goto("/templates/receipt");
  await button(page, "Publish").click();
  await dialog.getByLabel("The application is ready for this").check();
  await review(page, "template-publish");
  await button(page, "Publish version 2").click();
  await expect(page.getByText("Version 2 live")).toBeVisible();
});

test("a starter takes the brand, a category, its settings and other channels", async ({ page, belfry }) => {
  await page.goto("/settings/brand");
  await field(page, "Company name").fill("Acme & Sons");
  await field(page, "Accent colour").fill("0A7D55");
  await field(page, "Postal address").fill("1 High Street, Leeds");
  await expect(page.locator("iframe").first()).toHaveAttribute("srcdoc", /#0a7d55.*1 High Street/s);
  await page.locator("input[type=file]").setInputFiles(picture);
  const logo = page.locator("iframe").first().contentFrame().getByRole("img", { name: "Acme & Sons" });
  await expect(logo).toHaveJSProperty("naturalWidth", 4);
  await review(page, "settings-brand");
  await page.keyboard.press("ControlOrMeta+s");
  await expect(page.getByText("Brand saved")).toBeVisible();

  await belfry.api("PUT", "/categories/spare", { name: "Spare" });
  await page.goto("/settings/categories");
  await button(page, "Actions for Spare").click();
  await page.getByRole("menuitem", { name: "Delete" }).click();
  await button(page, "Delete category").click();
  await expect(page.getByText("Category deleted")).toBeVisible();
  await expect(page.getByRole("row", { name: "Spare" })).toHaveCount(0);
  await button(page, "New category").click();
  await field(page, "Name").fill("Orders");
  await page.getByRole("radio", { name: "Ordinary" }).check();
  await review(page, "settings-category");
  await button(page, "Save category").click();
  await expect(page.getByRole("row", { name: "Orders" })).toContainText("Ordinary");

  await page.goto("/templates?new=1");
  await button(page, "Order shipped").click();
  await page.getByRole("dialog").getByLabel("Category").selectOption("Orders");
  await page.getByRole("checkbox", { name: "Japanese" }).check();
  await page.getByRole("checkbox", { name: "Arabic" }).check();
  await button(page, "Create template").click();
  await page.getByRole("tab", { name: "Arabic" }).click();
  await expect(page.getByRole("tab", { name: "German" })).toHaveCount(0);
  await expect(await previewFrame(page)).toHaveAttribute("srcdoc", /dir="rtl".*Acme &amp; Sons/s);
  await expect(page.getByText("Unsaved changes")).toHaveCount(0);
  await review(page, "template-arabic");

  await page.getByRole("tab", { name: "English" }).click();
  await page.getByRole("tab", { name: "SMS" }).click();
  await button(page, "Add SMS").click();
  await field(page, "Message").fill("a".repeat(100));
  await expect(previewOf(page)).toContainText("1 segment100 charactersGSM-7");
  await field(page, "Message").fill(`${"On its way. ".repeat(8)}📦`);
  await expect(previewOf(page)).toContainText(/2 segments.*UCS-2.*because of 📦/);
  await review(page, "template-sms");
  await page.getByRole("tab", { name: "Push" }).click();
  await field(page, "Title").fill("Shipped, at last");
  await expect(previewOf(page)).toContainText("Shipped, at last");
  await review(page, "template-push");

  await page.getByRole("tab", { name: "Settings" }).click();
  await field(page, "Sender").fill("Acme Orders <orders@example.com>");
  await page.getByLabel("Lane", { exact: true }).selectOption("Critical");
  await page.getByRole("checkbox", { name: "data.trackingUrl" }).check();
  await page.getByRole("switch", { name: "Set a limit" }).check();
  await review(page, "template-settings");
  await publish(page, 1);
  expect(await belfry.api("GET", "/templates/order-shipped")).toMatchObject({
    published: {
      category: "orders",
      lane: "critical",
      secretVariables: ["trackingUrl"],
      expiresAfterSeconds: 3600,
      content: { ja: { email: { from: "Acme Orders <orders@example.com>" } } },
    },
  });

  await page.getByRole("tab", { name: "Send from code" }).click();
  await expect(page.getByText("Data that it uses")).toBeVisible();
  await review(page, "template-code");
  await belfry.api("PUT", "/recipients/cy", { email: "cy@example.com" });
  const statement = (await block(page, "SQL statement").innerText()).replace("RECIPIENT_ID", "cy");
  expect((await smtp.read(await nextMail(() => belfry.sql(statement)))).from).toContain("Acme Orders");
});

test("a heading keeps every line that is pasted into it", async ({ page, belfry }) => {
  const email = { subject: "Hi", blocks: [{ type: "heading", text: "Old" }] };
  await belfry.api("PUT", "/templates/lines", { category: "marketing", content: { en: { email } } });
  await page.goto("/templates/lines");
  const heading = field(page, "Heading");
  await heading.press("ControlOrMeta+a");
  await heading.evaluate((element) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", "Spring\nsale for {{ recipient.name }}");
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  });
  await expect(heading).toContainText("Spring sale for");
  await expect(heading.locator("[data-liquid]")).toHaveText(["name"]);
});

test("text keeps its formatting and variables when it is pasted, edited and converted", async ({
  page,
  belfry,
}) => {
  const email = { subject: "Hi !", blocks: [{ type: "text", markdown: "Old" }] };
  await belfry.api("PUT", "/templates/paste", { category: "marketing", content: { en: { email } } });
  await page.goto("/templates/paste");
  const dialog = page.getByRole("dialog");
  const text = field(page, "Text");

  await field(page, "Subject").press("End");
  await page.keyboard.press("ArrowLeft");
  await button(page, "Insert a variable").first().click();
  await page.getByRole("option", { name: "recipient.email" }).click();
  await expect(field(page, "Subject")).toHaveValue("Hi {{ recipient.email }}!");

  await text.press("ControlOrMeta+a");
  await text.evaluate((element) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData(
      "text/html",
      '<p><b>Dear {{ recipient.id }}</b>, <a href="https://example.com/old">look</a></p><ul><li>snake_case</li></ul>',
    );
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  });
  await page.keyboard.type(" {{ recipient.locale }} end");
  await expect(text.locator("[data-liquid]")).toHaveText(["id", "locale"]);
  await text.getByText("id", { exact: true }).click();
  await button(dialog, "Edit as Liquid").click();
  await field(dialog, "Liquid").fill("{{ recipient.email }}");
  await button(dialog, "Apply").click();
  await text.getByText("look").click();
  await expect(button(page, "Link")).toHaveAttribute("aria-pressed", "true");
  await button(page, "Link").click();
  await field(dialog, "Address").fill("example.com/new");
  await button(dialog, "Apply").click();

  await page.getByRole("radio", { name: "Markdown" }).check();
  await expect(field(page, "Markdown")).toHaveText(
    "**Dear {{ recipient.email }}**, [look](https://example.com/new)- snake_case {{ recipient.locale }} end",
  );
  await page.getByRole("radio", { name: "HTML" }).click();
  await button(dialog, "Change").click();
  await expect(field(page, "HTML")).toContainText("<strong>Dear {{ recipient.email }}</strong>");
  await field(page, "HTML").fill("<p>Hi</p>\n<p>{{ recipient.email | shout }}</p>");
  await expect(previewOf(page).getByRole("button", { name: "Line 2, column" })).toBeVisible();
  await review(page, "template-html");

  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name: "Discard the draft" }).click();
  await button(dialog, "Discard draft").click();
  await expect(text).toHaveText("Old");
  await page.emulateMedia({ colorScheme: null });
  await button(page, "Preview in dark mode").click();
  await expect((await previewFrame(page)).contentFrame().getByText("Old")).not.toHaveCSS(
    "color",
    "rgb(63, 63, 70)",
  );

  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name: "Duplicate" }).click();
  await button(dialog, "Create template").click();
  await expect(page).toHaveURL("/templates/paste-copy");
  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name: "Archive" }).click();
  await button(dialog, "Archive").click();
  await expect(page.getByText("This template is archived")).toBeVisible();
  await page.goto("/templates?archived=true");
  await follow(page.getByRole("link", { name: "paste copy" }));
  await button(page, "Restore").click();
  await expect(page.getByText("This template is archived")).toHaveCount(0);
  expect(await belfry.api("GET", "/templates/paste-copy")).toMatchObject({ archivedAt: null });
});

test("a pushed template is handed to marketers, and a block is shown to some people", async ({
  page,
  belfry,
}) => {
  await belfry.api("PUT", "/recipients/pia", { email: "pia@example.com", attributes: { plan: "pro" } });
  await belfry.api("PUT", "/recipients/fred", { email: "fred@example.com" });
  const blocks = ["For all", "For pros"].map((text) => ({ type: "heading", text }));
  await belfry.api("POST", "/templates/pushed/push", {
    definition: { category: "transactional", content: { en: { email: { subject: "Plans", blocks } } } },
  });
  await page.goto("/templates/pushed");
  await expect(page.getByText("This template is kept in code")).toBeVisible();
  await previewFrame(page);
  await review(page, "template-from-code");
  await button(page, "Let marketers edit it").click();
  await expect(page.getByText("This template is kept in code")).toHaveCount(0);

  await field(page, "Heading").last().click();
  await button(page, "Show only to some people").click();
  await field(page, "Show only if").fill('recipient.attributes.plan = "pro"');
  await expect(page.getByRole("region", { name: "Selected block" })).toContainText("two equals signs");
  await review(page, "template-condition");
  await field(page, "Show only if").fill('recipient.attributes.plan == "pro"');
  await previewAs(page, "pia");
  await expect((await previewFrame(page)).contentFrame().getByText("For pros")).toBeVisible();
  await publish(page, 2);
  expect((await mailTo(belfry, "pushed", "pia")).text).toMatch(/For all\s+For pros/);
  expect((await mailTo(belfry, "pushed", "fred")).text).not.toContain("For pros");
});

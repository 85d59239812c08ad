import type { Locator, Page } from "@playwright/test";
import { type Belfry, until } from "../belfry.ts";
import { startResend } from "../emulators/resend.ts";
import { startSmtp } from "../emulators/smtp.ts";
import { expect, expectAccessible, follow, screenshots, test } from "../fixtures.ts";
import { draftCampaign } from "../workspace.ts";

test.describe.configure({ mode: "serial" });

const closing: (() => Promise<void>)[] = [];
test.afterAll(() => Promise.all(closing.map((close) => close())));

const email = (subject: string): object => ({
  en: { email: { subject, markdown: "Thank you for shopping with us." } },
});
const sentence = (page: Page): Locator => page.getByRole("main").getByRole("status").first();
const messages = (page: Page): Locator => page.getByRole("list", { name: "Latest messages" });

function send(belfry: Belfry, to: string, more: object = {}): Promise<{ id: string }> {
  return belfry.api("POST", "/notifications", { template: "receipt", to, data: { order: 8814 }, ...more });
}

async function addPeople(belfry: Belfry, people: Record<string, object>): Promise<void> {
  const recipients = Object.entries(people).map(([id, fields]) => {
    const name = `${id.charAt(0).toUpperCase()}${id.slice(1)} Example`;
    return { id, name, email: `${id}@example.com`, ...fields };
  });
  await belfry.api("POST", "/recipients/batch", { recipients });
}

function untilIs(belfry: Belfry, recipient: string, state: string): Promise<unknown> {
  return until(`${recipient}'s is ${state}`, async () => {
    const { data } = await belfry.api<{ data: [] }>(
      "GET",
      `/deliveries?recipient=${recipient}&state=${state}`,
    );
    return data.length > 0;
  });
}

function hourFromNow(hours: number): string {
  return new Date(Date.now() + hours * 3_600_000).toISOString();
}

test("each kind of delivery that did not arrive is found and explained, and a bounce is put right", async ({
  page,
  belfry,
}) => {
  const smtp = await startSmtp();
  closing.push(() => smtp.close());
  await belfry.api("PUT", "/providers/mail", smtp.providerBody());
  await belfry.api("PUT", "/templates/receipt", {
    category: "transactional",
    content: email("Your receipt for order {{ data.order }}"),
  });
  await belfry.api("PUT", "/templates/news", { category: "marketing", content: email("Spring sale") });
  await belfry.api("PUT", "/templates/points", {
    category: "transactional",
    content: email("You have {{ recipient.attributes.points }} points"),
  });
  const names = ["ada", "bo", "cy", "di", "ed", "flo", "gus", "hal", "ivy", "jo"];
  await addPeople(belfry, { ...Object.fromEntries(names.map((id) => [id, {}])), kit: { email: null } });
  await belfry.api("PUT", "/recipients/ada", { phone: "+442079460958" });
  await belfry.api("PATCH", "/recipients/bo/preferences", {
    categories: { transactional: { email: false } },
  });
  await belfry.api("POST", "/suppressions", { address: "cy@example.com" });
  const quietHours = { from: hourFromNow(-1).slice(11, 16), to: hourFromNow(2).slice(11, 16) };
  await belfry.api("PATCH", "/recipients/di/preferences", { quietHours });
  smtp.behave({ action: "rejectMessage", to: "ed@example.com" });
  smtp.behave({ action: "acceptThenDrop", to: "flo@example.com" });

  await Promise.all([
    ...["bo", "cy", "ed", "kit"].map((id) => send(belfry, id)),
    ...["di", "flo"].map((id) => send(belfry, id, { template: "news" })),
    send(belfry, "gus", { template: "points" }),
    send(belfry, "hal", { sendAt: hourFromNow(24) }),
    send(belfry, "ivy", { sendAt: hourFromNow(24), cancelKey: "order-8814" }),
    send(belfry, "jo", { expiresAt: hourFromNow(-1) }),
    page.goto("/look-up"),
  ]);
  await belfry.api("POST", "/notifications/cancel", { cancelKey: "order-8814" });
  const endings = { bo: "suppressed", cy: "suppressed", kit: "suppressed", flo: "unknown" };
  for (const [id, state] of Object.entries({ ...endings, ed: "failed", gus: "failed", jo: "failed" }))
    await untilIs(belfry, id, state);

  const resend = await startResend({ webhookUrl: `${belfry.url}/hooks/resend` });
  closing.push(() => resend.close());
  await belfry.api("PUT", "/providers/resend", { ...resend.providerBody(), priority: -1 });
  await send(belfry, "ada");
  await untilIs(belfry, "ada", "sent");
  await resend.report(resend.received[0]!, "bounced");

  await screenshots(page, "look-up-empty");
  for (const [typed, said] of Object.entries({
    " BO@example.com": /turned off email for Transactional on .*, through the API/,
    "cy example": /the team put this email address on the suppression list/,
    di: /Waiting: it is their quiet hours/,
    ed: /our mail server refused this message \(5/,
    flo: /may or may not have been sent/,
    gus: /could not be filled in .*points/,
    ivy: /Cancelled: the application asked/,
    jo: /it expired/,
    kit: /no email address on record/,
    hal: /it is scheduled to go/,
  })) {
    await page.getByRole("searchbox").fill(typed);
    await expect(messages(page)).toContainText(said);
  }
  await follow(messages(page).getByRole("link"));
  await expect(sentence(page)).toContainText("it is scheduled to go");
  await expectAccessible(page);
  await screenshots(page, "notification");

  await page.keyboard.press("Control+k");
  await page.keyboard.type(resend.received[0]!.id);
  const found = page.getByRole("option", { name: /receipt to ada@example.com/ });
  await expect(found).toBeVisible();
  await screenshots(page, "palette-results");
  await found.click();
  await expect(sentence(page)).toContainText(
    /^Resend accepted it on .* their mail server refused it \(.*suppressed\.$/,
  );
  await expect(page.getByRole("button", { name: "Lift the suppression" })).toBeVisible();
  await expectAccessible(page);
  await screenshots(page, "delivery-bounced");

  await page.getByRole("button", { name: "Lift the suppression" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Lift suppression" }).click();
  await page.getByRole("button", { name: "Send to a corrected address" }).click();
  const sendIt = page.getByRole("dialog").getByRole("button", { name: "Send", exact: true });
  await page.getByLabel("Email address").fill("ada.example");
  await sendIt.click();
  await expect(page.getByText("Use an email address")).toBeVisible();
  await page.getByLabel("Email address").fill("Ada.New@example.com");
  await expectAccessible(page);
  await screenshots(page, "corrected-address");
  await sendIt.click();
  await expect(page.getByRole("heading", { name: "Email to ada.new@example.com" })).toBeVisible();
  const audit = await belfry.api<{ data: { action: string }[] }>("GET", "/audit?limit=3");
  expect(audit.data.map(({ action }) => action)).toEqual([
    "delivery.resent",
    "recipient.saved",
    "suppression.lifted",
  ]);

  await follow(page.getByRole("link", { name: "Look-up" }));
  await page.getByRole("searchbox").fill("ada@example.com");
  await expect(page.getByRole("table", { name: "People" })).toContainText("Used to have this address");
  await expectAccessible(page);
  await screenshots(page, "look-up");
});

test("deliveries are filtered in the URL, followed live and exported", async ({ page, belfry }) => {
  await page.goto("/deliveries?state=suppressed");
  await page.getByLabel("Time").selectOption("Last hour");
  await expect(page).toHaveURL(/from=/);
  const rows = page.getByRole("table", { name: "Deliveries" }).locator("tbody tr");
  await expect(rows).toHaveCount(3);
  await send(belfry, "cy");
  await expect(rows).toHaveCount(4);
  await screenshots(page, "deliveries-filtered");

  const csv = await page.request.get(
    (await page.getByRole("link", { name: "Export" }).getAttribute("href"))!,
  );
  expect((await csv.text()).trim().split("\n")).toHaveLength(5);

  await page.getByLabel("Time").selectOption("Choose a period…");
  await page.getByLabel("From").fill("2026-01-01T00:00");
  await page.getByLabel("Until").fill("2026-02-01T00:00");
  await page.getByRole("button", { name: "Show" }).click();
  await expect(page.getByText("Nothing matches")).toBeVisible();
});

test("a guest's receipt is found under its typo, and sent to the right address without its copy", async ({
  page,
  belfry,
}) => {
  const receipt = { template: "receipt", data: { order: 1 } };
  await belfry.api("POST", "/notifications", { ...receipt, to: { email: "quinn@example.com" } });
  await belfry.api("POST", "/notifications", {
    ...receipt,
    to: { email: "quinn@exmaple.com" },
    email: { cc: "accounts@example.com" },
  });
  await belfry.api("POST", "/suppressions", { address: "quinn@exmaple.com" });
  await until("both have ended", async () => {
    const { data } = await belfry.api<{ data: [] }>(
      "GET",
      "/deliveries?q=quinn&state=sent,delivered,suppressed",
    );
    return data.length > 1;
  });

  await page.goto("/look-up?q=Email: quinn@example,com");
  await expect(page.getByRole("table", { name: "Nearly the same address" })).toContainText(
    "quinn@exmaple.com",
  );
  await screenshots(page, "look-up-near");
  await page.getByRole("searchbox").fill("quinn@exmaple.com");
  await expect(page.getByText("quinn@exmaple.com is on the suppression list")).toBeVisible();
  await expectAccessible(page);
  await screenshots(page, "look-up-suppressed");
  await page.getByRole("searchbox").fill("accounts@example.com");
  await follow(messages(page).getByRole("link", { name: /with a copy for this address/ }));

  await page.getByRole("button", { name: "Send to a corrected address" }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByLabel("Also send it to the cc and bcc addresses")).not.toBeChecked();
  await dialog.getByLabel("Email address").fill("quinn@example.com");
  await screenshots(page, "corrected-guest-address");
  await dialog.getByRole("button", { name: "Send", exact: true }).click();
  await expect(page.getByRole("heading", { name: "Email to quinn@example.com" })).toBeVisible();
  await expect(sentence(page)).toContainText("accepted it");
});

test("a colleague's work and another person's address are pointed out before anything is sent", async ({
  page,
  belfry,
}) => {
  await addPeople(belfry, { rae: {}, sol: {} });
  await send(belfry, "rae");
  await untilIs(belfry, "rae", "sent");
  const { data } = await belfry.api<{ data: [{ id: string }] }>("GET", "/deliveries?recipient=rae");
  await page.goto(`/deliveries/${data[0].id}`);
  await page.getByRole("button", { name: "Send to a corrected address" }).click();
  const sendIt = page.getByRole("button", { name: "Send", exact: true });
  await page.getByLabel("Email address").fill("sol@example.com");
  await sendIt.click();
  await expect(page.getByText("belongs to Sol Example")).toBeVisible();
  await screenshots(page, "shared-address");
  await page.getByRole("button", { name: "Back to editing" }).click();

  await belfry.api("POST", `/deliveries/${data[0].id}/resend`, {});
  await page.getByLabel("Email address").fill("rae.new@example.com");
  await sendIt.click();
  await expect(page.getByText("has just sent it again")).toBeVisible();
  await screenshots(page, "sent-by-a-colleague");
  await sendIt.click();
  await expect(page.getByRole("heading", { name: "Email to rae.new@example.com" })).toBeVisible();

  await page.goto(`/deliveries/${data[0].id}`);
  await page.getByRole("link", { name: "Sent again, as a new message" }).last().click();
  await expect(page.getByRole("heading", { name: "Email to rae.new@example.com" })).toBeVisible();
});

test("a pause in the past is refused, and a suppression that a colleague lifted leaves the page", async ({
  page,
  belfry,
}) => {
  await belfry.api("POST", "/suppressions", { address: "sol@example.com" });
  await page.goto("/recipients/sol");
  await page.getByRole("button", { name: /^Lift/ }).click();
  await belfry.api("DELETE", "/suppressions?address=sol@example.com");
  await page.getByRole("button", { name: "Lift suppression" }).click();
  await expect(page.getByText("None of their addresses is suppressed.")).toBeVisible();

  await page.getByRole("button", { name: "Change quiet hours and limits" }).click();
  const pause = page.getByLabel("Pause marketing until");
  await pause.fill("2026-02-01");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(pause).toHaveAccessibleDescription("Choose a day after today.");
});

test("an older page puts no leaver back on a list", async ({ page, belfry }) => {
  await belfry.api("PUT", "/lists/club", { name: "Club" });
  await page.goto("/recipients/sol");
  await page.getByRole("button", { name: "Add to list" }).click();
  await belfry.api("DELETE", "/lists/club/members/sol");
  await page.getByRole("menuitem", { name: "Club" }).click();
  await expect(page.getByText("They left this list after you opened the page")).toBeVisible();
  expect(await belfry.api("GET", "/lists/club/members/sol")).toMatchObject({ state: "unsubscribed" });

  await page.getByRole("button", { name: "Change Club" }).click();
  await page.getByRole("menuitem", { name: "Subscribe again" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Subscribe" }).click();
  await expect(page.getByText("Joined the list Club")).toBeVisible();
});

test("each reason for there being no delivery is explained", async ({ page, belfry }) => {
  const pro = { attributes: { plan: "Pro" } };
  await addPeople(belfry, { lee: pro, max: pro, ned: { attributes: { plan: "Free" } }, oz: pro });
  await belfry.api("PUT", "/lists/staff", { name: "Staff" });
  await belfry.api("PUT", "/lists/staff/members/oz");
  const filter = { field: "attributes.plan", op: "eq", value: "Pro" };
  await belfry.api("PUT", "/segments/pro", { name: "Pro customers", filter });
  const audience = { include: [{ segment: "pro" }], exclude: [{ list: "staff" }] };
  const paths: string[] = [];
  for (const plan of [
    { name: "Spring sale", ratePerSecond: 0.001 },
    { name: "Trial", holdOutPercent: 90 },
    { name: "Withdrawn", ratePerSecond: 0.001 },
  ])
    paths.push(await draftCampaign(belfry, "news", "", { audience, ...plan }));
  // A seed that holds both of them out, where there is a hold-out.
  await belfry.sql("update belfry.campaigns set seed = 1");
  await Promise.all(
    paths.map(async (path) => {
      await belfry.api("POST", `${path}/start`);
      await until(
        "its audience is fixed",
        async () => (await belfry.api<{ audienceSize: number }>("GET", path)).audienceSize,
      );
    }),
  );
  await belfry.api("POST", `${paths[2]}/cancel`);
  await addPeople(belfry, { pat: pro });
  await belfry.api("PUT", "/templates/comments", {
    category: "transactional",
    digest: { windowSeconds: 3600 },
    content: email("{{ digest.count }} new comments"),
  });
  await send(belfry, "max", { template: "comments" });
  await expect(send(belfry, "max", { data: {} })).rejects.toThrow("data.order");
  await until("it waits in a digest, and the refusal is kept", async () => {
    const found = await belfry.api<{ notifications: { digestClosesAt: string }[]; refusedCalls: [] }>(
      "GET",
      "/search?q=max",
    );
    return found.notifications[0]?.digestClosesAt && found.refusedCalls.length > 0;
  });

  await page.goto("/look-up?q=max@example.com");
  await follow(page.getByRole("link", { name: "Why didn’t they get it?" }));
  for (const [field, label, said] of [
    ["A campaign", "Spring sale", /has not reached them\. Their turn should come on .* at about/],
    ["A campaign", "Trial", /left out at random/],
    ["A campaign", "Withdrawn", /the campaign was cancelled on/],
    ["Or a template", "comments", /into one digest, which goes on/],
    ["Or a template", "points", /no record that the application ever asked/],
    ["Or a template", "receipt", /its request was refused/],
  ] as const) {
    await page.getByLabel(field).selectOption({ label });
    await expect(sentence(page)).toContainText(said);
  }
  await expect(page.getByRole("list", { name: "If it were sent now" })).toContainText(
    "sent to max@example.com",
  );
  await screenshots(page, "why-not-refused");

  for (const [id, said] of Object.entries({
    pat: /they were added on .*, after the campaign's audience was fixed/,
    oz: /leaves out the list Staff/,
    ned: /do not meet “plan is Pro” \(theirs is Free\)/,
  })) {
    await page.goto(`/recipients/${id}/why-not?campaign=1`);
    await expect(sentence(page)).toContainText(said);
  }
  await expectAccessible(page);
  await screenshots(page, "why-not-audience");

  await page.goto("/refused-calls?q=max");
  await expect(page.getByRole("row", { name: /needs data.order/ })).toBeVisible();
  await screenshots(page, "refused-calls");
});

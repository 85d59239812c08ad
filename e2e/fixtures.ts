import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { Breach } from "#server/api/openapi/testing.ts";
import { type Belfry, type BelfryOptions, owner, startBelfry } from "./belfry.ts";

export { expect };

interface Fixtures {
  /** One Belfry, on a fresh database, serves the tests of a file in their order. */
  belfry: Belfry;
  /** For `test.use`. Other options get another Belfry. */
  belfryOptions: BelfryOptions;
  /** `page` is signed in as the owner, unless `test.use` turns this off. */
  signedIn: boolean;
  /** What the browser has reported. A test fails unless this ends empty, so one that expects an error removes it. */
  browserErrors: string[];
}

interface WorkerFixtures {
  current: { key?: string; belfry?: Belfry };
}

export async function signIn(page: Page, { email, password } = owner): Promise<void> {
  const { csrfToken } = (await (await page.request.get("/api/auth/csrf")).json()) as { csrfToken: string };
  await page.request.post("/api/auth/callback/credentials", {
    form: { email, password, csrfToken, json: "true" },
    failOnStatusCode: true,
  });
}

export const test = base.extend<Fixtures, WorkerFixtures>({
  belfryOptions: [{}, { option: true }],
  signedIn: [true, { option: true }],

  current: [
    // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern.
    async ({}, provide) => {
      const current: WorkerFixtures["current"] = {};
      await provide(current);
      await current.belfry?.stop();
    },
    { scope: "worker" },
  ],

  async belfry({ current, belfryOptions }, provide, testInfo) {
    const key = JSON.stringify([testInfo.file, belfryOptions]);
    if (current.key !== key || !current.belfry) {
      await current.belfry?.stop();
      current.belfry = undefined;
      current.belfry = await startBelfry(belfryOptions);
      current.key = key;
    }
    await provide(current.belfry);
    if (testInfo.status !== testInfo.expectedStatus) {
      await testInfo.attach("belfry.log", { body: current.belfry.main.output().slice(-2000) });
    }
  },

  baseURL: ({ belfry }, provide) => provide(belfry.url),

  async browserErrors({ belfry, context }, provide) {
    const errors: string[] = [];
    context.on("weberror", (error) => errors.push(String(error.error())));
    context.on("console", (message) => {
      // The browser reports every 4xx, and a refused form is no fault. A missing script or picture is.
      const isRefusal = /status of 4\d\d/.test(message.text()) && message.location().url.includes("/api/");
      if (message.type() === "error" && !isRefusal)
        errors.push(`${message.text()} (${message.location().url})`);
    });
    context.on("response", (response) => {
      const exchange = {
        method: response.request().method(),
        url: response.url(),
        status: response.status(),
        contentType: response.headers()["content-type"],
        text: () => response.text(),
      };
      // The body of a page that has been left can no longer be read, which is no breach.
      belfry.check(exchange).catch((error: unknown) => error instanceof Breach && errors.push(error.message));
    });
    await provide(errors);
    expect(errors, "errors in the browser").toEqual([]);
  },

  async page({ page, signedIn, browserErrors: _watching }, provide) {
    if (signedIn) await signIn(page);
    await provide(page);
  },
});

/** Waits until no skeleton is left, and nothing on the page still answers an earlier question. */
export async function expectLoaded(page: Page): Promise<void> {
  await expect(page.locator(".animate-pulse.bg-hover, [aria-busy=true]")).toHaveCount(0);
}

/** Fails on any breach of WCAG 2.2 AA that axe finds. Frames hold people's own emails, and are left out. */
export async function expectAccessible(page: Page): Promise<void> {
  await expectLoaded(page);
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    // Describing every element that passes takes much of the time.
    .options({ iframes: false, resultTypes: ["violations"] })
    .withTags(["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"])
    .analyze();
  const found = violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`),
  );
  expect(found, `accessibility of ${page.url()}`).toEqual([]);
}

/** If SCREENSHOTS names a folder, saves the page there in light, in dark and at a phone's width. */
export async function screenshots(page: Page, name: string): Promise<void> {
  const folder = process.env.SCREENSHOTS;
  const desktop = page.viewportSize();
  if (!folder || !desktop) return;
  const looks = [
    { look: "phone", colorScheme: "light", size: { width: 375, height: 760 } },
    { look: "dark", colorScheme: "dark", size: desktop },
    { look: "light", colorScheme: "light", size: desktop },
  ] as const;
  for (const { look, colorScheme, size } of looks) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(size);
    // Charts redraw after a resize.
    await page.waitForTimeout(300);
    await page.screenshot({
      path: join(folder, `${name}-${look}.png`),
      fullPage: true,
      animations: "disabled",
    });
  }
}

export async function review(page: Page, name: string): Promise<void> {
  await expectAccessible(page);
  await screenshots(page, name);
}

export function press(page: Page, name: string | RegExp): Promise<void> {
  return page.getByRole("button", { name }).click();
}

/** A filter shows on the page a moment before it is written to the address, so a bare reload could lose it. */
export async function reloadAt(page: Page, address: RegExp): Promise<void> {
  await expect(page).toHaveURL(address);
  await page.reload();
}

/** Clicks a link and waits to arrive. Until then the old page stays, and may have controls of the same names. */
export async function follow(link: Locator): Promise<void> {
  const { pathname, searchParams } = new URL(await link.evaluate((anchor: HTMLAnchorElement) => anchor.href));
  await link.click();
  await expect(link.page()).toHaveURL(
    (url) =>
      url.pathname === pathname && [...searchParams.keys()].every((name) => url.searchParams.has(name)),
  );
}

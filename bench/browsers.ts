import { Pool } from "undici";
import { type Belfry, until } from "#e2e/belfry.ts";
import { chunks } from "#server/platform/base/collections.ts";
import { addGroup } from "./workspace.ts";

export const watchers = "watching";
const title = "Still there?";

export interface Browsers {
  /** Throws unless each gets the template "ping" once more, on the connection that it opened first. */
  expectPing(): Promise<void>;
  /** Sends it to each, and expects that. */
  expectLive(): Promise<void>;
  close(): Promise<void>;
}

/** Opens one live inbox connection for each of `count` new people. */
export async function connectBrowsers(belfry: Belfry, count: number): Promise<Browsers> {
  await addGroup(belfry, watchers, count);
  const content = { en: { inApp: { title, body: "Hello, {{ recipient.name }}." } } };
  await belfry.api("PUT", "/templates/ping", { category: "marketing", content });
  const pool = new Pool(belfry.url, { bodyTimeout: 0 });
  const browsers = Array.from({ length: count }, (_, index) => ({ id: `${watchers}${index}`, heard: "" }));

  async function connect(browser: (typeof browsers)[number]): Promise<void> {
    const { token } = await belfry.api<{ token: string }>("POST", `/recipients/${browser.id}/inbox/token`);
    const headers = { authorization: `Bearer ${token}` };
    const { statusCode, body } = await pool.request({ method: "GET", path: "/api/inbox/stream", headers });
    if (statusCode !== 200) throw new Error(`The stream answered ${statusCode}: ${await body.text()}`);
    // A connection that breaks hears nothing more, which `expectPing` reports.
    body.on("data", (bytes: Buffer) => (browser.heard += bytes.toString())).on("error", () => {});
  }
  for (const some of chunks(browsers, 50)) await Promise.all(some.map(connect));

  async function expectPing(): Promise<void> {
    await until("every browser has its message", () =>
      browsers.every(({ id, heard }) => heard.includes(`Hello, ${id}.`)),
    );
    const doubled = browsers.find(({ heard }) => heard.split(title).length > 2);
    if (doubled) throw new Error(`${doubled.id} got more than one message: ${doubled.heard}`);
    for (const browser of browsers) browser.heard = "";
  }

  return {
    expectPing,
    async expectLive() {
      for (const some of chunks(browsers, 1000)) {
        const notifications = some.map(({ id }) => ({ template: "ping", to: id }));
        await belfry.api("POST", "/notifications/batch", { notifications });
      }
      await expectPing();
    },
    close: () => pool.destroy(),
  };
}

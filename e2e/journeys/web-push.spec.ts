import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { packageRoot } from "#server/platform/base/package-root.ts";
import { launchOptions } from "../chromium.ts";
import { startWebPush } from "../emulators/webpush.ts";
import { expect, screenshots, test } from "../fixtures.ts";

const files: Record<string, string> = {
  "/service-worker.js": "examples/web-push/service-worker.js",
  "/web-push.js": "dist/client/web-push.js",
};

const shop = createServer((request, response) => {
  const file = files[request.url ?? ""];
  response.setHeader("content-type", file ? "text/javascript" : "text/html");
  if (file) void readFile(join(packageRoot, file)).then((text) => response.end(text));
  else response.end("<title>Shop</title>");
});

test.use({ launchOptions: launchOptions() });
test.beforeAll(() => once(shop.listen(0, "127.0.0.1"), "listening"));
test.afterAll(() => shop.close().closeAllConnections());

test("a browser subscribes, shows a push, opens its link, and reports both", async ({
  page,
  context,
  belfry,
}) => {
  const service = await startWebPush();
  const origin = `http://127.0.0.1:${(shop.address() as AddressInfo).port}`;

  await page.goto("/providers/new?type=webpush");
  await page.getByLabel("Contact").fill("ops@shop.example");
  await page.getByRole("button", { name: "Add provider" }).click();
  await page.waitForURL(/providers\/webpush/);
  await expect(page.getByLabel("Public key")).toHaveValue(/^B[\w-]{86}$/);
  await screenshots(page, "provider-webpush");
  const { config } = await belfry.api<{ config: { publicKey: string } }>(
    "PUT",
    "/providers/webpush",
    service.providerBody(),
  );

  await context.grantPermissions(["notifications"], { origin });
  await page.goto(origin);
  const starting = context.waitForEvent("serviceworker");
  const { device, keyBytes } = await page.evaluate(
    async ([publicKey = "", subscription = "", helper = ""]) => {
      let key = new Uint8Array();
      // The real one would call the browser maker's push service.
      PushManager.prototype.subscribe = (options) => {
        key = options?.applicationServerKey as typeof key;
        return Promise.resolve(JSON.parse(subscription));
      };
      const { subscribeToPush } = await import(helper);
      return {
        device: await subscribeToPush({ publicKey, serviceWorker: "/service-worker.js" }),
        keyBytes: [...key],
      };
    },
    [config.publicKey, service.tokenFor("ada"), "/web-push.js"],
  );
  expect(Buffer.from(keyBytes).toString("base64url")).toBe(config.publicKey);

  const push = { title: "Order shipped", body: "It is on its way.", url: `${origin}/orders/1` };
  await belfry.api("PUT", "/templates/shipped", { category: "transactional", content: { en: { push } } });
  await belfry.api("PUT", "/recipients/ada", {});
  await belfry.api("POST", "/recipients/ada/devices", device);
  await belfry.api("POST", "/notifications", { template: "shipped", to: "ada" });
  await service.waitFor(1);
  const received = service.received[0]!;
  const delivery = (): Promise<{ state: string; timeline: { type: string }[] }> =>
    belfry.api("GET", `/deliveries/${received.deliveryId}`);

  const devtools = await context.newCDPSession(page);
  const registered = new Promise<string>((resolve) => {
    devtools.on(
      "ServiceWorker.workerRegistrationUpdated",
      ({ registrations: [one] }) => one && resolve(one.registrationId),
    );
  });
  await devtools.send("ServiceWorker.enable");
  const data = JSON.stringify(await service.read(received));
  await devtools.send("ServiceWorker.deliverPushMessage", { origin, registrationId: await registered, data });
  await expect.poll(async () => (await delivery()).state).toBe("delivered");

  // Only a person can really click, which is what lets a worker open a window.
  const clicked = await (
    await starting
  ).evaluate(`(async () => {
    const [notification] = await registration.getNotifications();
    const url = await new Promise((resolve) => {
      clients.openWindow = async (link) => resolve(link);
      dispatchEvent(Object.assign(new NotificationEvent("notificationclick", { notification }), { waitUntil() {} }));
    });
    return { title: notification.title, body: notification.body, tag: notification.tag, url };
  })()`);
  expect(clicked).toEqual({ ...push, tag: received.deliveryId });
  await expect.poll(async () => (await delivery()).timeline.map(({ type }) => type)).toContain("opened");
  await service.close();
});

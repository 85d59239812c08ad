import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { openShop, person } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { listSandboxHeadlines } from "#server/providers/setup/sandbox.ts";
import { storeAllowList } from "#server/providers/staging/store.ts";

it("shows in-app messages in the sandbox for as long as that is in use", async () => {
  const shop = await openShop();
  const content = { en: { inApp: { title: "Hello", body: "There" } } };
  await shop.api("PUT", "/templates/hello", { category: "transactional", content });
  async function send(): Promise<void> {
    await shop.send(person(1), { template: "hello", channels: ["inApp"] });
    await runUntilIdle(shop.ctx);
  }
  await send();
  await shop.provider("mail", startSmtp);
  await send();

  expect((await listSandboxHeadlines(shop.ctx, {})).data).toMatchObject([{ headline: "Hello" }]);
  expect((await shop.api("GET", "/sandbox/messages?channel=inApp")).data).toMatchObject([{ to: "u_1" }]);
  expect((await shop.api("GET", "/sandbox/messages")).data).toEqual([]);
  expect((await shop.api("GET", "/recipients/u_1/inbox")).data).toHaveLength(2);

  // A staging installation keeps messages in the sandbox, whatever its providers are.
  await storeAllowList(shop.ctx, ["@shop.example"]);
  await send();
  expect((await listSandboxHeadlines(shop.ctx, {})).data).toHaveLength(2);
});

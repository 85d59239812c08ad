import { expect, it } from "vitest";
import { putProvider } from "#server/providers/setup/providers.ts";
import { storeAllowList } from "#server/providers/staging/store.ts";
import { testShop } from "../testing.ts";

// No worker runs here, so no provider is called.
it("starts no marketing email to real people while its links lead to this machine", async () => {
  const { ctx, start } = await testShop(1);
  ctx.config.url = "http://localhost:3000";
  await start();

  const config = { host: "relay.invalid", port: 587, from: "hi@shop.example" };
  await putProvider(ctx, { key: "relay", type: "smtp", config, categories: ["security"] });
  await start();
  await putProvider(ctx, { key: "relay", type: "smtp", config });
  await expect(start()).rejects.toThrow("BELFRY_URL");

  await putProvider(ctx, {
    key: "relay",
    type: "smtp",
    config: { ...config, host: "localhost", port: 1025 },
  });
  await start();
  await putProvider(ctx, { key: "relay", type: "smtp", config: { ...config, host: "localhost", port: 25 } });
  await expect(start()).rejects.toThrow("BELFRY_URL");

  await storeAllowList(ctx, ["@team.example"]);
  await start();
});

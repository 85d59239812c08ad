import { expect, it } from "vitest";
import { runFor, runUntilIdle } from "#worker/testing.ts";
import { updateSettings } from "#server/workspace/settings/settings.ts";
import { createCampaign, followUpCampaign } from "./drafts.ts";
import { startCampaign } from "./steering.ts";
import { testShop } from "../testing.ts";

it("refuses a follow-up once the first campaign's messages are no longer kept", async () => {
  const { ctx, start } = await testShop(2);
  await updateSettings(ctx, { retentionDays: 7 });
  const { id } = await start({ tracking: { opens: true } });
  await runFor(ctx, { seconds: 5 }, { chores: 3 });
  const early = await followUpCampaign(ctx, { id });
  ctx.clock.advance({ days: 10 });
  await runUntilIdle(ctx);

  const attempts = [
    () => followUpCampaign(ctx, { id }),
    () => startCampaign(ctx, { id: early.id }),
    () => createCampaign(ctx, { name: "Again", template: "news", audience: { list: "all" }, didNotOpen: id }),
  ];
  for (const attempt of attempts) await expect(attempt()).rejects.toThrow("would reach nobody");
});

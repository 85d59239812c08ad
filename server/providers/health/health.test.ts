import { expect, it } from "vitest";
import { sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { updateHealth, type WatchedProvider, watchProviders } from "./health.ts";

it("brings back nothing that a worker knew before the stored health was lost", async () => {
  const { db } = await testContext();
  const read = async (): Promise<WatchedProvider> => (await watchProviders(db))[0]!;
  const count = (provider: WatchedProvider, through = db): Promise<WatchedProvider> =>
    updateHealth(through, provider, ({ health }) => ({
      ...health,
      announcedRate: (health.announcedRate ?? 0) + 1,
    }));
  const crash = (): Promise<unknown> => db.query(sql`truncate belfry.provider_health`);
  const countSeen = async (): Promise<number | undefined> =>
    (await updateHealth(db, await read(), ({ health }) => health)).health.announcedRate;

  const inFlight = await count(await count(await read()));
  await crash();
  expect(await countSeen()).toBeUndefined();
  expect((await count(inFlight)).health.announcedRate).toBe(1);

  await count(await count(await read()));
  await crash();
  const otherWorker = { ...db };
  await count(await read(), otherWorker);
  expect(await countSeen()).toBe(1);
});

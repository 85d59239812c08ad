import { expect, it } from "vitest";
import { maxBatch } from "#server/ledger/backlog/backlog.ts";
import { gather } from "./gather.ts";
import type { Outlet } from "./outlet.ts";

/** How often a fan-out looks at a channel that is catching up for its first `looks` looks. */
async function looksAt(looks: number, lateMs: number, size = maxBatch): Promise<number> {
  let looked = 0;
  const isCatchingUp = (): boolean => ++looked <= looks;
  await gather([{ isCatchingUp } as unknown as Outlet], { size, startedAt: performance.now(), lateMs });
  return looked;
}

it("waits until a channel has caught up", async () => {
  expect(await looksAt(2, 0, 100 * maxBatch)).toBe(3);
});

it("does not wait for a channel with sends that are already three seconds late, or with none", async () => {
  expect([await looksAt(Infinity, 3000), await looksAt(Infinity, 0, 0)]).toEqual([0, 0]);
});

it("goes on without a channel that never catches up", async () => {
  expect(await looksAt(Infinity, 2900)).toBeLessThan(50);
});

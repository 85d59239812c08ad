import asyncHooks from "node:async_hooks";
import { expect, it, onTestFinished, vi } from "vitest";
import { restStoragesWhenIdle } from "./async-storage.ts";

it("keeps a page's context however long it takes, and drops it once no page is being served", async () => {
  const { AsyncLocalStorage } = asyncHooks;
  vi.useFakeTimers();
  onTestFinished(() => {
    vi.useRealTimers();
    Object.assign(asyncHooks, { AsyncLocalStorage });
  });
  const withStorages = restStoragesWhenIdle();
  const storage = new asyncHooks.AsyncLocalStorage<string>();

  for (const page of ["first", "second"]) {
    let read = (): string | undefined => undefined;
    await withStorages(() =>
      storage.run(page, async () => {
        read = AsyncLocalStorage.bind(() => storage.getStore());
        await withStorages(() => Promise.resolve());
        vi.advanceTimersByTime(60_000);
      }),
    );
    expect(read()).toBe(page);
    vi.advanceTimersByTime(60_000);
    expect(read()).toBeUndefined();
  }
});

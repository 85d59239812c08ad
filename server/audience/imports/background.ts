import { hourMs } from "#server/platform/time/durations.ts";
import type { Background } from "#server/platform/runtime/queue.ts";
import { importTask, runImport } from "./run.ts";
import { forgetOldImports } from "./store.ts";

export const importBackground: Background = {
  longTasks: { [importTask]: runImport },
  chores: { forgetOldImports: { everyMs: hourMs, run: forgetOldImports } },
};

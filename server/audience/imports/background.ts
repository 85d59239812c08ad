import type { Background } from "#server/platform/runtime/queue.ts";
import { importTask, runImport } from "./run.ts";

export const importBackground: Background = {
  longTasks: { [importTask]: runImport },
};

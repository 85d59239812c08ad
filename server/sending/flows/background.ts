import type { Background } from "#server/platform/runtime/queue.ts";
import { withTimers } from "#server/platform/runtime/timer.ts";
import { digestTimer } from "./close.ts";
import { escalationTimer } from "./escalation.ts";

export const flowBackground: Background = withTimers([digestTimer, escalationTimer]);

import type { Background } from "#server/platform/runtime/queue.ts";
import { mailResetLink, resetMailTask } from "./password-reset.ts";

export const teamBackground: Background = {
  tasks: { [resetMailTask]: mailResetLink },
};

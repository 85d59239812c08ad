import type { Background } from "#server/platform/runtime/queue.ts";
import { linkRequestTask, mailRequestedLink } from "./link-request.ts";
import { confirmationTask, sendConfirmation, signUp, signUpTask } from "./confirmation.ts";

export const subscriptionBackground: Background = {
  tasks: { [signUpTask]: signUp, [confirmationTask]: sendConfirmation, [linkRequestTask]: mailRequestedLink },
};

import { mutation, query, router } from "./procedures.ts";
import {
  getProvider,
  listProviders,
  listProviderTypes,
  putProvider,
  removeProvider,
  sandboxChannels,
} from "#server/providers/setup/providers.ts";
import { clearSandbox, getSandboxMessage, listSandboxHeadlines } from "#server/providers/setup/sandbox.ts";
import { getTestResult, sendTestMessage } from "#server/providers/setup/test-send.ts";

export const providerRouter = router({
  list: query(listProviders),
  get: query(getProvider),
  types: query(listProviderTypes),
  put: mutation(putProvider),
  sendTest: mutation(sendTestMessage),
  testResult: query(getTestResult),
  remove: mutation(removeProvider),
  sandboxChannels: query(sandboxChannels),
  sandboxMessages: query(listSandboxHeadlines),
  sandboxMessage: query(getSandboxMessage),
  clearSandbox: mutation(clearSandbox),
});

import {
  getProvider,
  listProviders,
  listProviderTypes,
  putProvider,
  removeProvider,
  sandboxChannels,
} from "#server/providers/setup/providers.ts";
import {
  clearSandbox,
  getSandboxMessage,
  listSandboxHeadlines,
  listSandboxMessages,
} from "#server/providers/setup/sandbox.ts";
import { getTestResult, sendTestMessage } from "#server/providers/setup/test-send.ts";
import { type Route, route } from "#server/workspace/requests/route.ts";
import { mutation, query, router } from "./procedures.ts";

export const providerRoutes: Route[] = [
  route("GET", "/providers", listProviders, "List providers"),
  route("GET", "/providers/:key", getProvider, "Get a provider"),
  route("PUT", "/providers/:key", putProvider, "Save a provider", {
    description:
      "`GET /provider-types` lists the `config` of each type. Secrets are never returned, and one left out is kept.",
    example: {
      key: "mail",
      type: "resend",
      config: { apiKey: "RESEND_KEY", from: "Shop <hi@shop.example>" },
    },
  }),
  route("DELETE", "/providers/:key", removeProvider, "Remove a provider"),
  route("POST", "/providers/:key/test", sendTestMessage, "Test a provider", { idempotency: "keyFirst" }),
  route("GET", "/providers/:key/tests/:id", getTestResult, "Get a provider test", {
    description: "For a test that answered with `awaitingReport`. It is kept for an hour.",
  }),
  route("GET", "/provider-types", listProviderTypes, "List provider types"),
  route("GET", "/sandbox/messages", listSandboxMessages, "List sandbox messages", {
    description:
      "Whole messages, newest first, for an application's own tests. `wait` is the seconds to wait for a first match. Secret variables show only to a key with `providers:write`.",
    example: { to: "ada@example.com", wait: 10 },
  }),
  route("GET", "/sandbox/messages/:deliveryId", getSandboxMessage, "Get a sandbox message"),
  route("DELETE", "/sandbox/messages", clearSandbox, "Clear the sandbox"),
];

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

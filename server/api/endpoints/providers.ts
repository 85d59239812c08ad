import * as providers from "#server/providers/setup/providers.ts";
import * as sandbox from "#server/providers/setup/sandbox.ts";
import { getTestResult, sendTestMessage } from "#server/providers/setup/test-send.ts";
import { mutation, query, route } from "./table.ts";

export const providerEndpoints = {
  list: query(providers.listProviders, "GET /providers", "List providers"),
  get: query(providers.getProvider, "GET /providers/:key", "Get a provider"),
  put: mutation(providers.putProvider, "PUT /providers/:key", "Save a provider", {
    description:
      "`GET /provider-types` lists the `config` of each type. Secrets are never returned, and one left out is kept.",
    example: {
      key: "mail",
      type: "resend",
      config: { apiKey: "RESEND_KEY", from: "Shop <hi@shop.example>" },
    },
  }),
  remove: mutation(providers.removeProvider, "DELETE /providers/:key", "Remove a provider"),
  sandboxChannels: query(providers.sandboxChannels),
  sandboxMessages: query(sandbox.listSandboxHeadlines),
  sendTest: mutation(sendTestMessage, "POST /providers/:key/test", "Test a provider", {
    idempotency: "keyFirst",
  }),
  testResult: query(getTestResult, "GET /providers/:key/tests/:id", "Get a provider test", {
    description: "For a test that answered with `awaitingReport`. It is kept for an hour.",
  }),
  types: query(providers.listProviderTypes, "GET /provider-types", "List provider types"),
  wholeSandboxMessages: route(sandbox.listSandboxMessages, "GET /sandbox/messages", "List sandbox messages", {
    description:
      "Whole messages, newest first, for an application's own tests. `wait` is the seconds to wait for a first match. Secret variables show only to a key with `providers:write`.",
    example: { to: "ada@example.com", wait: 10 },
  }),
  sandboxMessage: query(
    sandbox.getSandboxMessage,
    "GET /sandbox/messages/:deliveryId",
    "Get a sandbox message",
  ),
  clearSandbox: mutation(sandbox.clearSandbox, "DELETE /sandbox/messages", "Clear the sandbox"),
};

import { expect, it } from "vitest";
import { apiRoutes, consoleProcedures } from "./routes.ts";

/** Their procedures serve signing in and the console's own screens. A new router is held to the rule. */
const exempt = new Set(["analytics", "audit", "providers", "team"]);

it("has a route for all that the console does with messages, people, templates and campaigns", () => {
  // A route that reads its own request names the operation's input as its own.
  const routed = new Set(apiRoutes.map((route) => ("operation" in route ? route.operation : route.input)));
  const missing = consoleProcedures.filter(({ path, operation }) => {
    return !exempt.has(path.split(".")[0]!) && !routed.has(operation) && !routed.has(operation.input);
  });
  expect(missing.map(({ path }) => path)).toEqual([]);
});

it("keeps the addresses that users' scripts depend on", () => {
  const promised = {
    "/providers": "GET",
    "/providers/:key": "GET PUT DELETE",
    "/sandbox/messages": "GET DELETE",
    "/categories/:key": "PUT",
    "/templates/:key": "PUT",
    "/templates/:key/preview": "POST",
    "/recipients": "GET",
    "/recipients/:id": "GET PUT DELETE",
    "/recipients/:id/export": "GET",
    "/recipients/:id/devices": "POST",
    "/recipients/:id/devices/:deviceId": "DELETE",
    "/recipients/:id/preferences": "GET PATCH",
    "/recipients/:id/inbox": "GET",
    "/lists/:key": "PUT",
    "/lists/:key/members/:id": "PUT DELETE",
    "/suppressions": "GET POST DELETE",
    "/imports": "POST",
    "/imports/:id": "GET",
    "/segments/:key": "PUT",
    "/notifications": "POST",
    "/notifications/batch": "POST",
    "/notifications/cancel": "POST",
    "/notifications/:id": "GET",
    "/deliveries": "GET",
    "/deliveries/:id": "GET",
    "/deliveries/:id/replay": "POST",
    "/deliveries/:id/resend": "POST",
    "/campaigns": "POST",
    "/campaigns/:id": "GET",
    "/campaigns/:id/start": "POST",
    "/campaigns/:id/pause": "POST",
    "/campaigns/:id/resume": "POST",
    "/campaigns/:id/cancel": "POST",
    "/campaigns/:id/rehearse": "POST",
    "/campaigns/:id/rehearsal": "GET",
    "/analytics/summary": "GET",
    "/settings": "GET PATCH",
  };
  const served = new Set(apiRoutes.map(({ method, path }) => `${method} ${path}`));
  const wanted = Object.entries(promised).flatMap(([path, methods]) =>
    methods.split(" ").map((method) => `${method} ${path}`),
  );
  expect(wanted.filter((address) => !served.has(address))).toEqual([]);
});

import { expect, it } from "vitest";
import type { Operation } from "#server/workspace/access/operation.ts";
import { apiRoutes, consoleProcedures } from "#server/api/routes.ts";

const onlyReads = ({ permission }: Operation): boolean =>
  permission === "read" || permission.endsWith(":read");

it("has an entry, or a reason for none, for every operation that may change something", () => {
  const mutations = consoleProcedures.map((one) => ({ ...one, name: `trpc.${one.path}` }));
  const routes = apiRoutes.flatMap((route) =>
    "operation" in route
      ? { name: `${route.method} ${route.path}`, operation: route.operation, writes: route.method !== "GET" }
      : [],
  );
  // A preview is a POST, because its input is large. What any reader may do changes nothing, or else says so.
  const changing = [...mutations, ...routes].filter(
    ({ operation, writes }) => writes && !onlyReads(operation),
  );

  expect(changing.length).toBeGreaterThan(80);
  expect(changing.filter(({ operation }) => !operation.audit).map(({ name }) => name)).toEqual([]);
});

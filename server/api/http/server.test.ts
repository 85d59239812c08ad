import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { expect, it } from "vitest";
import { listen } from "./server.ts";

it("gives the API's error to a request that waited for a start which failed", async () => {
  const server = await listen("127.0.0.1", 0);
  const { port } = server.node.address() as AddressInfo;
  const answer = fetch(`http://127.0.0.1:${port}/api/v1/notifications`, { method: "POST" });
  await once(server.node, "request");
  await server.close();

  const response = await answer;
  expect([response.status, response.headers.get("retry-after")]).toEqual([503, "1"]);
  expect(await response.json()).toMatchObject({ error: { code: "unavailable" } });
});

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, it, onTestFinished } from "vitest";
import { createHttpClient } from "./http.ts";

it("signs in with an address's user and password, and reads past an early hint", async () => {
  const server = createServer((request, response) => {
    response.writeEarlyHints({ link: "</a.css>; rel=preload" });
    response.setHeader("Retry-After", ["3", "4"]).end(`${request.url} ${request.headers.authorization}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const http = createHttpClient(5);
  onTestFinished(() => http.close().then(() => void server.close()));
  const url = `http://al:p%40ss@127.0.0.1:${(server.address() as AddressInfo).port}/a?b=1#c`;
  expect(await http.post(url, {}, "")).toMatchObject({
    status: 200,
    headers: { "retry-after": "3" },
    text: `/a?b=1 Basic ${btoa("al:p@ss")}`,
  });
  expect(await http.post(url, { authorization: "Own" }, "")).toMatchObject({ text: "/a?b=1 Own" });
});

import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Payload } from "./payload.ts";

export interface Received {
  headers: IncomingHttpHeaders;
  body: string;
  payload: Payload;
}

/** An application's endpoint, on loopback. */
export interface Receiver {
  url: string;
  received: Received[];
  /** The status to answer with, which may take its time. */
  answer: (payload: Payload) => number | Promise<number>;
  close(): void;
}

export async function startReceiver(): Promise<Receiver> {
  const server = createServer((request, response) => {
    void text(request).then(async (body) => {
      const payload = JSON.parse(body) as Payload;
      receiver.received.push({ headers: request.headers, body, payload });
      response.writeHead(await receiver.answer(payload), { location: "/elsewhere" }).end();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const receiver: Receiver = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hooks/belfry`,
    received: [],
    answer: () => 204,
    close: () => server.close().closeAllConnections(),
  };
  return receiver;
}

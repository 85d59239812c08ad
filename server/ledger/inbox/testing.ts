import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Message } from "#server/channels/adapter/adapter.ts";
import { sampleMessage } from "#server/channels/testing.ts";
import { requireRecipientId } from "#server/audience/people/identity.ts";
import { apiWithTestKey, type TestResponse, testApi } from "#server/testing.ts";
import { adapter } from "#server/channels/in-app/inbox/adapter.ts";
import type { Notice } from "#server/channels/messages/channel.ts";
import type { Shop } from "#worker/scenarios/testing.ts";

type Body = TestResponse["body"];

export function inboxMessage(n?: number, changes?: Partial<Message<Notice>>): Message<Notice> {
  return sampleMessage("inApp", n, changes);
}

const note = { title: "{{ data.n | default: 'Hello' }}", body: "Hi {{ recipient.name | default: 'there' }}" };

/** A template's content on two channels, only one of which needs a provider. */
export const emailAndInbox = {
  en: { email: { subject: note.title, html: `<p>${note.title}. ${note.body}</p>` }, inApp: note },
};

/** Publishes the template "note", and sends it to the inbox alone. */
export async function sendToInbox(shop: Shop, to: unknown, data?: object): Promise<string> {
  await shop.api("PUT", "/templates/note", { category: "transactional", content: emailAndInbox });
  return shop.send(to, { template: "note", channels: ["inApp"], data });
}

/** Stores messages as a worker would. A number stands for the sample message with that number. */
export async function deliver(ctx: Ctx, id: string, given: (number | Message<Notice>)[]): Promise<void> {
  const recipientId = await requireRecipientId(ctx.db, id);
  const messages = given.map((one) => (typeof one === "number" ? inboxMessage(one) : one));
  const connection = await adapter.connect({}, { ctx, providerKey: "inbox" });
  const { outcomes } = await connection.send(messages.map((message) => ({ ...message, recipientId })));
  expect(outcomes).toEqual(messages.map(() => ({ kind: "accepted" })));
}

export interface Listener {
  /** What has arrived since the last call. A comment is an event named ":". */
  heard(): Promise<{ name: string; id?: string; data?: Body }[]>;
  ended(): boolean;
  close(): Promise<void>;
}

export interface Browser {
  token: string;
  call(method: string, path: string, body?: unknown, headers?: Record<string, string>): Promise<TestResponse>;
  /** Connects to the web process that `to` stands for. */
  listen(after?: number | string, to?: Ctx): Promise<Listener>;
}

function listenerOn(response: Response): Listener {
  expect(response.headers.get("content-type")).toBe("text/event-stream");
  const reader = response.body!.getReader();
  const blocks: string[] = [];
  let ended = false;
  void (async () => {
    for (let part = await reader.read(); !part.done; part = await reader.read())
      blocks.push(Buffer.from(part.value).toString());
    ended = true;
  })();
  onTestFinished(() => reader.cancel());
  return {
    async heard() {
      await nextTurn();
      return blocks.splice(0).map((block) => {
        const [, name = ":", id, data] = /^event: (.*)\nid: (.*)\ndata: (.*)\n\n$/.exec(block) ?? [];
        return { name, id, data: data && JSON.parse(data) };
      });
    },
    ended: () => ended,
    close: () => reader.cancel(),
  };
}

/** Makes the recipient if need be, and holds a token for them. */
export async function browserOf(ctx: Ctx, id: string, options?: object): Promise<Browser> {
  const api = testApi(ctx);
  await api("PUT", `/api/v1/recipients/${id}`, {});
  const { token } = (await api("POST", `/api/v1/recipients/${id}/inbox/token`, options)).body;
  const authorization = `Bearer ${token}`;
  return {
    token,
    call: (method, path, body, headers) =>
      api(method, `/api/inbox${path}`, body, { authorization, ...headers }),
    async listen(after, to = ctx) {
      const headers = { authorization, ...(after !== undefined && { "last-event-id": String(after) }) };
      return listenerOn(await apiWithTestKey(to).request("/api/inbox/stream", { headers }));
    },
  };
}

import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { range } from "#worker/scenarios/testing.ts";
import { sql } from "#server/platform/db/sql.ts";
import { anotherProcess, testContext } from "#server/platform/runtime/testing.ts";
import { testApi } from "#server/testing.ts";
import { wipeExpiredItems } from "#server/channels/in-app/prune.ts";
import type { Item } from "./items.ts";
import { maxConnections, maxItemsInChange, pollInboxes } from "./poll.ts";
import { endLiveConnections, sendHeartbeats, liveConnections } from "./live.ts";
import { browserOf, deliver, inboxMessage } from "./testing.ts";

const end = (reason: string): object[] => [{ name: "end", data: { reason } }];

it("tells every tab, on any process, of arrivals, marks and expiries, and only its own person's", async () => {
  const ctx = await testContext();
  const other = anotherProcess(ctx);
  const [ada, bo] = [await browserOf(ctx, "ada"), await browserOf(ctx, "bo")];
  await deliver(ctx, "ada", [1]);
  const [here, there, stranger] = [await ada.listen(), await ada.listen(undefined, other), await bo.listen()];
  const bothHear = async (event: object): Promise<void> => {
    await Promise.all([pollInboxes(ctx), pollInboxes(other)]);
    expect([await here.heard(), await there.heard()]).toMatchObject([[event], [event]]);
  };
  await bothHear({ name: "change", id: "1", data: { unreadCount: 1, items: [] } });

  await deliver(ctx, "ada", [2, inboxMessage(3, { secret: true })]);
  await bothHear({ id: "3", data: { unreadCount: 3, items: [{ id: "dlv_a_2" }, { id: "dlv_a_3" }] } });
  await ada.call("PATCH", "/items/dlv_a_2", { read: true });
  await bothHear({
    data: { unreadCount: 2, items: [{ id: "dlv_a_2", readAt: ctx.clock.now().toISOString() }] },
  });
  ctx.clock.advance({ minutes: 10 });
  await wipeExpiredItems(ctx);
  await bothHear({ data: { unreadCount: 1, items: [], removed: ["dlv_a_3"] } });
  await deliver(ctx, "ada", range(maxItemsInChange + 1, 4));
  await bothHear({ name: "reset", data: { unreadCount: maxItemsInChange + 2 } });
  expect(await stranger.heard()).toMatchObject([{ id: "0" }]);

  const queries = vi.spyOn(ctx.db, "query");
  await pollInboxes(ctx);
  expect(queries, "statements of an idle poll").toHaveBeenCalledTimes(1);

  // The database goes away between a poll's two statements.
  await deliver(ctx, "ada", [999]);
  queries.mockImplementationOnce(other.db.query).mockRejectedValueOnce(new Error("Connection terminated"));
  await expect(pollInboxes(ctx)).rejects.toThrow();
  await bothHear({ data: { items: [{ id: "dlv_a_rr" }] } });

  const ahead = await ada.listen(100_000);
  await pollInboxes(ctx);
  expect(await ahead.heard()).toMatchObject([{ name: ":" }, { name: "reset" }]);

  // Connections are counted over both processes, and the oldest give way.
  await Promise.all(range(maxConnections - 2).map(() => ada.listen(undefined, other)));
  await Promise.all([pollInboxes(ctx), pollInboxes(other)]);
  expect([await here.heard(), await there.heard()]).toMatchObject([end("too_many_connections"), []]);
  await testApi(ctx)("DELETE", "/api/v1/recipients/bo");
  await deliver(ctx, "ada", [1000]);
  await pollInboxes(ctx);
  expect(await stranger.heard()).toMatchObject(end("deleted"));
});

it("sends heartbeats, forgets a closed tab, and ends connections with their token and with the process", async () => {
  const ctx = await testContext();
  const brief = await (await browserOf(ctx, "ada", { expiresInSeconds: 60 })).listen(0);
  const bo = await browserOf(ctx, "bo");
  const lasting = await bo.listen(0);
  await (await bo.listen(0)).close();
  expect(liveConnections(ctx).open.size).toBe(2);
  await Promise.all([brief.heard(), lasting.heard()]);

  ctx.clock.advance({ seconds: 60 });
  await sendHeartbeats(ctx);
  expect([await brief.heard(), await lasting.heard()]).toMatchObject([end("token_expired"), [{ name: ":" }]]);
  expect([brief.ended(), lasting.ended()]).toEqual([true, false]);
  endLiveConnections(ctx);
  expect(await lasting.heard()).toMatchObject(end("shutdown"));
  expect((await (await bo.listen(0)).heard()).slice(1)).toMatchObject(end("shutdown"));
  expect(liveConnections(ctx).open.size).toBe(0);
});

it("misses and doubles nothing, however writers, polls and reconnections race", async () => {
  const ctx = await testContext();
  // Some commits are slow, so that a later writer could overtake them.
  await ctx.db.query(sql`
    create function dawdle() returns trigger language plpgsql
    as $$ begin perform pg_sleep(0.01) where new.position % 3 = 1; return null; end $$`);
  await ctx.db.query(sql`
    create constraint trigger dawdle after insert on belfry.inbox_items deferrable initially deferred
    for each row execute function dawdle()`);
  const write = fc.constantFrom("deliver", "deliver", "deliver", "read", "unread", "archive", "readAll");
  const round = fc.record({
    writes: fc.array(write, { minLength: 2, maxLength: 5 }),
    reconnect: fc.boolean(),
  });
  let count = 0;

  const property = fc.asyncProperty(fc.array(round, { minLength: 2, maxLength: 5 }), async (rounds) => {
    const id = `person${++count}`;
    const browser = await browserOf(ctx, id);
    const known = new Map<string, Item>();
    let head = { revision: 0, unreadCount: 0 };
    let listener = await browser.listen(0);
    const poll = async (): Promise<void> => {
      await pollInboxes(ctx);
      for (const { data } of (await listener.heard()).filter(({ name }) => name === "change")) {
        for (const item of data.items as Item[]) {
          expect(item.revision).toBeGreaterThan(head.revision);
          known.set(item.id, item);
        }
        head = data;
      }
    };
    const mark = (marks: object) => () => browser.call("PATCH", `/items/${[...known.keys()].at(-1)}`, marks);
    const actions = {
      deliver: () => deliver(ctx, id, [++count]),
      read: mark({ read: true }),
      unread: mark({ read: false }),
      archive: mark({ archived: true }),
      readAll: () => browser.call("POST", "/read"),
    };

    for (const { writes, reconnect } of rounds) {
      if (reconnect) await listener.close();
      let writing = true;
      const written = Promise.all(writes.map((name) => actions[name]())).finally(() => (writing = false));
      if (reconnect) listener = await browser.listen(head.revision);
      while (writing) await poll();
      await written;
    }
    await poll();
    const [all, archived] = [
      await browser.call("GET", "/items"),
      await browser.call("GET", "/items?view=archived"),
    ];
    expect(known).toEqual(new Map([...all.body.data, ...archived.body.data].map((item) => [item.id, item])));
    expect(head.unreadCount).toBe(all.body.unreadCount);
    await listener.close();
  });
  await fc.assert(property, { seed: 8, numRuns: 10 });
});

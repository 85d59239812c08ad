import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { openShop, person, range, type Shop } from "#worker/scenarios/testing.ts";
import { kilobyte, megabyte } from "#server/platform/http/body-limit.ts";
import { addMember } from "#server/workspace/team/testing.ts";
import { webOf } from "../testing.ts";

/** Of bodies that declare no length: each is given room for the largest that there may be. */
const sendsReadAtOnce = 12;
const filesReadAtOnce = 32;

interface Upload {
  /** How many bytes the server has asked for. */
  read: number;
  /** Lets a stalled sender finish. */
  resume(): void;
  hangUp(): void;
  answer: Promise<Response>;
  status?: number;
}

function sendOf(bytes: number, to = 1): object {
  const attachments = [{ filename: "scan.pdf", content: "A".repeat(bytes) }];
  return { template: "order", channels: ["email"], to: person(to), email: { attachments } };
}

interface UploadingShop extends Shop {
  upload(path: string, body: object | string, options?: { stallAt?: number; headers?: object }): Upload;
}

async function open(): Promise<UploadingShop> {
  const shop = await openShop();
  const { cookie } = await addMember(shop.ctx, "owner");
  const web = webOf(shop.ctx);
  return {
    ...shop,
    upload(path, body, { stallAt = Infinity, headers } = {}) {
      const bytes = Buffer.from(typeof body === "string" ? body : JSON.stringify(body));
      const state = { read: 0 } as Upload;
      const resumed = new Promise<void>((resume, hangUp) => Object.assign(state, { resume, hangUp }));
      async function pull(stream: ReadableStreamDefaultController): Promise<void> {
        if (state.read >= stallAt) await resumed;
        if (state.read >= bytes.length) return stream.close();
        stream.enqueue(bytes.subarray(state.read, (state.read += 64 * kilobyte)));
      }
      const stream = new ReadableStream({ pull }, { highWaterMark: 0 });
      state.answer = web("POST", path, { cookie, ...headers }, stream);
      void state.answer.then(({ status }) => (state.status = status));
      return state;
    },
  };
}

const statusesOf = (uploads: Upload[]): Promise<number[]> =>
  Promise.all(uploads.map(async ({ answer }) => (await answer).status));
const countPast = (uploads: Upload[], bytes: number): number =>
  uploads.filter(({ read }) => read >= bytes).length;
const stallAt = 1.5 * megabyte;
const file = "a@b.example\n".repeat(9000);

it("leaves large bodies unread until their turn, while smaller sends pass, and then accepts them all", async () => {
  const shop = await open();
  await shop.api("PUT", "/recipients/u_1", person(1));
  // While this is held, no large send can be stored.
  const holder = await shop.ctx.pool.connect();
  onTestFinished(() => holder.release());
  await holder.query(`
    create function hold() returns trigger language plpgsql as $$
      begin perform pg_advisory_xact_lock_shared(1); return new; end $$;
    create trigger hold before insert on belfry.notifications for each row
      when (length(new.options::text) > ${megabyte}) execute function hold()`);
  await holder.query("select pg_advisory_lock(1)");

  const sends = range(sendsReadAtOnce + 2).map(() =>
    shop.upload("/api/v1/notifications", sendOf(2 * megabyte)),
  );
  await expect.poll(() => countPast(sends, 2 * megabyte)).toBe(sendsReadAtOnce);
  const others = [
    shop.upload("/api/v1/notifications/batch", { notifications: [sendOf(2 * megabyte)] }),
    shop.upload("/api/trpc/settings.get", `{}${" ".repeat(2 * megabyte)}`),
  ];

  await shop.send("u_1", { template: "otp", data: { code: "481516" } });
  await shop.api("POST", "/notifications", sendOf(500 * kilobyte));
  expect(countPast([...sends, ...others], 2 * megabyte)).toBe(sendsReadAtOnce);
  expect(sends.filter(({ status }) => status)).toEqual([]);

  await holder.query("select pg_advisory_unlock(1)");
  expect(await statusesOf([...sends, ...others])).toEqual([...sends.map(() => 202), 202, 200]);
  expect((await shop.api("GET", "/notifications")).data).toHaveLength(sends.length + 3);
});

it.each([
  ["sends", "/api/v1/notifications", sendOf(2 * megabyte), sendsReadAtOnce, stallAt, {}],
  ["files", "/api/v1/imports?draft=true", file, filesReadAtOnce, 1, { "content-type": "text/csv" }],
])(
  "takes the room from stalled %s, but only when another needs it",
  async (_, path, body, count, at, headers) => {
    const shop = await open();
    const stalled = range(count).map(() => shop.upload(path, body, { stallAt: at, headers }));
    await expect.poll(() => countPast(stalled, at)).toBe(count);
    shop.ctx.clock.advance({ minutes: 1 });
    await sleep(300);
    expect(stalled.filter(({ status }) => status)).toEqual([]);

    expect(await statusesOf([shop.upload(path, body, { headers })])).toEqual([202]);
    for (const upload of stalled) upload.resume();
    expect(new Set(await statusesOf(stalled))).toEqual(new Set([202, 503]));
    const refused = await stalled.find(({ status }) => status === 503)!.answer;
    expect(refused.headers.get("retry-after")).toBe("5");
  },
);

it("gives no room to a sender that has hardly begun, and frees that of one who hangs up or sends nonsense", async () => {
  const shop = await open();
  const many = (body: object | string, at?: number): Upload[] =>
    range(sendsReadAtOnce).map(() => shop.upload("/api/v1/notifications", body, { stallAt: at }));
  const idle = many(sendOf(2 * megabyte), 1);
  const leaving = many(sendOf(2 * megabyte), stallAt);
  await expect.poll(() => countPast(leaving, stallAt)).toBe(sendsReadAtOnce);
  for (const upload of leaving) upload.hangUp();
  expect(new Set(await statusesOf([...leaving, ...many("x".repeat(2 * megabyte))]))).toEqual(new Set([400]));

  await shop.api("POST", "/notifications", sendOf(2 * megabyte));
  for (const upload of idle) upload.hangUp();
  await statusesOf(idle);
});

it("gives strangers none of the members' room", async () => {
  const shop = await open();
  const headers = { cookie: "" };
  const refused = ["/api/v1/notifications", "/api/v1/imports", "/api/trpc/templates.saveDraft"].map((path) =>
    shop.upload(path, sendOf(2 * megabyte), { headers }),
  );
  expect(await statusesOf(refused)).toEqual([401, 401, 401]);
  expect(refused.map(({ read }) => read)).toEqual([0, 0, 64 * kilobyte]);

  const reports = range(120).map(() =>
    shop.upload("/hooks/mail", " ".repeat(megabyte), { stallAt: megabyte / 2, headers }),
  );
  await expect.poll(() => countPast(reports, megabyte / 2)).toBe(48);
  await shop.api("POST", "/notifications", sendOf(500 * kilobyte));
  expect(countPast(reports, megabyte / 2)).toBe(48);
  for (const upload of reports) upload.resume();
  expect(new Set(await statusesOf(reports))).toEqual(new Set([404]));
});

it("refuses a send that is large with values, not attachments, before it parses them", async () => {
  const shop = await open();
  const body = `{"template":"order","to":"u_1","data":{"rows":[${"{},".repeat(5_000_000)}{}]}}`;
  expect((await shop.request("POST", "/api/v1/notifications", body)).status).toBe(413);
});

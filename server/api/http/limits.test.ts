import { expect, it } from "vitest";
import { testContext } from "#server/platform/runtime/testing.ts";
import { addMember } from "#server/workspace/team/testing.ts";
import { webOf } from "../testing.ts";

const deep = `{"data":${"[".repeat(100_000)}${"]".repeat(100_000)}}`;

/** A body that never ends and declares no length, so only a limit can answer it. */
const endless = (): ReadableStream =>
  new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(65_536)) });

it("refuses a body that is too large, too deep or too long a batch, wherever it comes in", async () => {
  const ctx = await testContext();
  const { cookie } = await addMember(ctx, "owner");
  const web = webOf(ctx);
  const post = async (path: string, body: BodyInit, more?: object): Promise<number> =>
    (await web("POST", path, { cookie, ...more }, body)).status;

  const json = ["/api/v1/notifications", "/api/v1/campaigns", "/api/trpc/settings.update"];
  const forms = ["/api/auth/callback/credentials", "/hooks/mail", "/p/token", "/subscribe/news"];
  for (const path of [...json, ...forms]) {
    expect([path, await post(path, endless())]).toEqual([path, 413]);
    expect([path, await post(path, "{}", { "content-length": "999999999" })]).toEqual([path, 413]);
  }
  for (const path of json) {
    expect([path, await post(path, deep, { "idempotency-key": "deep" })]).toEqual([path, 422]);
  }
  const notifications = Array.from({ length: 1001 }, () => ({}));
  expect(await post("/api/v1/notifications/batch", JSON.stringify({ notifications }))).toBe(422);
  expect(await post("/api/trpc/settings.get,settings.get?batch=1", "{}")).toBe(400);
});

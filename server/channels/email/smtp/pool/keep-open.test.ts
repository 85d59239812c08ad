import { expect, it, vi } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { connectTo, freezeElapsedTime, sampleMessage, started } from "../../../testing.ts";

const minuteMs = 60_000;

it("has a connection ready for a code, and replaces it before a server tires of NOOPs", async () => {
  freezeElapsedTime();
  const smtp = await started(startSmtp({ pipelining: false }));
  const connection = await connectTo(smtp.providerBody());
  for (let tick = 0; tick < 40; tick++) {
    await connection.keepOpen?.();
    vi.advanceTimersByTime(minuteMs / 2);
  }
  expect(smtp.requests).toEqual([]);
  expect(await connection.sendOne(sampleMessage("email", 1, { urgent: true }))).toMatchObject({
    kind: "accepted",
  });
  expect(smtp.connections()).toBe(1);

  vi.advanceTimersByTime(10 * minuteMs);
  await connection.keepOpen?.();
  expect(smtp.connections()).toBe(2);
});

it("does not go on trying a password that was refused", async () => {
  freezeElapsedTime();
  const smtp = await started(startSmtp({ login: { user: "shop", password: "right" } }));
  const connection = await connectTo(smtp.providerBody({ password: "wrong" }));
  for (let tick = 0; tick < 100; tick++) {
    await connection.keepOpen?.();
    vi.advanceTimersByTime(minuteMs / 2);
  }
  expect(smtp.connections()).toBe(1);
});

it("sends a code on a new connection when the server has dropped the one that was kept", async () => {
  const smtp = await started(startSmtp());
  const connection = await connectTo(smtp.providerBody());
  await connection.keepOpen?.();
  const comeBack = await smtp.goOffline();
  await comeBack();
  await connection.keepOpen?.();
  expect(smtp.connections()).toBe(1);
  expect(await connection.sendOne(sampleMessage("email", 1, { urgent: true }))).toMatchObject({
    kind: "accepted",
  });
});

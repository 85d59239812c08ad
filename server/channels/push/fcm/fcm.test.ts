import { createServer } from "node:http";
import { Agent } from "node:https";
import { connect } from "node:net";
import { deleteApp, initializeApp } from "firebase-admin/app";
import { getMessaging } from "firebase-admin/messaging";
import { expect, it, onTestFinished } from "vitest";
import { startFcm } from "#e2e/emulators/fcm.ts";
import { connected, connectTo, sampleMessage, started, testNow } from "../../testing.ts";
import { outcomeOf } from "./answers.ts";
import { listenInTest } from "#server/platform/network/testing.ts";

const push = (n: number): ReturnType<typeof sampleMessage<"push">> => sampleMessage("push", n);

it("writes what the SDK writes for a push that a repeat replaces, and that expires with its delivery", async () => {
  const fcm = await started(startFcm());
  const { config } = fcm.providerBody();
  const [url, receiptUrl] = ["https://shop.example/orders/1", "https://belfry.test/r/1"];
  const { to, traceId, deliveryId: tag } = push(1);
  const notification = { title: "Zoë's order", body: "It has left." };
  const message = { ...push(1), content: { ...notification, url }, urgent: true, receiptUrl };
  await (await connectTo(fcm.providerBody())).sendOne(message);

  // Whatever host the SDK asks for, this agent leads to the emulator.
  const httpAgent = new Agent();
  httpAgent.createConnection = () => connect(Number(new URL(config.baseUrl as string).port), "127.0.0.1");
  const [token = ""] = fcm.accessTokens;
  const credential = { getAccessToken: () => Promise.resolve({ access_token: token, expires_in: 3600 }) };
  const projectId = (config.serviceAccount as { project_id: string }).project_id;
  const app = initializeApp({ projectId, credential, httpAgent }, "comparison");
  onTestFinished(() => deleteApp(app));
  await getMessaging(app).send({
    token: to,
    notification,
    data: { deliveryId: tag, traceId, url, receiptUrl },
    android: { ttl: 600_000, notification: { tag }, priority: "high" },
    apns: {
      headers: { "apns-collapse-id": tag, "apns-expiration": `${testNow.getTime() / 1000 + 600}` },
      payload: { aps: { mutableContent: true } },
    },
    webpush: { headers: { TTL: "600", Urgency: "high" }, notification: { tag }, fcmOptions: { link: url } },
  });
  expect(fcm.received).toHaveLength(2);
  expect(fcm.received[0]?.raw).toBe(fcm.received[1]?.raw);
});

it("shares one access token, renews it in time, and replaces one that was revoked", async () => {
  const fcm = await started(startFcm());
  let now = testNow;
  const connection = await connectTo(fcm.providerBody(), { now: () => now });
  await Promise.all([1, 2, 3].map((n) => connection.sendOne(push(n))));
  expect(fcm.accessTokens.size).toBe(1);
  now = new Date(now.getTime() + 56 * 60_000);
  await connection.sendOne(push(4));
  expect(fcm.accessTokens.size).toBe(2);
  fcm.accessTokens.clear();
  expect(await connection.sendOne(push(5))).toMatchObject({ kind: "misconfigured" });
  expect(await connection.sendOne(push(5))).toMatchObject({ kind: "accepted" });
});

it("takes the key file as text, and never calls the token address in it", async () => {
  const fcm = await started(startFcm());
  const file = { ...(fcm.providerBody().config.serviceAccount as object), token_uri: "http://127.0.0.1:1/" };
  const connection = await connectTo(fcm.providerBody({ serviceAccount: JSON.stringify(file, null, 2) }));
  expect(await connection.sendOne(push(1))).toMatchObject({ kind: "accepted" });
});

it("refuses a device with no token", async () => {
  const [, connection] = await connected(startFcm());
  expect(await connection.sendOne({ ...push(1), to: "" })).toMatchObject({ kind: "rejected" });
  expect(await connection.sendOne(push(2))).toMatchObject({ kind: "accepted" });
});

it("counts a 200 whose body is cut short as accepted, where the SDK would wait for ever", async () => {
  const gateway = createServer((request, response) => {
    if (request.url === "/fcm/token") response.end(JSON.stringify({ access_token: "t", expires_in: 3600 }));
    else if (!request.url?.startsWith("/fcm/v1/")) response.writeHead(404).end();
    else
      request.resume().on("end", () => request.socket.end("HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{"));
  });
  const baseUrl = `http://127.0.0.1:${await listenInTest(gateway)}/fcm/`;
  const connection = await connectTo((await started(startFcm())).providerBody({ baseUrl }));
  expect(await connection.sendOne(push(1))).toEqual({ kind: "accepted" });
  expect(await connection.sendOne(push(2))).toEqual({ kind: "accepted" });
});

it.each([
  [404, undefined, { kind: "misconfigured", scope: "provider" }],
  [400, "INVALID_ARGUMENT", { kind: "rejected" }],
  [401, "THIRD_PARTY_AUTH_ERROR", { kind: "misconfigured", scope: "recipient" }],
  [429, "QUOTA_EXCEEDED", { kind: "throttled", scope: "recipient", afterMs: 60_000 }],
  [500, "INTERNAL", { kind: "transient" }],
])("reads %i %s", (status, errorCode, outcome) => {
  const details = errorCode && [
    { "@type": "type.googleapis.com/google.firebase.fcm.v1.FcmError", errorCode },
  ];
  const json = { error: { message: "Requested entity was not found.", details } };
  expect(outcomeOf({ status, headers: {}, text: "", json })).toMatchObject(outcome);
});

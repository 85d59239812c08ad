import sdk from "twilio";
import { getExpectedTwilioSignature, HMAC_SHA256 } from "twilio/lib/webhooks/webhooks.js";
import { expect, it, vi } from "vitest";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { connected, connectTo, sampleMessage, started, testNow } from "../../testing.ts";
import { outcomeOf } from "./codes.ts";
import { callbackUrl } from "./connection.ts";
import { readTwilioWebhook } from "./webhook.ts";

it("asks for callbacks, and lets no message outlive its delivery in Twilio's queue", async () => {
  const [twilio, connection] = await connected(startTwilio(), { from: null, messagingServiceSid: "MG123" });
  await connection.sendOne(sampleMessage("sms", 1));
  await connection.sendOne(sampleMessage("sms", 2, { expiresAt: new Date("2027-03-04T12:00:00Z") }));
  expect(twilio.received.map(({ raw }) => Object.fromEntries(new URLSearchParams(raw)))).toMatchObject([
    {
      MessagingServiceSid: "MG123",
      ValidityPeriod: "600",
      StatusCallback: "https://belfry.test/hooks/main?delivery=dlv_a_1#rc=3&rp=all",
    },
    { ValidityPeriod: "36000" },
  ]);
});

it("writes the form that the SDK writes", async () => {
  const twilio = await started(startTwilio());
  const body = twilio.providerBody({ messagingServiceSid: "MG123" });
  const { accountSid, authToken, from, baseUrl } = body.config as Record<string, string>;
  const message = sampleMessage("sms", 1, { content: { body: "Zoë, 1+1 & more?" } });
  await (await connectTo(body)).sendOne(message);

  // The emulator is reached directly, whatever the environment says of regions and proxies.
  vi.stubEnv("no_proxy", "127.0.0.1");
  const client = sdk(accountSid, authToken, { region: "", edge: "" });
  client.api.baseUrl = baseUrl!;
  await client.messages.create({
    ...message.content,
    to: message.to,
    from,
    messagingServiceSid: "MG123",
    validityPeriod: 600,
    statusCallback: "https://belfry.test/hooks/main?delivery=dlv_a_1#rc=3&rp=all",
  });
  const [ours, theirs] = twilio.received.map(({ raw }) => raw.replace(/&traceparent=.*/, ""));
  expect([...new URLSearchParams(ours)]).toEqual([...new URLSearchParams(theirs)]);
});

it.each([
  "10.0.0.7:3000",
  "172.20.1.1",
  "192.168.1.20:3000",
  "169.254.3.4",
  "100.100.1.1",
  "0.0.0.0:3000",
  "0xc0a80114",
  "[fd12::1]:3000",
  "[fe80::1]",
  "[::ffff:192.168.1.20]",
  "belfry:3000",
  "NAS.local",
  "nas.local.",
  "belfry.lan",
  "host.docker.internal",
  "belfry.home.arpa",
  "my_app.example.com",
])("gives Twilio no callback at %s, wherever its API is", (host) => {
  for (const api of [undefined, "https://api.dublin.ie1.twilio.com", "http://127.0.0.1:4200"])
    expect(callbackUrl(`http://${host}`, "sms", api)).toBeUndefined();
});

it.each(["notify.example.com", "local.example.com", "belfry.land", "172.32.0.1", "[2606:4700::1]:8443"])(
  "gives Twilio a callback at %s",
  (host) => expect(callbackUrl(`https://${host}`, "sms", undefined)).toBe(`https://${host}/hooks/sms`),
);

it("gives a callback on loopback only to an emulator that is there too", () => {
  expect(callbackUrl("http://localhost:3000", "sms", "https://api.dublin.ie1.twilio.com")).toBeUndefined();
  expect(callbackUrl("http://localhost:3000", "sms", undefined)).toBeUndefined();
  expect(callbackUrl("http://localhost:3000", "sms", "http://127.0.0.1:4200")).toBe(
    "http://localhost:3000/hooks/sms",
  );
});

it.each([
  [400, 21_610, { kind: "dead_address", stopped: true }],
  [400, 21_211, { kind: "dead_address" }],
  [400, 21_611, { kind: "throttled", scope: "provider" }],
  [400, 21_608, { kind: "misconfigured", scope: "recipient" }],
  [404, 20_404, { kind: "misconfigured", scope: "provider" }],
  [400, 572_006, { kind: "misconfigured", scope: "provider", detail: expect.stringContaining("Upgrade") }],
  [400, 99_999, { kind: "rejected" }],
  [502, undefined, { kind: "in_doubt" }],
  [201, undefined, { kind: "accepted" }],
])("reads %i with code %s", (status, code, outcome) => {
  expect(outcomeOf({ status, headers: {}, text: "", json: code && { code } })).toMatchObject(outcome);
});

it.each([
  ["sent", "", "accepted"],
  ["delivered", "", "delivered"],
  ["undelivered", "30006", "bounced"],
  ["failed", "21610", "stopped"],
  ["undelivered", "30003", "failed"],
  ["undelivered", "30005", "failed"],
  ["scheduled", "", undefined],
])("reads the callback %s %s, signed with SHA-256, as %s", (MessageStatus, ErrorCode, type) => {
  const url = "https://belfry.test/hooks/sms?delivery=dlv_a_1";
  const form = { MessageSid: "SM1", MessageStatus, ErrorCode };
  const headers = new Headers({
    "x-twilio-signature": getExpectedTwilioSignature("token", url, form, HMAC_SHA256),
    "x-twilio-webhooks-signature-settings": `algorithm=${HMAC_SHA256}`,
  });
  const body = Buffer.from(new URLSearchParams(form).toString());
  expect(readTwilioWebhook("token", { url, headers, body }, testNow).events[0]?.type).toBe(type);
});

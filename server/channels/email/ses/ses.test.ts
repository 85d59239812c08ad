import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SendBulkEmailCommand, SendEmailCommand, SESv2Client } from "@aws-sdk/client-sesv2";
import { decodeWords } from "postal-mime";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { startSes } from "#e2e/emulators/ses.ts";
import { certificatePath } from "#e2e/emulators/sns.ts";
import { packageRoot } from "#server/platform/base/package-root.ts";
import { parseConfig } from "../../adapter/config.ts";
import { connected, readingWebhooks, sampleMessage, started, testNow } from "../../testing.ts";
import { adapter } from "./adapter.ts";
import type { SesConfig } from "./config.ts";
import { outcomesOf } from "./answers.ts";
import { eventsOf } from "./events.ts";
import { bulkRequest, singleRequest } from "./requests.ts";
import { isCertificateUrl, snsOrigin } from "./sns.ts";

it("has an emulator that Amazon's own SDK can call, with the same requests and results", async () => {
  vi.stubEnv("AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED", "true");
  onTestFinished(() => void vi.unstubAllEnvs());
  const ses = await started(startSes());
  const config = parseConfig(adapter, ses.providerBody().config) as SesConfig;
  const { region, accessKeyId, secretAccessKey, baseUrl: endpoint } = config;
  const credentials = { accessKeyId, secretAccessKey };
  const sdk = new SESv2Client({ region, endpoint, credentials, maxAttempts: 1, defaultsMode: "standard" });
  onTestFinished(() => sdk.destroy());
  const messages = [sampleMessage("email", 1), sampleMessage("email", 2)];

  const { MessageId } = await sdk.send(new SendEmailCommand(singleRequest(messages[0]!, config)));
  const bulk = await sdk.send(new SendBulkEmailCommand(bulkRequest(messages, config)));
  const ids = [MessageId, ...bulk.BulkEmailEntryResults!.map((result) => result.MessageId)];
  expect(ses.received.map(({ id }) => id)).toEqual(ids);
  ses.behave({ action: "throttle" });
  await expect(sdk.send(new SendEmailCommand(singleRequest(messages[0]!, config)))).rejects.toMatchObject({
    name: "TooManyRequestsException",
  });
});

it("encodes names and headers, and passes on copies, attachments and the configuration set", async () => {
  const [ses, { sendOne }] = await connected(startSes(), { configurationSet: "belfry" });
  const envelope = {
    from: "Zoë's Shop <zoe@shop.example>",
    replyTo: 'Help, "Desk" <help@shop.example>',
    bcc: ["boss@example.com"],
    headers: { "X-Note": "Grüße" },
    attachments: [{ filename: "a.pdf", content: "/9j/" }],
  };
  expect(await sendOne(sampleMessage("email", 1, { envelope }))).toMatchObject({ kind: "accepted" });
  const read = await ses.read(ses.received[0]!);
  expect([read.from, read.headers?.["x-note"]].map((text = "") => decodeWords(text))).toEqual([
    envelope.from,
    "Grüße",
  ]);
  expect(read).toHaveProperty("request.ReplyToAddresses", [String.raw`"Help, \"Desk\"" <help@shop.example>`]);
  expect(read).toMatchObject({
    request: {
      ConfigurationSetName: "belfry",
      Destination: { BccAddresses: envelope.bcc },
      Content: { Simple: { Attachments: [{ RawContent: "/9j/", ContentTransferEncoding: "BASE64" }] } },
    },
  });
});

it.each([
  [429, "TooManyRequestsException", "Daily message quota exceeded.", { kind: "throttled", quota: true }],
  [400, "LimitExceededException:http://internal.amazon.com/", "", { kind: "throttled" }],
  [400, "SendingPausedException", "", { kind: "misconfigured", scope: "provider" }],
  [404, "NotFoundException", "No such configuration set", { kind: "misconfigured", scope: "provider" }],
  [400, "BadRequestException", "Illegal address", { kind: "rejected" }],
  [
    403,
    "AccessDeniedException",
    "not authorized on arn:aws:ses:r:1:identity/a@b.example",
    { scope: "recipient" },
  ],
])("reads %i %s", (status, type, message, outcome) => {
  const answer = { status, headers: { "x-amzn-errortype": type }, text: "", json: { message } };
  expect(outcomesOf(answer, 1)).toMatchObject([outcome]);
});

it("reads each entry of a batch, and doubts an answer that does not cover them all", () => {
  const statuses = ["SUCCESS", "TRANSIENT_FAILURE", "ACCOUNT_THROTTLED", "ACCOUNT_SUSPENDED", "FAILED"];
  const json = { BulkEmailEntryResults: statuses.map((Status) => ({ Status })) };
  const kinds = (count: number): string[] =>
    outcomesOf({ status: 200, headers: {}, text: "", json }, count).map(({ kind }) => kind);
  expect(kinds(5)).toEqual(["accepted", "transient", "throttled", "misconfigured", "rejected"]);
  expect(kinds(2)).toEqual(["in_doubt", "in_doubt"]);
});

describe("SNS", () => {
  const mail = { tags: { delivery_id: ["dlv_a_1"] } };
  const sent = { eventType: "Send", mail };

  it("confirms a subscription, reads both kinds of signature, and fetches the certificate once", async () => {
    const { emulator, events } = await readingWebhooks(startSes);
    const confirmation = "/?Action=ConfirmSubscription&Token=t";
    const SubscribeURL = `http://127.0.0.1:${emulator.port}${confirmation}`;
    await emulator.publish("Confirm", { Type: "SubscriptionConfirmation", Token: "t", SubscribeURL });
    await emulator.publish("Goodbye", { Type: "UnsubscribeConfirmation", Token: "t", SubscribeURL });
    await emulator.publish(sent, { Subject: "Amazon SES Email Event Notification" });
    await emulator.publish(sent, { SignatureVersion: "2" });
    expect(emulator.snsCalls).toEqual([certificatePath, confirmation]);
    expect(events).toMatchObject([{ type: "accepted" }, { type: "accepted" }]);
  });

  it("calls nobody for another topic or another host, however well signed", async () => {
    const [{ emulator, events }, other] = await Promise.all([readingWebhooks(startSes), started(startSes())]);
    const elsewhere = `http://127.0.0.1:${other.port}`;
    const refused = { code: "unauthorized" };
    await expect(
      emulator.publish(sent, { TopicArn: "arn:aws:sns:eu-west-1:999999999999:belfry" }),
    ).rejects.toMatchObject(refused);
    await expect(
      emulator.publish(sent, { SigningCertURL: elsewhere + certificatePath }),
    ).rejects.toMatchObject(refused);
    expect(emulator.snsCalls).toEqual([]);
    const confirmation = { Type: "SubscriptionConfirmation", Token: "t", SubscribeURL: `${elsewhere}/` };
    await expect(emulator.publish("Confirm", confirmation)).rejects.toMatchObject(refused);
    expect([other.snsCalls, events]).toEqual([[], []]);
  });

  it("has SNS try again while the certificate is out of reach", async () => {
    const { emulator, events } = await readingWebhooks(startSes);
    const comeBack = await emulator.goOffline();
    await expect(emulator.publish(sent)).rejects.toMatchObject({ status: 503 });
    await comeBack();
    await emulator.publish(sent);
    expect(events).toHaveLength(1);
  });

  it("trusts only our region's exact host, even behind a gateway", () => {
    const origin = snsOrigin({ region: "eu-west-1", baseUrl: "https://gateway.example" });
    const trusted = [
      "https://sns.eu-west-1.amazonaws.com/a.pem",
      "http://sns.eu-west-1.amazonaws.com/a.pem",
      "https://sns.us-east-1.amazonaws.com/a.pem",
      "https://sns.s3-eu-west-1.amazonaws.com/a.pem",
      "https://sns.eu-west-1.amazonaws.com.example/a.pem",
      "https://sns.eu-west-1.amazonaws.com@host.example/a.pem",
      "https://sns.eu-west-1.amazonaws.com/?Action=Publish&a.pem",
      "https://gateway.example/a.pem",
    ].filter((url) => isCertificateUrl(url, origin));
    expect(trusted).toEqual(["https://sns.eu-west-1.amazonaws.com/a.pem"]);
  });

  const meaningsOf = (event: object): object[] =>
    eventsOf({ mail, ...event }, "id", testNow).map(({ type, soft }) => ({ type, soft }));

  it.each([
    ["Permanent", "General", "smtp; 550 5.7.1 blocked by policy", [{ type: "failed" }]],
    ["Permanent", "General", "smtp; 552 5.2.2 mailbox full", [{ type: "failed", soft: true }]],
    ["Permanent", "Suppressed", undefined, [{ type: "bounced" }]],
    ["Permanent", "Suppressed", "Amazon SES has suppressed sending to this address.", [{ type: "bounced" }]],
    ["Permanent", "OnAccountSuppressionList", "It is on the list for your account.", [{ type: "bounced" }]],
    ["Permanent", "UnsubscribedRecipient", undefined, [{ type: "failed" }]],
    ["Transient", "MailboxFull", undefined, [{ type: "failed", soft: true }]],
    ["Transient", "ContentRejected", undefined, [{ type: "failed" }]],
    ["Transient", "General", "smtp; 554 4.4.7 Message expired", [{ type: "failed", soft: true }]],
    ["Transient", "General", undefined, []],
  ])("reads a %s %s bounce with %s", (bounceType, bounceSubType, diagnosticCode, meanings) => {
    const bouncedRecipients = [{ emailAddress: "ada@example.com", diagnosticCode }];
    expect(meaningsOf({ bounce: { bounceType, bounceSubType, bouncedRecipients } })).toEqual(meanings);
  });

  it("tells recipients apart, and takes “not spam” for no complaint", () => {
    const complainedRecipients = [
      { emailAddress: "Ada <ada@example.com>" },
      { emailAddress: "bo@example.com" },
    ];
    const events = eventsOf({ mail, complaint: { complainedRecipients } }, "id", testNow);
    expect(events.map(({ recipient }) => recipient)).toEqual(["ada@example.com", "bo@example.com"]);
    expect(events[0]?.key).not.toBe(events[1]?.key);
    expect(meaningsOf({ complaint: { complainedRecipients, complaintFeedbackType: "not-spam" } })).toEqual(
      [],
    );
    expect(meaningsOf({ failure: { errorMessage: "Attribute 'a' is not present" } })).toEqual([
      { type: "failed" },
    ]);
  });

  const samples = join(packageRoot, "../shared/samples/webhooks-ses");

  it.skipIf(!existsSync(samples))("reads notifications as SES really sent them", async () => {
    const { emulator, events } = await readingWebhooks(startSes);
    for (const name of readdirSync(samples)
      .filter((file) => file.endsWith(".json"))
      .toSorted()) {
      const file = JSON.parse(readFileSync(join(samples, name), "utf8"));
      const notification = file.Message ? JSON.parse(file.Message) : file;
      // Until it has our header, it is the account's other mail.
      await emulator.publish(notification);
      notification.mail.headers.push({ name: "X-Delivery-Id", value: "dlv_a_1" });
      await emulator.publish(notification);
    }
    expect(events.map(({ type }) => type)).toEqual([
      "bounced",
      "bounced",
      "complained",
      "delivered",
      "delivered",
      "bounced",
    ]);
  });
});

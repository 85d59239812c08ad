import { describe, expect, it } from "vitest";
import type { Emulator, EmulatorOptions } from "#e2e/emulators/emulator.ts";
import { startResend } from "#e2e/emulators/resend.ts";
import { startSendgrid } from "#e2e/emulators/sendgrid.ts";
import { startSes } from "#e2e/emulators/ses.ts";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { createApi } from "../http/app.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { TestCtx } from "#server/platform/runtime/testing.ts";
import type { TestApi } from "#server/testing.ts";
import { putProvider } from "#server/providers/setup/providers.ts";
import { started } from "#server/channels/testing.ts";
import { openShop } from "#worker/scenarios/testing.ts";

type Call = [url: string, init: { method: string; headers: Record<string, string>; body: string }];

interface Scene<E> {
  ctx: TestCtx;
  api: TestApi;
  emulator: E;
  /** Changes each webhook on its way. */
  tamper: { with?: (...call: Call) => Call };
  state: () => Promise<string>;
}

/** One message, sent through the real pipeline to a provider whose webhooks come back in-process. */
async function sentThrough<E extends Emulator>(
  start: (options: EmulatorOptions) => Promise<E>,
): Promise<Scene<E>> {
  const { ctx, request: api, send, delivery } = await openShop();
  const app = createApi(ctx);
  const tamper: Scene<E>["tamper"] = {};
  const fetch: EmulatorOptions["fetch"] = (...call) => {
    const [url, init] = tamper.with?.(...(call as Call)) ?? call;
    // As a proxy would pass it on.
    return app.request(url.replace("https://belfry.test", "http://127.0.0.1:3000"), init);
  };
  const webhookUrl = "https://belfry.test/hooks/main";
  const emulator = await started(start({ webhookUrl, fetch, now: () => ctx.clock.now() }));
  const { channel } = await putProvider(ctx, { key: "main", ...emulator.providerBody() });
  const to = { id: "ada", email: "ada@example.com", phone: "+447700900123" };
  const id = await send(to, { channels: [channel] });
  await runUntilIdle(ctx);
  const state = async (): Promise<string> => (await delivery(id, channel)).state;
  return { ctx, api, emulator, tamper, state };
}

describe.each([
  ["Resend", startResend, "svix-signature"],
  ["SendGrid", startSendgrid, "x-twilio-email-event-webhook-signature"],
  ["SES", startSes, undefined],
  ["Twilio", startTwilio, "x-twilio-signature"],
] as const)("%s", (_name, start, signature) => {
  it("moves a delivery on, and only when rightly signed", async () => {
    const { ctx, emulator, tamper, state } = await sentThrough<Awaited<ReturnType<typeof start>>>(start);
    const message = emulator.received[0]!;
    const forgeries: NonNullable<typeof tamper.with>[] = [
      (url, init) => [url, { ...init, body: init.body.replace(message.id, "another") }],
    ];
    if (signature) {
      forgeries.push(
        (url, { body, method }) => [url, { method, body, headers: {} }],
        (url, init) => [url, { ...init, headers: { ...init.headers, [signature]: "v1,AAAA" } }],
      );
    }
    for (tamper.with of forgeries) expect((await emulator.report(message, "bounced")).status).toBe(401);
    tamper.with = undefined;
    expect(await state()).toBe("sent");

    expect((await emulator.report(message, "delivered")).status).toBe(200);
    expect(await state()).toBe("delivered");
    for (const report of ["bounced", "bounced", "delivered"] as const) await emulator.report(message, report);
    expect(await state()).toBe("bounced");
    expect(await ctx.prisma.suppression.findMany()).toMatchObject([
      { address: message.to, reason: "hard_bounce" },
    ]);
  });
});

it("acknowledges what is not ours, and refuses what it cannot store or should not read", async () => {
  const { ctx, api, emulator, state } = await sentThrough(startResend);
  const foreign = [
    { type: "domain.updated", data: { id: "d1" } },
    { type: "email.bounced", created_at: "", data: { email_id: "e1" } },
    { type: "email.delivered", created_at: "", data: { email_id: "e1", tags: { delivery_id: "dlv_zz_zz" } } },
    null,
  ];
  for (const payload of foreign) expect((await emulator.sendEvent("msg_1", payload)).status).toBe(200);
  expect(await state()).toBe("sent");

  for (const key of ["missing", "inbox"]) expect((await api("POST", `/hooks/${key}`, {})).status).toBe(404);
  const huge = "x".repeat(1024 * 1024 + 1);
  expect((await api("POST", "/hooks/main", huge)).status).toBe(413);
  expect((await api("POST", "/hooks/main", huge, { "content-length": `${huge.length}` })).status).toBe(413);

  ctx.log.level = "silent";
  await ctx.db.query(sql`alter table belfry.delivery_events rename to unavailable`);
  expect((await emulator.report(emulator.received[0]!, "bounced")).status).toBe(500);
});

it("uses a changed secret at once", async () => {
  const { ctx, emulator } = await sentThrough(startResend);
  expect((await emulator.report(emulator.received[0]!, "opened")).status).toBe(200);
  await putProvider(ctx, { key: "main", ...emulator.providerBody({ webhookSecret: "whsec_YW5vdGhlcg==" }) });
  expect((await emulator.report(emulator.received[0]!, "opened")).status).toBe(401);
});

it("honours STOP and START, texts nothing back, and lets no callback be pointed at another delivery", async () => {
  const { ctx, emulator, tamper } = await sentThrough(startTwilio);
  expect(await (await emulator.reply("+447700900123", " Stop\n")).text()).toBe("<Response/>");
  await emulator.reply("+447700900124", "please don't stop 🔔");
  expect(await ctx.prisma.suppression.findMany()).toMatchObject([
    { address: "+447700900123", reason: "sms_stop" },
  ]);
  await emulator.reply("+447700900123", "START");
  expect(await ctx.prisma.suppression.count()).toBe(0);

  tamper.with = (url, init) => [`${url}0`, init];
  expect((await emulator.report(emulator.received[0]!, "delivered")).status).toBe(401);
});

import { symbols } from "pino";
import { expect, it } from "vitest";
import { emulators, type ProviderType } from "#e2e/emulators/all.ts";
import { type Emulator, type EmulatorOptions, refusals, silences } from "#e2e/emulators/emulator.ts";
import { openShop, person } from "#worker/scenarios/testing.ts";
import { runUntilIdle, testWorker } from "#worker/testing.ts";
import { raw, sql } from "#server/platform/db/sql.ts";
import { adapterFor } from "./adapters.ts";
import { expectNoCredential } from "./testing.ts";
import { channelDefinitions } from "./registry.ts";

/** A dead address comes last, since nothing can be sent to it afterwards. */
const failures = ([...refusals, ...silences, "offline"] as const).toSorted(
  (a, b) => Number(a === "deadAddress") - Number(b === "deadAddress"),
);
const login = { user: "shop", password: "emulated smtp password" };

it.each(Object.keys(emulators) as ProviderType[])(
  "%s: no failure puts a credential in a log, a table or an answer",
  async (type) => {
    const logged: string[] = [];
    const shop = await openShop({ config: { logLevel: "trace" } });
    // Every logger made from this one writes to the same stream.
    Reflect.set(shop.ctx.log, symbols.streamSym, { write: (line: string) => logged.push(line) });
    const channel = adapterFor(type).channel ?? "sms";
    const start = (options: EmulatorOptions): Promise<Emulator> =>
      emulators[type](Object.assign(options, { login }));
    const emulator = await shop.provider("main", start);
    const worker = await testWorker(shop.ctx);
    const answers: unknown[] = [];
    const { id: recipient, email, phone } = person(1);
    const device = emulator.tokenFor?.("device") ?? "device";
    const to = { email, phone, device, recipient }[channelDefinitions[channel].address];
    await shop.api("PUT", `/recipients/${recipient}`, { email, phone });
    if (channel === "push")
      answers.push(
        await shop.api("POST", `/recipients/${recipient}/devices`, { platform: type, token: device }),
      );

    for (const action of failures) {
      // New settings close the breaker that the last failure, or a failed test, opened.
      const config = /hang/i.test(action) ? { timeoutSeconds: 0.05 } : {};
      const save = (): Promise<unknown> =>
        shop.api("PUT", "/providers/main", { ...emulator.providerBody(config), ratePerSecond: 1000 });
      answers.push(await save());
      const recover = action === "offline" ? await emulator.goOffline() : emulator.behave({ action });
      answers.push(await shop.api("POST", "/providers/main/test", { to }), await save());
      const id = await shop.send(recipient, { channels: [channel], cancelKey: action });
      await worker.drain();
      await Promise.resolve(recover());

      const delivery = await shop.delivery(id, channel);
      expect(delivery.provider, action).toBe("main");
      if (action !== "deadAddress") expect(delivery.state, action).not.toBe("sent");
      answers.push(delivery);
      await shop.api("POST", "/notifications/cancel", { cancelKey: action });
    }

    await runUntilIdle(shop.ctx);
    answers.push(await shop.api("GET", "/providers"), await shop.api("GET", `/recipients/${recipient}`));
    // A subscription is kept where it is needed, as the device and as the address that a delivery went to.
    const tables = await shop.ctx.db.query<{ name: string }>(sql`
      select tablename as name from pg_tables where schemaname = 'belfry' and tablename <> 'devices'`);
    const rows = tables.map(({ name }) => `select to_jsonb(t) - 'address' as row from belfry.${name} t`);
    const stored = await shop.ctx.db.query(sql`${raw(rows.join(" union all "))}`);
    expect(logged.join()).toContain("Called a provider");
    if (type !== "apns" && type !== "webpush") expect(JSON.stringify(answers)).toContain("[hidden]");
    expectNoCredential([answers, await shop.deliveries(), logged, stored], emulator.providerBody());
  },
);

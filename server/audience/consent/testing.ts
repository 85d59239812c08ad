import { runUntilIdle } from "#worker/testing.ts";
import { type TestCtx, testContext } from "#server/platform/runtime/testing.ts";
import { type TestApi, testApi } from "#server/testing.ts";
import type { ConsentEntry } from "./history.ts";

export interface Shop {
  ctx: TestCtx;
  /** Calls any address. */
  call: TestApi;
  /** Calls `/api/v1`. */
  api: TestApi;
  /** Sends a template now, and gives its delivery's reason for not going out, or else its state. */
  outcome(template: "offer" | "receipt" | "code", to: string, channel?: "email" | "sms"): Promise<string>;
  /** Oldest first, as "what (source)". */
  history(id: string): Promise<string[]>;
}

/** A workspace with Ada in it, and a template of each kind of category. */
export async function openShop(): Promise<Shop> {
  const ctx = await testContext();
  const call = testApi(ctx);
  const api: TestApi = (method, path, body) => call(method, `/api/v1${path}`, body);
  await api("PATCH", "/settings", { caps: [] });
  await api("PUT", "/recipients/ada", {
    name: "Ada Lovelace",
    email: "ada@example.com",
    phone: "+442079460958",
  });
  for (const [key, category] of Object.entries({
    offer: "marketing",
    receipt: "transactional",
    code: "security",
  })) {
    const subject = `Your ${key} {{ data.number }}`;
    const content = {
      en: { email: { subject, html: "<p>Private words</p>" }, sms: { body: "Private words" } },
    };
    await api("PUT", `/templates/${key}`, { category, secretVariables: [], content });
  }
  return {
    ctx,
    call,
    api,
    async outcome(template, to, channel = "email") {
      const accepted = await api("POST", "/notifications", {
        template,
        to,
        channels: [channel],
        data: { number: 481_516 },
      });
      await runUntilIdle(ctx);
      const [delivery] = (await api("GET", `/notifications/${accepted.body.id}`)).body.deliveries;
      return delivery.reason ?? delivery.state;
    },
    async history(id) {
      const entries: ConsentEntry[] = (await api("GET", `/recipients/${id}/consent-history?limit=1000`)).body
        .data;
      return entries.map(({ what, source }) => `${what} (${source})`).toReversed();
    },
  };
}

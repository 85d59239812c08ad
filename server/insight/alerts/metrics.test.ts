import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { openShop, person } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { createApi } from "#server/api/http/app.ts";

it("gives a key the installation's figures, and every one that the sample rules use", async () => {
  const shop = await openShop();
  await shop.provider("mail", startSmtp);
  await shop.send(person(1));
  await shop.sendNow(person(2), { channels: ["sms"] });
  shop.ctx.clock.advance({ seconds: 90 });
  await runUntilIdle(shop.ctx);

  const api = createApi(shop.ctx);
  expect((await api.request("/metrics")).status).toBe(401);
  const { token } = await shop.api("POST", "/keys", { name: "Prometheus", scopes: ["metrics:read"] });
  const headers = { authorization: `Bearer ${token}` };
  expect((await api.request("/api/v1/recipients", { headers })).status).toBe(403);
  const text = await (await api.request("/metrics", { headers })).text();
  expect(text.split("\n")).toEqual(
    expect.arrayContaining([
      'belfry_recent_deliveries{lane="standard",channel="email",state="sent"} 1',
      'belfry_backlog_messages{stage="waiting",lane="standard",channel="sms"} 1',
      'belfry_backlog_oldest_wait_seconds{lane="standard",channel="sms"} 90',
      'belfry_provider_breaker_open{provider="mail"} 0',
      'belfry_alerts_open{kind="no_provider"} 1',
      'belfry_workers{lane="critical"} 1',
    ]),
  );
  expect(text).toContain("process_resident_memory_bytes");
  const used = readFileSync("deploy/prometheus-alerts.yaml", "utf8").match(/belfry_\w+/g) ?? [];
  expect(used.length).toBeGreaterThan(5);
  expect(used.filter((name) => !text.includes(`\n${name}{`))).toEqual([]);
});

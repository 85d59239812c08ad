import { expect, it, onTestFinished } from "vitest";
import { until } from "./belfry.ts";
import { startSmtp } from "./emulators/smtp.ts";
import { belfryForTest } from "./testing.ts";

const tables = [
  "recipients",
  "notifications",
  "notification_secrets",
  "deliveries",
  "backlog",
  "count_deltas",
];

it("warms a code's road at the start, and neither sends nor keeps anything of it", async () => {
  const smtp = await startSmtp();
  onTestFinished(() => smtp.close());
  const belfry = await belfryForTest({ args: ["web"] });
  await belfry.api("PUT", "/providers/mail", smtp.providerBody());
  const content = { en: { email: { subject: "Your code", html: "<p>{{ data.login.code }}</p>" } } };
  await belfry.api("PUT", "/templates/code", { category: "security", content });
  await belfry.main.stop();

  await belfry.startAgain(["start"]);
  // Postgres counts the writes that were rolled back too. A delivery is updated when its answer is recorded.
  const recorded = "select from pg_stat_user_tables where relname like 'deliveries\\_%' and n_tup_upd > 0";
  await until("a made-up code has gone all the way", async () => (await belfry.sql(recorded)).length > 0);
  for (const table of tables) expect(await belfry.sql(`select from belfry.${table}`), table).toEqual([]);
  await until("a connection is ready", () => smtp.open() === 1);
  expect(smtp.requests).toEqual([]);

  const send = { template: "code", to: { email: "ada@shop.example" }, data: { login: { code: "4711" } } };
  await belfry.api("POST", "/notifications", send);
  await smtp.waitFor(1);
  expect(await belfry.main.stop()).toBe(0);
  expect(smtp.requests).toEqual([["ada@shop.example"]]);
  expect(smtp.connections()).toBe(1);
});

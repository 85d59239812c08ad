import fc from "fast-check";
import { expect, it } from "vitest";
import { changesBetween, Secret } from "#server/workspace/access/audit-changes.ts";
import { recordAbandoned } from "#server/workspace/access/audit-log.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { noInput, noOutput } from "#server/platform/text/schemas.ts";
import { raw, sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { addSuppression } from "#server/audience/consent/suppression-list.ts";
import { putProvider } from "#server/providers/setup/providers.ts";
import { deleteRecipient } from "../privacy/erase.ts";
import { putRecipient } from "#server/audience/recipients/recipients.ts";
import { putSegment } from "#server/audience/segments/segments.ts";
import { getSettings, updateSettings } from "#server/workspace/settings/settings.ts";
import { addMember } from "#server/workspace/team/testing.ts";
import { testApi } from "#server/testing.ts";
import { findEntries, listAuditEntries } from "./entries.ts";

it("records who changed what, through what, without secrets, and finds it again", async () => {
  const ctx = await testContext();
  const api = testApi(ctx);
  const ada = await addMember(ctx, "developer", "ada");
  const provider = { key: "mail", type: "resend", config: { apiKey: "re_hunter2", from: "a@shop.example" } };
  await putProvider(ctx, provider);
  ctx.clock.advance({ hours: 1 });
  await putProvider(ada, { ...provider, config: { ...provider.config, apiKey: "re_hunter3" }, priority: 5 });
  await api("PATCH", "/api/v1/settings", { alerts: { webhookUrl: "https://chat.example/hunter4" } });
  const { token } = (await api("POST", "/api/v1/keys", { name: "=Shop" })).body;
  await expect(updateSettings(ada, { timeZone: "Nowhere" })).rejects.toThrow("timeZone");

  const found = async (query: string): Promise<string[]> =>
    (await api("GET", `/api/v1/audit?${query}`)).body.data.map(
      ({ via, action }: never) => `${String(via)} ${String(action)}`,
    );
  expect(await found("")).toEqual([
    "api key.created",
    "api settings.changed",
    "console provider.saved",
    "cli provider.saved",
  ]);
  expect(await found("action=provider&to=2027-03-01T12:30:00Z")).toEqual(["cli provider.saved"]);
  expect(await found("q=PRIORITY+ada")).toEqual(["console provider.saved"]);
  expect(await found("q=%25")).toEqual([]);
  const { nextCursor } = await listAuditEntries(ctx, { limit: 2 });
  expect((await listAuditEntries(ctx, { cursor: nextCursor, actor: "Ada@example.com" })).data).toMatchObject([
    {
      subject: "mail",
      changes: [
        { field: "priority", before: 0, after: 5 },
        { field: "config.apiKey", before: "[hidden]", after: "[hidden]" },
      ],
    },
  ]);

  const effort = { rowsPerStep: 1, budgetMs: 0 };
  const pages = [await findEntries(ctx.db, { q: "apiKey", sort: "-at" }, 50, undefined, effort)];
  for (const { next } of pages)
    if (next) pages.push(await findEntries(ctx.db, { q: "apiKey", sort: "-at" }, 50, next, effort));
  expect(pages.map((page) => page.data.length)).toEqual([0, 0, 1, 1, 0]);

  const gateway = {
    url: "https://sms.example/send?key=hunter5",
    body: '{"pin": "hunter6", "to": "{{ to }}", "text": "{{ body }}"}',
  };
  await putProvider(ctx, { key: "texts", type: "http", config: { channel: "sms", ...gateway } });
  const csv: string = (await api("GET", "/api/v1/audit/export")).body;
  expect(csv).toContain("alerts.webhookUrl");
  expect(csv).toContain("https://sms.example/send");
  expect(csv).not.toMatch(new RegExp(`hunter|${token}`));
  expect(await found("limit=1")).toEqual(["api audit_log.exported"]);
  expect(JSON.stringify(await getSettings(await addMember(ctx, "viewer"), {}))).not.toContain("chat.example");
  expect(await ctx.prisma.auditIntent.count()).toBe(0);

  for (const statement of [
    "update belfry.audit_log set actor = ''",
    "delete from belfry.audit_log",
    "truncate belfry.audit_log cascade",
  ]) {
    await expect(ctx.db.query(raw(statement))).rejects.toThrow("append-only");
  }
});

it("names a key and an import, also once they are gone", async () => {
  const ctx = await testContext();
  const api = testApi(ctx);
  const key = await api("POST", "/api/v1/keys", { name: "Shop" });
  await api("DELETE", `/api/v1/keys/${key.body.id}`);
  const draft = await api("POST", "/api/v1/imports?draft=true&fileName=people.csv", "email");
  await api("POST", `/api/v1/imports/${draft.body.id}/cancel`);
  expect((await listAuditEntries(ctx, {})).data).toMatchObject([
    { action: "import.cancelled", details: { name: "people.csv" } },
    { action: "key.revoked", details: { name: "Shop" } },
    { action: "key.created", details: { name: "Shop" } },
  ]);
});

it("skips an application's upserts, and keeps a person's values where they can be erased", async () => {
  const ctx = await testContext();
  await testApi(ctx)("PUT", "/api/v1/recipients/lovelace", { email: "lovelace@example.com" });
  expect(await ctx.prisma.auditEntry.count()).toBe(0);

  await putRecipient(ctx, { id: "lovelace", name: "Ada Lovelace" });
  await addSuppression(ctx, { address: "Lovelace@example.com" });
  await putSegment(ctx, { key: "one", name: "One", filter: { field: "id", op: "eq", value: "lovelace" } });
  expect((await listAuditEntries(ctx, { recipient: "lovelace" })).data).toMatchObject([
    { action: "suppression.added", changes: [{ field: "reasons", before: [], after: ["manual"] }] },
    { subject: "lovelace", changes: [{ field: "name", before: null, after: "Ada Lovelace" }] },
  ]);

  await deleteRecipient(ctx, { id: "lovelace" });
  await ctx.db.query(sql`delete from belfry.audit_personal where address = 'lovelace@example.com'`);
  const { data } = await listAuditEntries(ctx, {});
  expect(data.map(({ subject }) => subject)).toEqual(["~1", "one", null, "~1"]);
  expect(JSON.stringify(data)).not.toMatch(/lovelace/i);
});

it("records a change whose process never reported back, and makes none that it cannot announce", async () => {
  const ctx = await testContext();
  let runs = 0;
  const dies = operation({
    permission: "settings:write",
    input: noInput,
    output: noOutput,
    audit: { action: "thing.changed" },
    run: () => Promise.reject(new Error(`Connection lost ${++runs}`)),
  });
  await expect(dies(ctx, {})).rejects.toThrow("lost");
  ctx.clock.advance({ minutes: 16 });
  await recordAbandoned(ctx);
  await recordAbandoned(ctx);
  expect((await listAuditEntries(ctx, {})).data).toMatchObject([
    { action: "thing.changed", confirmed: false },
  ]);

  await ctx.db.query(sql`drop table belfry.audit_intents`);
  await expect(dies(ctx, {})).rejects.toThrow("audit_intents");
  expect(runs).toBe(1);
});

it("notices any difference, in bounded space, and never shows a secret", () => {
  const state = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.oneof(fc.integer(), fc.array(fc.string())), {
    noNullPrototype: true,
  });
  fc.assert(
    fc.property(state, state, (before, after) => {
      const fields = ["a", "b", "c"].filter(
        (key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]),
      );
      expect(
        changesBetween(before, after)
          .map(({ field }) => field)
          .toSorted(),
      ).toEqual(fields);
      const changes = changesBetween(
        { before },
        { list: [{ after, one: new Secret("hunter2") }], password: "hunter2" },
      );
      expect(JSON.stringify(changes)).not.toContain("hunter2");
    }),
    { seed: 7 },
  );
  const long = "🔔".repeat(50_000);
  const [change] = changesBetween({ html: `${long}old${long}` }, { html: `${long}new${long}` });
  expect(change?.after).toMatch(/^…🔔+new🔔{1,1000}…$/u);
});

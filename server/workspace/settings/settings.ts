import { z } from "zod";
import { mergePatch } from "#server/platform/base/merge.ts";
import { operation, requirePermission } from "../access/operation.ts";
import { revisionOf } from "../access/revision.ts";
import { noInput } from "#server/platform/text/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { parseInput } from "#server/platform/base/validation.ts";
import { type Settings, settingsSchema } from "./schema.ts";

export async function readSettings(db: Queryable): Promise<Settings> {
  const row = await db.one<{ settings: unknown }>(sql`select settings from belfry.installation`);
  return settingsSchema.parse(row.settings);
}

export const getSettings = operation({
  permission: "read",
  input: noInput,
  output: settingsSchema,
  async run(ctx) {
    const settings = await readSettings(ctx.db);
    const { webhookUrl } = settings.alerts;
    if (!webhookUrl || ctx.actor.permissions.includes("settings:write")) return settings;
    // Whoever has a chat webhook's address can post there, and any part of it may be the secret one.
    return { ...settings, alerts: { ...settings.alerts, webhookUrl: "https://hidden.invalid/" } };
  },
});

export const updateSettings = operation({
  permission: "settings:write",
  input: z.record(z.string(), z.unknown()),
  output: settingsSchema,
  audit: { action: "settings.changed", state: (ctx) => readSettings(ctx.db) },
  revision: revisionOf({
    what: "these settings",
    fields: (patch: object) => Object.keys(patch),
    async lock(tx) {
      await tx.query(sql`select from belfry.installation for update`);
      return readSettings(tx);
    },
  }),
  run: (ctx, patch) =>
    ctx.db.transaction(async (tx) => {
      const { stored } = await tx.one<{ stored: unknown }>(
        sql`select settings as stored from belfry.installation for update`,
      );
      const merged = mergePatch(stored, patch);
      const settings = parseInput(settingsSchema, merged);
      // Whoever can turn approval off needs none.
      if (settings.approvalAbove !== settingsSchema.parse(stored).approvalAbove)
        requirePermission(ctx.actor, "team:write");
      await tx.query(sql`update belfry.installation set settings = ${JSON.stringify(merged)}`);
      return settings;
    }),
});

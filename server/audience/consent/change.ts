import { z } from "zod";
import { invalidField } from "#server/platform/base/errors.ts";
import { mergePatch } from "#server/platform/base/merge.ts";
import { instantSchema, keySchema } from "#server/platform/text/schemas.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { channels } from "#server/channels/registry.ts";
import type { ConsentChange, ConsentSource, Preferences } from "./consent.ts";
import { type ConsentCtx, recordConsent } from "./history.ts";
import { leaveMarketing, rejoinMarketing } from "./leave.ts";

const clockTime = z
  .string()
  .regex(/^([01]?\d|2[0-3]):[0-5]\d$/, "Use a 24-hour time, such as 22:00.")
  .transform((time) => time.padStart(5, "0"));

const switches = z.partialRecord(channelSchema, z.boolean().nullable());

/** Merged into what is stored. `null` withdraws a choice. */
export const preferencesPatchSchema = z.strictObject({
  channels: switches.nullish(),
  categories: z.record(keySchema, switches.nullable()).nullish(),
  allMarketing: z.boolean().optional(),
  quietHours: z
    .strictObject({ from: clockTime, to: clockTime })
    .refine(({ from, to }) => from !== to, "Quiet hours must end at another time than they start.")
    .nullish(),
  pausedUntil: instantSchema.transform((instant) => instant.toISOString()).nullish(),
  maxPerWeek: z.int().min(1).max(100).nullish(),
});
export type PreferencesPatch = z.output<typeof preferencesPatchSchema>;

/** Every choice in `preferences`, as the history would record it, under a name that identifies the choice. */
function choices({ quietHours, ...preferences }: Preferences): Map<string, ConsentChange> {
  const all: ConsentChange[] = [
    { setting: "quietHours", value: quietHours ? `${quietHours.from}–${quietHours.to}` : null },
    { setting: "pausedUntil", value: preferences.pausedUntil ?? null },
    { setting: "maxPerWeek", value: preferences.maxPerWeek ?? null },
  ];
  for (const channel of channels) {
    all.push({ setting: "channel", channel, value: preferences.channels?.[channel] ?? null });
    for (const [key, chosen] of Object.entries(preferences.categories ?? {})) {
      all.push({ setting: "category", channel, key, value: chosen[channel] ?? null });
    }
  }
  return new Map(all.map((choice) => [[choice.setting, choice.channel, choice.key].join(), choice]));
}

function differences(before: Preferences, after: Preferences): ConsentChange[] {
  const [was, is] = [choices(before), choices(after)];
  return [...new Map([...was, ...is])]
    .map(([name, choice]) => [name, { ...choice, value: is.get(name)?.value ?? null }] as const)
    .filter(([name, { value }]) => value !== (was.get(name)?.value ?? null))
    .map(([, change]) => change);
}

/** A category that has since been deleted may still be named, if the person has a choice stored for it. */
async function checkCategories(tx: Queryable, patch: PreferencesPatch, stored: Preferences): Promise<void> {
  const keys = Object.keys(patch.categories ?? {}).filter(
    (key) => !Object.hasOwn(stored.categories ?? {}, key),
  );
  if (keys.length === 0) return;
  const [unknown] = await tx.query<{ key: string }>(
    sql`select unnest(${keys}::text[]) as key except select key from belfry.categories`,
  );
  if (unknown) throw invalidField(`categories.${unknown.key}`, "There is no such category.");
}

/** Call it in the transaction that changes these people's quiet hours, time zone or weekly limit. */
export async function noteRuleChange(tx: Queryable, recipientIds: number[]): Promise<void> {
  if (recipientIds.length === 0) return;
  await tx.query(
    sql`insert into belfry.rule_changes (recipient_id) select unnest(${recipientIds}::bigint[])`,
  );
}

/** Applies a patch to one person, and records each choice that it really changed. */
export async function changePreferences(
  ctx: ConsentCtx,
  tx: Queryable,
  recipientId: number,
  { allMarketing, ...patch }: PreferencesPatch,
  source: ConsentSource,
): Promise<void> {
  const [row] = await tx.query<{ preferences: Preferences | null }>(
    sql`select preferences from belfry.recipients where id = ${recipientId} for no key update`,
  );
  if (!row) return;
  const before = row.preferences ?? {};
  await checkCategories(tx, patch, before);
  const after = mergePatch(before, patch) as Preferences;
  const changes = differences(before, after).map((change) => ({ ...change, recipientId }));
  if (changes.length > 0) {
    await tx.query(
      sql`update belfry.recipients set preferences = ${JSON.stringify(after)} where id = ${recipientId}`,
    );
    await recordConsent(ctx, tx, changes, source);
    if (changes.some(({ setting }) => setting === "quietHours" || setting === "maxPerWeek"))
      await noteRuleChange(tx, [recipientId]);
  }
  if (allMarketing === false) await leaveMarketing(ctx, tx, [recipientId], source);
  if (allMarketing === true) await rejoinMarketing(ctx, tx, recipientId, source);
}

/** The zone is the recipient's own field, but it decides when their quiet hours are. */
export async function changeTimeZone(
  ctx: ConsentCtx,
  tx: Queryable,
  recipientId: number,
  timeZone: string,
  source: ConsentSource,
): Promise<void> {
  const changed = await tx.query(sql`
    update belfry.recipients set time_zone = ${timeZone}, updated_at = ${ctx.clock.now()}
    where id = ${recipientId} and time_zone is distinct from ${timeZone} returning id`);
  if (changed.length === 0) return;
  await recordConsent(ctx, tx, [{ setting: "timeZone", recipientId, value: timeZone }], source);
  await noteRuleChange(tx, [recipientId]);
}

import { timetableOf } from "#server/content/definition/timing.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { conflict, invalidField } from "#server/platform/base/errors.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { readCategories } from "#server/content/surroundings/categories.ts";
import { loadVersion } from "#server/content/rendering/compiled.ts";
import { type CompiledVersion, isSecret } from "#server/content/definition/version.ts";
import { trackingOptions } from "#server/content/tracking/options.ts";
import { type Plan, templatesOf } from "./plan.ts";
import type { CampaignContent } from "./store.ts";
import { isLoopback } from "#server/channels/adapter/fields.ts";
import { activeProviders, type Provider, readableConfig } from "#server/providers/accounts/store.ts";
import { takes } from "#server/providers/accounts/traffic.ts";
import { storedAllowList } from "#server/providers/staging/store.ts";
import { campaignLane } from "./vocabulary.ts";

const fieldOf = (variant: number): string => (variant === 0 ? "template" : `abTest.against.${variant - 1}`);

/** The published version of each variant's template. */
export async function publishedVersions(
  ctx: Ctx,
  db: Queryable,
  plan: Plan,
): Promise<[CompiledVersion, ...CompiledVersion[]]> {
  const keys = templatesOf(plan);
  const rows = await db.query<{ key: string; versionId: number | null }>(
    sql`select key, published_version_id as version_id from belfry.templates where key = any(${keys}) and archived_at is null`,
  );
  const versions: CompiledVersion[] = [];
  for (const [index, key] of keys.entries()) {
    const versionId = rows.find((row) => row.key === key)?.versionId;
    if (!versionId) throw invalidField(fieldOf(index), `There is no published template "${key}".`);
    const version = await loadVersion(ctx, db, versionId);
    const secret = Object.keys(plan.data).find((name) => isSecret(version.secretVariables, name));
    if (secret !== undefined) {
      throw invalidField(
        `data.${secret}`,
        `"${key}" treats this as a secret, and a campaign's data is not one.`,
      );
    }
    versions.push(version);
  }
  return versions as [CompiledVersion, ...CompiledVersion[]];
}

/** What the plan would send if it started now. Throws if it could not, naming the field at fault. */
export async function resolveContent(ctx: Ctx, db: Queryable, plan: Plan): Promise<CampaignContent> {
  const versions = await publishedVersions(ctx, db, plan);
  const [first] = versions;
  const channels = plan.channels ?? first.channels;
  for (const [index, version] of versions.entries()) {
    const lacking = channels.find((channel) => !version.channels.includes(channel));
    if (lacking) throw invalidField(fieldOf(index), `"${version.templateKey}" has no ${lacking} content.`);
    if (version.categoryKey !== first.categoryKey) {
      throw invalidField(fieldOf(index), `Every variant must be in the category "${first.categoryKey}".`);
    }
    if (new Set(timetableOf(version.escalation, channels).map((step) => step.afterSeconds)).size > 1) {
      throw invalidField(
        fieldOf(index),
        `"${version.templateKey}" escalates from one channel to the next, which a campaign does not. Choose one channel, or another template.`,
      );
    }
    const [missing] = version.missingData(plan.data, channels);
    if (missing) throw invalidField(missing, `"${version.templateKey}" needs a value for this.`);
  }

  const categories = await readCategories(db);
  const kind = categories.find((category) => category.key === first.categoryKey)?.kind ?? "marketing";
  const intent = { hasSecrets: false, options: { tracking: plan.tracking } };
  const { tracking } = await readSettings(db);
  const options = trackingOptions(tracking, { category: { kind }, version: first, intent });
  const hasEmail = channels.includes("email");
  const tracked = { opens: hasEmail && options.opens, clicks: hasEmail && options.clicks };
  const winnerBy = plan.abTest?.winnerBy ?? "hand";
  if (winnerBy !== "hand" && !tracked[winnerBy]) {
    throw invalidField("abTest.winnerBy", `This campaign counts no ${winnerBy}: that needs tracked email.`);
  }

  const variants = versions.map((version) => ({
    template: version.templateKey,
    templateId: version.templateId,
    versionId: version.id,
    versionNumber: version.number,
  }));
  return { channels, variants, category: first.categoryKey, marketing: kind === "marketing", tracked };
}

const mailPorts = new Set<unknown>([25, 465, 587]);

/** One on this machine is taken for an emulator, unless it listens where a real mail server would. */
function isReal(ctx: Ctx, provider: Provider): boolean {
  if (provider.type === "sandbox") return false;
  const { host, port, baseUrl } = readableConfig(ctx, provider) ?? {};
  const server = typeof baseUrl === "string" ? new URL(baseUrl).hostname : host;
  return typeof server !== "string" || !isLoopback(server) || mailPorts.has(port);
}

/** Mail cannot be called back, so marketing must not reach real people with links that only this machine can open. */
export async function requirePublicLinks(ctx: Ctx, db: Queryable, content: CampaignContent): Promise<void> {
  const { url } = ctx.config;
  if (!content.marketing || !content.channels.includes("email") || !isLoopback(new URL(url).hostname)) return;
  const leaves = (await activeProviders(db)).some(
    (provider) =>
      provider.channel === "email" &&
      takes(provider, campaignLane, { category: content.category }) &&
      isReal(ctx, provider),
  );
  if (!leaves || (await storedAllowList(db))) return;
  throw conflict(
    `Nobody could unsubscribe from this campaign: its links would lead to ${url}. Start Belfry with its public address in BELFRY_URL or, to try it on your team alone, with BELFRY_ALLOW_TO.`,
  );
}

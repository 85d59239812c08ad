import { type HealthRow, watched, type WatchedProvider } from "#server/providers/health/health.ts";
import { type Pauses, readPauses } from "#server/providers/health/pauses.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { only, prepared, sql } from "#server/platform/db/sql.ts";
import { type SenderDomains, senderDomainsOf } from "#server/providers/accounts/sender-domains.ts";
import { activeProviders, type Provider } from "#server/providers/accounts/store.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import type { AllowList } from "#server/providers/staging/allow-list.ts";
import { readAllowList } from "#server/providers/staging/store.ts";
import { readCategories } from "#server/content/surroundings/categories.ts";
import type { Category } from "#server/channels/messages/category.ts";

/** How the workspace is set up at this moment. */
export interface Setup {
  providers: WatchedProvider[];
  pauses: Pauses;
  settings: Settings;
  categories: Category[];
  allowTo: AllowList | undefined;
  senderDomains: SenderDomains | undefined;
}

type Parts = [Provider[], Pauses, Settings, Category[], AllowList | undefined];

const lastRead = perContext((): { stamp?: string; parts?: Parts; senderDomains?: SenderDomains } => ({}));

/** Every claim needs it and it seldom changes, so one statement checks whether any of its rows was rewritten. */
export async function readSetup(ctx: Ctx): Promise<Setup> {
  const { db } = ctx;
  const { stamp, health } = only(
    await db.query<{ stamp: string; health: HealthRow[] | null }>(
      prepared(sql`
        select concat(
          array(select xmin::text from belfry.providers), array(select xmin::text from belfry.pauses),
          array(select xmin::text from belfry.installation), array(select xmin::text from belfry.categories)
        ) as stamp, (
          select json_agg(json_build_object('providerId', provider_id, 'version', version, 'health', health))
          from belfry.provider_health
        ) as health`),
    ),
  );
  const known = lastRead(ctx);
  const parts =
    (known.stamp === stamp && known.parts) ||
    (await Promise.all([
      activeProviders(db),
      readPauses(db),
      readSettings(db),
      readCategories(db),
      readAllowList(ctx),
    ]));
  const [providers, pauses, settings, categories, allowTo] = parts;
  if (known.parts !== parts)
    Object.assign(known, { stamp, parts, senderDomains: senderDomainsOf(ctx, providers) });
  return {
    pauses,
    settings,
    categories,
    allowTo,
    senderDomains: known.senderDomains,
    providers: providers.map((provider) => watched(provider, health ?? [])),
  };
}

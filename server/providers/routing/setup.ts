import { readCategories } from "#server/content/surroundings/categories.ts";
import { type HealthRow, watched, type WatchedProvider } from "../health/health.ts";
import { type Pauses, readPauses } from "../health/pauses.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { prepared, sql } from "#server/platform/db/sql.ts";
import { type SenderDomains, senderDomainsOf } from "../accounts/sender-domains.ts";
import { activeProviders, type Provider } from "../accounts/store.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import type { AllowList } from "../staging/allow-list.ts";
import { readAllowList } from "../staging/store.ts";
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
  const { stamp, health } = await db.one<{ stamp: string; health: HealthRow[] | null }>(
    prepared(sql`
        select concat(
          array(select xmin::text from belfry.providers), array(select xmin::text from belfry.pauses),
          array(select xmin::text from belfry.installation), array(select xmin::text from belfry.categories)
        ) as stamp, (
          select json_agg(json_build_object('providerId', provider_id, 'version', version, 'health', health))
          from belfry.provider_health
        ) as health`),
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

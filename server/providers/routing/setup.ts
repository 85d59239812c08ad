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

/** All of it but the providers' health. */
type Stored = Omit<Setup, "providers"> & { providers: Provider[] };

async function readStored(ctx: Ctx): Promise<Stored> {
  const [providers, pauses, settings, categories, allowTo] = await Promise.all([
    activeProviders(ctx.db),
    readPauses(ctx.db),
    readSettings(ctx.db),
    readCategories(ctx.db),
    readAllowList(ctx),
  ]);
  return { providers, pauses, settings, categories, allowTo, senderDomains: senderDomainsOf(ctx, providers) };
}

const lastRead = perContext((): { stamp?: string; stored?: Stored } => ({}));

/** Every claim needs it and it seldom changes, so one statement checks whether any of its rows was rewritten. */
export async function readSetup(ctx: Ctx): Promise<Setup> {
  const { stamp, health } = await ctx.db.one<{ stamp: string; health: HealthRow[] | null }>(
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
  const stored = (known.stamp === stamp && known.stored) || (await readStored(ctx));
  Object.assign(known, { stamp, stored });
  return { ...stored, providers: stored.providers.map((provider) => watched(provider, health ?? [])) };
}

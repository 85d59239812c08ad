import type { Channel, Lane } from "#server/channels/registry.ts";
import type { ZonedWindow } from "#server/platform/time/schedule.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { prepared, only, type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Envelope } from "#server/channels/adapter/adapter.ts";
import { loadVersion } from "#server/content/rendering/compiled.ts";
import type { Digest } from "#server/content/definition/version.ts";
import type { TrackingChoice } from "#server/content/tracking/options.ts";

export interface IntentOptions {
  /** Redirects this one send. */
  address?: { email?: string; phone?: string };
  email?: Envelope;
  tracking?: TrackingChoice;
  /** A test to an address that a member typed, which stands in for an opt-in. */
  optedIn?: boolean;
  digest?: Digest & {
    /** When its first send was due. */
    since: string;
    /** What was published when it closed. */
    versionId: number;
    /** Each item's `expiresAt` in milliseconds, if any has one. */
    deadlines?: (number | null)[];
  };
}

/** What sending needs to know of a notification. */
export interface Intent {
  id: number;
  /** It has no deliveries yet, and is not cancelled. */
  isNew: boolean;
  cancelled: boolean;
  lane: Lane;
  channels: Channel[];
  templateId: number;
  campaignId: number | null;
  /** 0 for a campaign. */
  recipientId: number;
  /** When it was accepted, or the later time that it asked for, in milliseconds since 1970. */
  readyAt: number;
  /** Its template's, when it was accepted. */
  lifetimeSeconds: number | null;
  /** It may be large, as one with attachments or much data is, and so its data and options were not loaded. */
  isHeavy: boolean;
  /** It confirms a sign-up, which someone who once turned email off must get too. */
  askedFor: boolean;
  traceId: string;
  /** A campaign's own version, or the one that is published now. */
  versionId: number;
  data: Record<string, unknown>;
  options: IntentOptions | null;
  /** Its campaign's sending window, as it is now. */
  window: ZonedWindow | null;
  /** The caller's deadline. */
  expiresAt: Date | null;
  hasSecrets: boolean;
  /** Its secret variables have been deleted, so `data` holds only their masks. */
  secretsGone: boolean;
}

/** Postgres tells this without reading the options, which may hold megabytes. The data is far smaller. */
const isLight = sql`
  (n.options is null or (pg_column_size(n.options) < 20000 and pg_column_compression(n.options) is null))
  and octet_length(n.data::text) + coalesce(octet_length(s.sealed), 0) < 20000`;

/** Loads intents by id, with their secret variables in the clear. `lightOnly` leaves the heavy ones empty. */
export async function loadIntents(
  ctx: Ctx,
  db: Queryable,
  notificationIds: number[],
  { lightOnly = false } = {},
): Promise<Map<number, Intent>> {
  const ids = [...new Set(notificationIds)];
  if (ids.length === 0) return new Map();
  const rows = await db.query<Intent & { sealed: Buffer | null }>(
    prepared(sql`
    select n.id, n.state = 'created' as is_new, n.state = 'cancelled' as cancelled, n.source = 'sign-up' as asked_for,
      n.lane, to_json(n.channels) as channels, n.template_id, n.campaign_id, coalesce(n.recipient_id, 0) as recipient_id,
      belfry.ms(greatest(n.created_at, n.send_at)) as ready_at, n.lifetime_seconds, n.expires_at, n.trace_id, is_heavy,
      case when is_heavy then '{}' else n.data end as data, case when not is_heavy then n.options end as options,
      case when not is_heavy then s.sealed end as sealed,
      coalesce(n.template_version_id, t.published_version_id) as version_id,
      (select plan -> 'window' from belfry.campaigns where id = n.campaign_id) as "window",
      n.has_secrets, n.has_secrets and s.sealed is null as secrets_gone
    from belfry.notifications n
    join belfry.templates t on t.id = n.template_id
    left join belfry.notification_secrets s on s.notification_id = n.id
    cross join lateral (select not (${lightOnly ? isLight : sql`true`}) as is_heavy offset 0) weight
    where n.id = any(${ids}::bigint[])`),
  );
  const intents = new Map<number, Intent>();
  for (const intent of rows) {
    const { sealed } = intent;
    // A template that has since lost its digest would tell of the last item only.
    const digest = intent.options?.digest;
    if (digest && !(await loadVersion(ctx, db, intent.versionId)).digest) intent.versionId = digest.versionId;
    intents.set(intent.id, sealed ? unsealed(ctx, intent, sealed) : intent);
  }
  return intents;
}

/** For decisions about sends. Their attachments come empty, since those of a thousand may not fit in memory. */
export async function loadHollowIntents(
  ctx: Ctx,
  db: Queryable,
  ids: number[],
): Promise<Map<number, Intent>> {
  const intents = await loadIntents(ctx, db, ids, { lightOnly: true });
  for (const id of ids) {
    if (!intents.get(id)?.isHeavy) continue;
    for (const intent of (await loadIntents(ctx, db, [id])).values()) {
      for (const attachment of intent.options?.email?.attachments ?? []) attachment.content = "";
      intents.set(id, intent);
    }
  }
  return intents;
}

/** The first of these intents, up to the one whose data and options use up `bytes`. Postgres reads none beyond it. */
export async function intentsWithin(db: Queryable, ids: number[], bytes: number): Promise<number[]> {
  const rows = await db.query<{ count: number }>(sql`
    with recursive taken (count, used) as (
      select 0, 0::bigint
      union all
      select count + 1, used + coalesce((
        select octet_length(data::text) + coalesce(octet_length(options::text), 0) + coalesce(octet_length(sealed), 0)
        from belfry.notifications left join belfry.notification_secrets on notification_id = id
        where id = (${ids}::bigint[])[count + 1]), 0)
      from taken where used < ${bytes}::bigint and count < ${ids.length}::int
    ) select max(count) as count from taken`);
  return ids.slice(0, only(rows).count);
}

/** A digest's secrets are a list, in step with its items. */
function withSecrets(intent: Intent, secrets: unknown): Intent {
  const digest = intent.options?.digest;
  if (!digest) return { ...intent, data: { ...intent.data, ...(secrets as object) } };
  const items = digest.items.map((item, index) => ({ ...item, ...(secrets as object[])[index] }));
  const options = { ...intent.options, digest: { ...digest, items } };
  return { ...intent, data: items.at(-1) ?? {}, options };
}

/** Secrets sealed under another BELFRY_SECRET are as good as deleted, and must not stop the sends behind them. */
function unsealed(ctx: Ctx, intent: Intent, sealed: Buffer): Intent {
  try {
    return withSecrets(intent, ctx.secrets.open(sealed));
  } catch {
    return { ...intent, secretsGone: true };
  }
}

/** Ends intents that cannot be given deliveries. The console lists them with their error. */
export async function failIntents(tx: Queryable, ids: number[], error: string): Promise<void> {
  await tx.query(sql`
    update belfry.notifications set state = 'failed', error = ${error} where id = any(${ids}::bigint[]) and state = 'created'`);
}

/** A digest can be held after it closes, so each of its messages lists only the items that are still in time. */
export function unexpired({ items, deadlines }: NonNullable<IntentOptions["digest"]>, at: Date): Digest {
  const live = items.filter((_, index) => (deadlines?.[index] ?? Infinity) > at.getTime());
  return { count: live.length, items: live };
}

import type { IntentOptions } from "#server/ledger/deliveries/intents.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { only, type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Send } from "./sends.ts";

type Data = Send["data"];

/** A notification that stands for several sends. */
export interface NewDigest extends Pick<
  Send,
  "version" | "recipientId" | "lane" | "channels" | "options" | "traceId" | "pinnedVersionId"
> {
  items: Pick<Send, "data" | "visible" | "expiresAt">[];
  /** When the first of them was due. */
  since: Date;
  cancelKey?: string | null;
  expiresAt?: Date | null;
  resendOf?: number;
}

function secretsOf({ data, visible }: NewDigest["items"][number]): Data {
  return Object.fromEntries(
    Object.entries(data).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(visible[name])),
  );
}

/**
 * Stores digests, each with a copy of its items, so that it can be shown again whatever becomes of the sends.
 * Its `data` is the last item's. Returns their ids, in order.
 */
export async function storeDigests(ctx: Ctx, tx: Queryable, digests: NewDigest[]): Promise<number[]> {
  if (digests.length === 0) return [];
  const now = ctx.clock.now();
  const { ids } = only(
    await tx.query<{ ids: number[] }>(sql`
      select array(select belfry.next_notification_id(${now}) from generate_series(1, ${digests.length})) as ids`),
  );
  const rows = digests.map(({ version, items, ...digest }, index) => {
    const visible = items.map((item) => item.visible);
    const secrets = items.map(secretsOf);
    const hasSecrets = secrets.some((own) => Object.keys(own).length > 0);
    const deadlines = items.map((item) => item.expiresAt?.getTime() ?? null);
    const options: IntentOptions = {
      ...digest.options,
      digest: {
        count: items.length,
        items: visible,
        since: digest.since.toISOString(),
        versionId: version.id,
        deadlines: deadlines.some(Boolean) ? deadlines : undefined,
      },
    };
    return {
      id: ids[index],
      lane: digest.lane,
      channels: digest.channels,
      template_id: version.templateId,
      template_version_id: digest.pinnedVersionId,
      recipient_id: digest.recipientId,
      data: visible.at(-1),
      options,
      trace_id: digest.traceId,
      cancel_key: digest.cancelKey,
      source: digest.resendOf ? "resend" : "digest",
      resend_of: digest.resendOf,
      expires_at: digest.expiresAt,
      lifetime_seconds: version.expiresAfterSeconds,
      has_secrets: hasSecrets,
      sealed: hasSecrets ? ctx.secrets.seal(secrets).toString("base64") : undefined,
    };
  });
  const columns = sql`id, lane, channels, template_id, template_version_id, recipient_id, data, options, trace_id,
    cancel_key, source, resend_of, expires_at, lifetime_seconds, has_secrets`;
  const json = JSON.stringify(rows);
  await tx.query(sql`
    with secrets as (
      insert into belfry.notification_secrets
      select id, decode(sealed, 'base64') from json_to_recordset(${json}) as r(id bigint, sealed text)
      where sealed is not null
    )
    insert into belfry.notifications (${columns}, state, created_at)
    select ${columns}, 'created', ${now} from json_populate_recordset(null::belfry.notifications, ${json})`);
  return ids;
}

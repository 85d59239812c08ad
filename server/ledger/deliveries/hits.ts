import { createHash } from "node:crypto";
import type { DeliveryKey } from "#server/channels/messages/ids.ts";
import { coalesce } from "#server/platform/db/coalesce.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { type Hit, isMachine, quickestPersonMs } from "#server/content/tracking/machines.ts";

export interface Engagement extends DeliveryKey {
  type: "opened" | "clicked";
  url?: string;
}

interface Row extends Engagement {
  at: Date;
  /** Null if only its timing can tell. */
  machine: boolean | null;
  /** A repeat on the same day is stored once, so that reloading a link cannot grow the ledger. */
  key: string;
}

function rowOf(ctx: Ctx, engagement: Engagement, machine: Row["machine"]): Row {
  const { url } = engagement;
  const at = ctx.clock.now();
  const link = url === undefined ? "" : createHash("sha256").update(url).digest("base64url").slice(0, 12);
  return { ...engagement, at, machine, key: `:${at.toISOString().slice(0, 10)}:${link}` };
}

async function insertHits(db: Queryable, rows: Row[]): Promise<undefined[]> {
  await db.query(sql`
    insert into belfry.delivery_events (notification_id, delivery_id, at, type, detail, event_key)
    select hit."notificationId", hit.id, hit.at, judged.type,
      case when hit.url is not null then json_build_object('url', hit.url) end, judged.type || hit.key
    from json_to_recordset(${JSON.stringify(rows)})
      as hit("notificationId" bigint, id bigint, at timestamptz, type text, machine boolean, url text, key text)
    cross join lateral (
      select case
        when coalesce(hit.machine, hit.at < coalesce(d.sent_at, d.claimed_at) + ${quickestPersonMs} * interval '1 ms')
        then 'machine_' || hit.type else hit.type end as type
      from belfry.deliveries d where d.notification_id = hit."notificationId" and d.id = hit.id limit 1
    ) judged
    order by 1, 2, 6
    on conflict do nothing`);
  return rows.map(() => undefined);
}

/** A hit locks its delivery. In a transaction, the loser of a deadlock is run again. */
const recorder = perContext((ctx) =>
  coalesce((rows: Row[]) => ctx.db.transaction((tx) => insertHits(tx, rows))),
);

/** Records an open, or a click on `url`. A delivery that is no longer in the ledger records nothing. */
export function recordHit(ctx: Ctx, delivery: DeliveryKey, hit: Hit, url?: string): Promise<void> {
  const type = hit.kind === "open" ? "opened" : "clicked";
  return recorder(ctx)(rowOf(ctx, { ...delivery, type, url }, isMachine(hit) || null));
}

/** Records what a signed-in person did, as part of `tx`. However quick, it was no scanner. */
export async function recordEngagements(ctx: Ctx, tx: Queryable, engagements: Engagement[]): Promise<void> {
  const rows = engagements.map((engagement) => rowOf(ctx, engagement, false));
  if (rows.length > 0) await insertHits(tx, rows);
}

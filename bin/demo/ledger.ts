import { hourMs } from "#server/platform/time/durations.ts";
import { raw, sql } from "#server/platform/db/sql.ts";
import { secretMask } from "#server/platform/text/mask.ts";
import { historyDays } from "./agenda.ts";
import { chance } from "./chance.ts";
import { isDuringOutage } from "./outages.ts";
import { insertDeliveries, insertMessageIds } from "./past-deliveries.ts";
import type { Shop } from "./shop.ts";
import { everydaySend } from "./trade.ts";

/** The shop is busiest in Europe's afternoon and at weekends, and it is growing. */
function sendsInHour(start: Date, hour: number): number {
  const daytime = 1 - 0.75 * Math.cos(((start.getUTCHours() - 3) / 12) * Math.PI);
  const weekend = start.getUTCDay() % 6 === 0 ? 1.25 : 1;
  return Math.round((20 + hour / 70) * daytime * weekend * (0.75 + chance(`hour ${hour}`) / 2));
}

/**
 * The month's codes and shipping notices that simply arrived. They are written straight into the ledger, since each has
 * a moment of its own, and living through so many would take minutes.
 */
export async function writeEverydayLedger({ ctx, agenda }: Shop): Promise<void> {
  const first = agenda.ago({ days: historyDays });
  const sends = Array.from({ length: historyDays * 24 }, (_, hour) => {
    const start = first + hour * hourMs;
    return Array.from({ length: sendsInHour(new Date(start), hour) }, (_send, n) => {
      const seed = `${hour} ${n}`;
      return { seed, time: start + Math.floor(chance(seed) * (hourMs - 5000)) };
    });
  })
    .flat()
    .filter(({ time }) => !isDuringOutage(agenda, time))
    .map(({ seed, time }) => ({ at: new Date(time), ...everydaySend(seed, time) }));

  // Accepted sends count up from the bottom of each second's ids.
  const written = `% ${2 ** 21} >= ${2 ** 20}`;
  await ctx.db.query(sql`
    insert into belfry.notifications
      (id, state, lane, template_id, recipient_id, channels, data, has_secrets, trace_id, source, created_at)
    select belfry.first_id_at(at) | ${2 ** 20}::int + row_number() over (), 'dispatched',
      case when secret then 'critical' else 'standard' end::belfry.lane, t.id, r.id, channels,
      case when secret then (select json_object_agg(name, ${secretMask}::text) from json_object_keys(data) name) else data end,
      secret, md5(at::text || r.id), 'api', at
    from json_to_recordset(${JSON.stringify(sends)})
      as s(at timestamptz, template text, "to" text, channels belfry.channel[], data json)
    join belfry.templates t on t.key = template
    join belfry.template_versions v on v.id = t.published_version_id
    join belfry.recipients r on r.external_id = s."to"
    cross join lateral (select v.category_key = 'security') kind (secret)`);
  const wanted = `
    select n.id, lane, template_id, campaign_id, n.recipient_id, channel, created_at as at,
      'resend' as email_provider, coalesce(d.id, 0) as device_id, token
    from belfry.notifications n cross join unnest(channels) channel
    left join belfry.devices d on d.recipient_id = n.recipient_id and channel = 'push'
    where n.id ${written}`;
  await ctx.db.query(raw(insertDeliveries(wanted, [])));
  await ctx.db.query(raw(insertMessageIds(`notification_id ${written}`)));
}

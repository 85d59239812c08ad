// SQL that writes deliveries as sending would have left them, for the demo and for the benchmark's large ledger.
import { signalBits } from "#server/providers/accounts/signals.ts";
import type { DeliveryReason, DeliveryState } from "#server/ledger/deliveries/states.ts";

const { delivered, bounced, complained, opened, clicked, unsubscribed } = signalBits;

/** `share` is in ten thousand deliveries. The rest go out. */
export type Mishap = [share: number, state: DeliveryState, reason: DeliveryReason | null, called: boolean];

/**
 * Gives each row of the query `wanted` a finished delivery. Its columns are an intent's `id`, `lane`, `template_id` and
 * `campaign_id`, and `recipient_id`, `channel`, `at`, `email_provider`, `device_id` and `token`.
 */
export function insertDeliveries(wanted: string, mishaps: Mishap[]): string {
  const mishapsByLot = mishaps
    .flatMap(([share, ...mishap]) => Array.from({ length: share }, () => mishap))
    .map(([ending, reason, tried], lot) => ({ lot, ending, reason, tried }));
  return `
    insert into belfry.deliveries (notification_id, recipient_id, device_id, created_at, due_at, expires_at, claimed_at, sent_at,
      delivered_at, failed_at, channel, lane, state, template_id, campaign_id, template_version_id, provider_id,
      latency_ms, attempts, in_doubt, signals, engaged, reason, detail, address, locale, variables, provider_message_id)
    select w.id, recipient_id, device_id, at, at, at + interval '72 hours', at + wait * interval '1 ms',
      case when went then at + wait * interval '1 ms' end,
      case when state = 'delivered' then at + (wait + 400 / (1.003 - journey)) * interval '1 ms' end,
      -- All but the last days' dead letters have been dealt with.
      case when state in ('failed', 'unknown') and at > now() - interval '3 days' then at + wait * interval '1 ms' end,
      w.channel, lane, state::belfry.delivery_state, template_id, campaign_id, version_id, provider_id,
      case when went then wait end, called::int, state = 'unknown',
      case when not called then 0 when campaign_id is null then signals else signals | ${opened | clicked | unsubscribed} end,
      case when campaign_id is not null and state in ('sent', 'delivered') then case
        when interest < 0.0004 and state = 'delivered' then '{complained}' when interest < 0.003 then '{opened,unsubscribed}'
        when interest < 0.04 then '{opened,clicked}' when interest < 0.24 then '{opened}'
        when interest < 0.27 then '{machine_opened}' end
      end::belfry.engagement_kind[],
      reason,
      case when state = 'bounced' then '550 5.1.1 No such mailbox' when reason = 'undelivered' then '552 5.2.2 Mailbox full'
        when reason = 'rejected' then '422 The message was refused' when reason = 'attempts_exhausted' then '503 Try later'
        when reason = 'render_error' then 'undefined variable: data.order' end,
      case when reason = 'no_address' then null when w.channel = 'email' then email when w.channel = 'sms' then phone
        when w.channel = 'push' then token else external_id end,
      case when called then locale end, case when called then json_build_object('name', name) end,
      case when went and w.channel <> 'inApp' then md5(w.id || w.channel::text || recipient_id) end
    from (
      select w.*, r.email, r.phone, r.external_id, r.name, r.locale, t.published_version_id as version_id,
        floor(random() * 10000)::int as lot, random() as interest, random() as journey,
        (case lane when 'critical' then 6 when 'standard' then 20 else 300 end / (1.02 - random()) ^ 0.6)::int as wait,
        case w.channel when 'email' then email_provider
          when 'sms' then 'twilio' when 'push' then 'fcm' else 'inbox' end as provider
      from (${wanted}) w join belfry.templates t on t.id = template_id
      cross join lateral (select * from belfry.recipients where id = recipient_id offset 0) r offset 0
    ) w
    left join json_to_recordset('${JSON.stringify(mishapsByLot)}') m (lot int, ending text, reason text, tried boolean)
      on m.lot = w.lot and w.channel <> 'inApp'
    join (
      select distinct on (key) key, id, case type when 'resend' then ${delivered | bounced | complained} when 'twilio' then ${delivered | bounced}
        when 'fcm' then ${bounced} else 0 end as signals
      from belfry.providers order by key, removed_at nulls last
    ) p on p.key = provider
    cross join lateral (
      select coalesce(ending, case when signals & ${delivered} > 0 and journey < 0.997 then 'delivered' else 'sent' end),
        coalesce(tried, true), case when coalesce(tried, true) then p.id end,
        ending is null or ending = 'bounced' or m.reason is not distinct from 'undelivered'
    ) outcome (state, called, provider_id, went)`;
}

/** Makes the deliveries that meet `condition` findable by their provider's id. The worker sorts them. */
export function insertMessageIds(condition: string): string {
  return `
    insert into belfry.unsorted_message_ids
    select array_agg(belfry.message_id_hash(provider_message_id)), array_agg(notification_id), array_agg(id)
    from belfry.deliveries where ${condition} and provider_message_id is not null group by id / 400`;
}

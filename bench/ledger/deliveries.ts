import { insertDeliveries, type Mishap } from "#bin/demo/past-deliveries.ts";
import { chunkSize } from "#server/sending/campaigns/plan/snapshot.ts";
import type { Day } from "./intents.ts";

/** They are stored as since removed, so that nothing is ever sent to them. */
export const insertProviders = `
  insert into belfry.providers (key, type, channel, created_at, updated_at, removed_at)
  select key, type, channel::belfry.channel, now(), now(), now() from (values
    ('resend', 'resend', 'email'), ('relay', 'smtp', 'email'), ('twilio', 'twilio', 'sms'), ('fcm', 'fcm', 'push')
  ) p (key, type, channel)`;

const mishaps: Mishap[] = [
  [150, "suppressed", "opted_out", false],
  [60, "suppressed", "no_address", false],
  [50, "suppressed", "hard_bounce", false],
  [40, "suppressed", "frequency_cap", false],
  [10, "suppressed", "complaint", false],
  [10, "suppressed", "not_opted_in", false],
  [6, "suppressed", "duplicate_address", false],
  [5, "suppressed", "paused", false],
  [4, "suppressed", "quiet_hours", false],
  [3, "suppressed", "sms_stop", false],
  [1, "suppressed", "manual", false],
  [8, "cancelled", null, false],
  [2, "failed", "expired", false],
  [1, "failed", "render_error", false],
  [70, "bounced", "hard_bounce", true],
  [12, "failed", "undelivered", true],
  [3, "failed", "rejected", true],
  [1, "failed", "attempts_exhausted", true],
  [1, "unknown", "in_doubt", true],
];

function insertRouted(wanted: string): string {
  return insertDeliveries(
    `select *, case when recipient_id % 19 < 3 then 'relay' else 'resend' end as email_provider,
      0 as device_id, 'token-' || recipient_id as token from (${wanted}) wanted`,
    mishaps,
  );
}

export function intentsOf({ start }: Day, column: string): string {
  const at = `timestamptz '${start.toISOString()}'`;
  return `${column} >= belfry.first_id_at(${at}) and ${column} < belfry.first_id_at(${at} + interval '24 hours')`;
}

export function insertSendDeliveries(day: Day): string {
  return insertRouted(`
    select id, lane, template_id, campaign_id, recipient_id, unnest(channels) as channel, created_at as at
    from belfry.notifications where ${intentsOf(day, "id")} and campaign_id is null`);
}

export function insertCampaignDeliveries({ campaign }: Day, campaignId: number): string {
  return insertRouted(`
    select n.id, lane, template_id, n.campaign_id, members.recipient_id, 'email'::belfry.channel as channel,
      date_trunc('milliseconds', created_at + (number * ${chunkSize} + place) * interval '40 minutes' / ${campaign.size}) as at
    from belfry.notifications n join belfry.campaign_chunks using (campaign_id),
      unnest(recipient_ids) with ordinality members (recipient_id, place)
    where n.campaign_id = ${campaignId}`);
}

/** What the day's deliveries imply elsewhere. Triggers are off, since `engaged` has been set and counted already. */
export function insertAftermath(day: Day): string {
  return `
    set session_replication_role = replica;
    with d as (
      select notification_id, id, recipient_id, campaign_id, provider_id, channel, state, reason, detail, address, engaged,
        claimed_at + interval '2 s' as soon, claimed_at + (id % 5000 + 60) * interval '1 s' as later
      from belfry.deliveries
      where ${intentsOf(day, "notification_id")} and (engaged is not null or (reason is not null and attempts > 0))
    ), engaged as (
      select d.*, kind, case when kind = 'clicked' then 'https://shop.example/' end as url from d, unnest(engaged) kind
    ), events as (
      insert into belfry.delivery_events
      select notification_id, id, later, kind::text, null, case when url is not null then json_build_object('url', url) end,
        kind::text from engaged
      union all
      select notification_id, id, soon,
        case when state = 'bounced' then 'bounced' when reason = 'undelivered' then 'failed' else 'attempt_failed' end,
        provider_id, json_strip_nulls(json_build_object('answer', detail)), reason from d where reason is not null
    ), firsts as (
      insert into belfry.engagements select notification_id, kind, '', id, later from engaged
      union all select notification_id, 'followed_link', md5(url), id, later from engaged where url is not null
    ), links as (
      insert into belfry.campaign_links
      select campaign_id, md5(url), url, count(*) from engaged where url is not null group by 1, 3
    )
    insert into belfry.suppressions (address, channel, reason, detail, created_at)
    select address, channel, 'hard_bounce', detail, soon from d where state = 'bounced' and channel = 'email' order by 1
    on conflict do nothing`;
}

export const insertLastOpens = `
  insert into belfry.recipient_engagement
  select recipient_id, max(sent_at), max(sent_at) filter (where 'clicked' = any(engaged))
  from belfry.deliveries where 'opened' = any(engaged) group by 1 on conflict do nothing`;

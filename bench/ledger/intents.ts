import type { Belfry } from "#e2e/belfry.ts";
import { draftCampaign } from "#e2e/workspace.ts";
import { chunkSize } from "#server/sending/campaigns/plan/snapshot.ts";

/** One day of the ledger. */
export interface Day {
  start: Date;
  /** The row id of the first recipient, and how many there are. */
  people: { first: number; size: number };
  /** A multiple of ten. Each ten sends make `deliveriesPerTenSends`. */
  sends: number;
  campaign: { number: number; size: number };
}

export const deliveriesPerTenSends = 14;

const templates = [
  ["sign-in-code", "security", "Your code is {{ data.code }}"],
  ["password-reset", "security", "Reset your password with {{ data.code }}"],
  ["payment-received", "transactional", "We have your payment for order {{ data.order }}"],
  ["order-shipped", "transactional", "Order {{ data.order }} is on its way"],
  ["weekly-offers", "marketing", "This week's offers"],
  ["product-news", "marketing", "What is new in the shop"],
] as const;

export async function publishTemplates(belfry: Belfry): Promise<void> {
  for (const [key, category, words] of templates) {
    const content = {
      email: {
        subject: words,
        markdown: `Hello {{ recipient.name }},\n\n${words}. [Visit](https://shop.example/)`,
      },
      sms: { body: words },
      push: { title: "Shop", body: words },
      inApp: { title: "Shop", body: words },
    };
    await belfry.api("PUT", `/templates/${key}`, {
      category,
      content: { en: content, fr: content, de: content },
    });
  }
}

/** A day's transactional sends, spread over its hours and thinner at night. */
export function insertSends({ start, people, sends }: Day): string {
  return `
    insert into belfry.notifications
      (id, state, lane, template_id, recipient_id, channels, data, has_secrets, trace_id, idempotency_key, source, created_at)
    select belfry.first_id_at(at) | n % 2000000, 'dispatched', kind.lane::belfry.lane, t.id,
      ${people.first} + floor(random() * ${people.size}), kind.channels::belfry.channel[],
      case kind.lane when 'critical' then '{"code": "••••••"}' else '{"order": ' || n || '}' end::json,
      kind.lane = 'critical', md5(at::text || n), t.key || '-${start.toISOString().slice(0, 10)}-' || n, 'api', at
    from (
      select n, date_trunc('milliseconds', timestamptz '${start.toISOString()}'
        + (n::float8 / ${sends} + sin(2 * pi() * n / ${sends}) / 10) * interval '24 hours') as at
      from generate_series(0, ${sends - 1}) n
    ) times
    join (values
      (0, 'sign-in-code', 'critical', '{sms}'), (1, 'sign-in-code', 'critical', '{sms}'),
      (2, 'sign-in-code', 'critical', '{email}'), (3, 'password-reset', 'critical', '{email}'),
      (4, 'payment-received', 'standard', '{email}'), (5, 'payment-received', 'standard', '{email}'),
      (6, 'payment-received', 'standard', '{email}'), (7, 'order-shipped', 'standard', '{email,push}'),
      (8, 'order-shipped', 'standard', '{email,push}'), (9, 'order-shipped', 'standard', '{email,push,inApp}')
    ) kind (place, template, lane, channels) on place = n % 10
    join belfry.templates t on t.key = kind.template
    order by 1`;
}

/** Makes the day's campaign, finished, with its intent and its audience. Returns its id. */
export async function addCampaign(belfry: Belfry, { start, people, campaign }: Day): Promise<number> {
  const template = campaign.number % 3 === 0 ? "product-news" : "weekly-offers";
  const name = `${campaign.number % 3 === 0 ? "Product news" : "Offers"}, ${start.toISOString().slice(0, 10)}`;
  const path = await draftCampaign(belfry, template, "customers", { name, channels: ["email"] });
  const id = Number(path.split("/").at(-1));
  const first = people.first + ((campaign.number * campaign.size) % (people.size - campaign.size));
  await belfry.sql(`
    with run as (
      select t.id as template_id, t.published_version_id, at, belfry.first_id_at(at) | 2000000 as intent
      from belfry.templates t, (select timestamptz '${start.toISOString()}' + interval '10 hours' as at) start
      where t.key = '${template}'
    ), intent as (
      insert into belfry.notifications
        (id, state, lane, template_id, template_version_id, campaign_id, channels, data, trace_id, source, created_at)
      select intent, 'dispatched', 'promotional', template_id, published_version_id, ${id}, '{email}', '{}',
        md5(intent::text), 'campaign', at from run
    ), audience as (
      insert into belfry.campaign_chunks
      select ${id}, false, 'main UTC', n / ${chunkSize}, array_agg(${first} + n order by n), null, '{}', '{}'
      from generate_series(0, ${campaign.size - 1}) n group by 4
    ), cursor as (
      insert into belfry.campaign_cursors (campaign_id, channel, positions, tokens, refilled_at, produced_at)
      select ${id}, 'email', '{"main UTC": ${campaign.size}}', 0, at, at + interval '40 minutes' from run
    )
    update belfry.campaigns set state = 'finished', created_at = at - interval '1 day', started_at = at,
      ended_at = at + interval '40 minutes', notification_ids = array[intent],
      streams = json_build_array(json_build_object(
        'key', 'main UTC', 'part', 'main', 'zone', 'UTC', 'size', ${campaign.size}, 'opensAt', belfry.ms(at))),
      content = json_build_object('channels', '["email"]'::json, 'category', 'marketing', 'marketing', true,
        'tracked', '{"opens": true, "clicks": true}'::json, 'variants', json_build_array(json_build_object(
          'template', '${template}', 'templateId', template_id, 'versionId', published_version_id, 'versionNumber', 1)))
    from run where id = ${id}`);
  return id;
}

// Every table is declared here. Export, erasure and retention do what these entries say, and `declaration.ts` explains
// their parts. Within a step, the order of the entries is the order of locking, so add a new one at the end.
import { blockOf } from "#server/audience/people/search-index.ts";
import { deleteOldItems } from "#server/channels/in-app/prune.ts";
import { join, raw, type Sql, sql } from "#server/platform/db/sql.ts";
import { dayMs, hourMs } from "#server/platform/time/durations.ts";
import { keptDays as refusalDays } from "#server/workspace/requests/refusal-log.ts";
import { keptDays as webhookDays } from "../webhooks/vocabulary.ts";
import { type ErasedRows, type PersonalTable, type Retention, rowsAtOnce } from "./declaration.ts";
import { erasedFromImport } from "./erase-imports.ts";
import * as parts from "./export-parts.ts";
import { namesNobodyElse } from "./holdings.ts";

const ago = (now: Date, ms: number): Date => new Date(now.getTime() - ms);
const olderThan = (column: string, ms: number): Retention => ({
  expired: (now) => sql`${raw(column)} < ${ago(now, ms)}`,
});
const pastExpiry: Retention = { expired: (now) => sql`expires_at <= ${now}` };
const untilErased = "Until the person is erased.";

const theirs = (ids: number[]): Sql => sql`recipient_id = any(${ids}::bigint[])`;
const atAddress = (addresses: string[]): Sql => sql`address = any(${addresses}::text[])`;
const ofSends = (ids: Sql): Sql => sql`notification_id = any(array(${ids}))`;
const ofDeliveries = (keys: Sql): Sql => sql`(notification_id, delivery_id) in (${keys})`;

/** Takes people out of the array `recipient_ids`. Where its order or length means something, a 0 takes their place. */
function outOfArrays(ids: number[], { keepPlaces = false, also = [] as string[] } = {}): ErasedRows {
  const isErased = sql`member in (select unnest(${ids}::bigint[]))`;
  const without = (column: string): Sql =>
    sql`${raw(column)} = array(select member from unnest(${raw(column)}) member where not ${isErased})`;
  const zeroed = sql`recipient_ids = array(
    select case when ${isErased} then 0 else member end
    from unnest(recipient_ids) with ordinality as m(member, place) order by place)`;
  return {
    set: join([keepPlaces ? zeroed : without("recipient_ids"), ...also.map(without)]),
    where: sql`exists (select from unnest(recipient_ids) member where ${isErased})`,
  };
}

/** The tables that hold something of a recipient, be it only the number of their row. */
export const personalTables = {
  recipients: {
    export: parts.profile,
    erase: { withRecipient: (ids) => sql`id = any(${ids})` },
    retention: "Until the person is erased. `retention.ts` deletes the guests of whom nothing is left.",
  },
  devices: { export: "In the profile.", erase: { cascades: true }, retention: untilErased },
  search_blocks: {
    export: "A copy of the profile.",
    // The rest of a block is found without it, until a chore writes it again.
    erase: {
      withRecipient: (ids) => sql`block = any(array(select ${blockOf(sql`unnest(${ids}::bigint[])`)}))`,
    },
    retention: untilErased,
  },
  other_addresses: {
    export: parts.otherAddresses,
    erase: { cascades: true },
    retention: { beforeLedger: (firstId) => sql`belfry.first_id_at(at + interval '1 day') < ${firstId}` },
  },

  notifications: {
    export: parts.notifications,
    erase: "`eraseSends` deletes theirs, and `eraseCopies` takes them out of other people's cc and bcc.",
    retention: { partitioned: true },
  },
  notification_secrets: {
    export: "Secret variables are never shown.",
    erase: { bySend: ofSends },
    retention: "`purgeSecrets` deletes them seconds after the last delivery ends.",
  },
  deliveries: {
    export: parts.deliveries,
    erase: "`eraseDeliveries` ends those that are unfinished, and then deletes them.",
    retention: { partitioned: true },
  },
  delivery_events: {
    export: "Each delivery's timeline.",
    erase: { byDelivery: ofDeliveries },
    retention: { partitioned: true },
  },
  engagements: {
    export: "A copy of the timelines.",
    erase: {
      // A row is found by its whole key, which its event gives: a campaign's may be millions.
      byDelivery: (keys) => sql`ctid = any(array(
        select found.ctid from (select * from belfry.delivery_events where ${ofDeliveries(keys)}) e,
          unnest(enum_range(null::belfry.engagement_kind)) as wanted, lateral (
          select ctid from belfry.engagements
          where notification_id = e.notification_id and kind = wanted and delivery_id = e.delivery_id
            and link = case when wanted = 'followed_link' then md5(e.detail ->> 'url') else '' end offset 0) found))`,
    },
    retention: { withDay: (day) => day.ofSends },
  },
  status_polls: {
    export: "Only the ids of deliveries.",
    erase: { byDelivery: ofDeliveries },
    retention: { withDay: (day) => day.ofSends },
  },
  copy_hashes: {
    export: "Only a short hash of each cc and bcc.",
    erase: "A hash of 32 bits fits many addresses, so it names nobody.",
    retention: { beforeLedger: (firstId) => sql`notification_id < ${firstId}` },
  },
  idempotency_keys: {
    export: "Copies of answers.",
    erase: "Left to expire, since a retry would otherwise send again, and bring the person back.",
    retention: olderThan("created_at", 25 * hourMs),
  },
  outbox: {
    export: "A row is exported as the notification that it becomes.",
    erase: {
      byName: (people) =>
        namesNobodyElse(
          people,
          sql`coalesce(options #>> '{to,id}', lower(options #>> '{to,email}'), options #>> '{to,phone}',
            options ->> 'to', recipient)`,
        ),
    },
    retention: "Until a worker takes the row.",
  },
  digest_windows: {
    export: "Its items are among the notifications.",
    erase: { byPerson: theirs },
    retention: "Until the digest is sent.",
  },
  digest_items: {
    export: "Among the notifications.",
    erase: { bySend: ofSends },
    retention: "Until the digest is sent.",
  },
  frequency_slots: {
    export: "Only the times of deliveries.",
    erase: { byPerson: theirs },
    retention: "Each send replaces the times that are too old to count.",
  },
  backlog: {
    export: "Only ids.",
    erase: {
      byPerson: (ids) => sql`capped_recipient_id = any(${ids}::bigint[])`,
      inSecondPass: (ids) => outOfArrays(ids, { keepPlaces: true }),
    },
    retention: "Until the work is done.",
  },
  rule_changes: {
    export: "Only the number of their row.",
    erase: "Left to expire.",
    retention: "`reviewHeld` deletes a row within a minute.",
  },
  inboxes: { export: "Only counters.", erase: { cascades: true }, retention: untilErased },
  inbox_items: { export: parts.inbox, erase: { cascades: true }, retention: { expire: deleteOldItems } },
  recipient_engagement: { export: parts.lastEngaged, erase: { byPerson: theirs }, retention: untilErased },
  past_receipts: { export: parts.lastSent, erase: { byPerson: theirs }, retention: untilErased },

  series_members: {
    export: "Each is a delivery, or among the past campaigns.",
    erase: {
      byPerson: (ids) => sql`${theirs(ids)}
        and series_id = any(array(select distinct series_id from belfry.campaigns where series_id is not null))`,
    },
    retention: "As long as the series, which must not reach anyone twice.",
  },
  campaign_chunks: {
    export: "Only the number of their row.",
    erase: {
      inSecondPass: (ids) =>
        outOfArrays(ids, { keepPlaces: true, also: ["email_duplicates", "sms_duplicates"] }),
    },
    retention: { withDay: (day) => day.ofCampaigns },
  },
  campaign_reviews: {
    export: "Only the number of their row.",
    erase: { inSecondPass: (ids) => outOfArrays(ids, { keepPlaces: true }) },
    retention: "Until the campaign starts or is deleted.",
  },
  rehearsal_outcomes: {
    export: "Only the number of their row.",
    erase: { inSecondPass: outOfArrays },
    retention: "As long as the rehearsal.",
  },
  past_campaign_reach: {
    export: parts.pastCampaigns,
    erase: { inSecondPass: outOfArrays },
    retention: untilErased,
  },

  list_members: {
    export: "In the profile.",
    erase: { byPerson: (ids) => sql`list_id = any(array(select id from belfry.lists)) and ${theirs(ids)}` },
    retention: untilErased,
  },
  marketing_opt_outs: { export: parts.preferences, erase: { byAddress: atAddress }, retention: untilErased },
  crossed_opt_outs: { export: "In the preferences.", erase: { byPerson: theirs }, retention: untilErased },
  suppressions: { export: parts.suppressions, erase: { byAddress: atAddress }, retention: untilErased },
  consent_history: {
    export: parts.consentHistory,
    erase: {
      cascades: true,
      byAddress: (addresses) =>
        sql`recipient_id is null and (email = any(${addresses}::text[]) or phone = any(${addresses}::text[]))`,
    },
    retention: untilErased,
  },
  erased_addresses: {
    export: "Only keyed hashes, of people who are gone.",
    erase: "It is what an erasure leaves, so that their refusals still hold.",
    retention: "For good.",
  },
  recent_erasures: {
    export: "Only the numbers of rows that are gone.",
    erase: "It is what an erasure leaves for its second pass.",
    retention: "Until the second pass.",
  },

  imports: {
    export: "Its questions quote a few rows of the file.",
    erase: {
      byName: ({ names }) => ({
        set: sql`state = 'failed', error = ${erasedFromImport}, questions = null, asked_about = null`,
        where: sql`asked_about && ${names}::text[]`,
      }),
    },
    retention: {
      expired: (now) => sql`state in ('uploading', 'draft') and created_at < ${ago(now, dayMs)}
        or finished_at < ${ago(now, 30 * dayMs)}`,
    },
  },
  import_chunks: {
    export: "The uploaded file, whose rows become profiles.",
    // The second pass also reads through the files of drafts.
    erase: {
      byName: ({ names }) =>
        sql`import_id in (select id from belfry.imports where asked_about && ${names}::text[])`,
    },
    retention: "Until the import ends.",
  },
  import_batches: {
    export: "Only the number of their row.",
    erase: "Left to expire.",
    retention: "Until the import ends.",
  },
  import_rejections: {
    export: parts.rejectedImportRows,
    erase: {
      byName: ({ names }) => sql`(import_id, row_number) in (
        select found.* from unnest(${names}::text[]) as known,
          lateral (select import_id, row_number from belfry.import_rejections where about @> array[known] offset 0) found)`,
    },
    retention: "As long as the import.",
  },

  refused_calls: {
    export: parts.refusedCalls,
    erase: {
      byName: ({ names }) => sql`id in (
        select id from belfry.refused_calls, unnest(about) named where named in (select unnest(${names}::text[])))`,
    },
    retention: olderThan("at", refusalDays * dayMs),
  },
  webhook_events: {
    export: "Copies of timelines and of the consent history.",
    erase: {
      byPerson: theirs,
      byAddress: (addresses) =>
        sql`recipient_id is null and coalesce(facts ->> 'email', facts ->> 'phone') = any(${addresses}::text[])`,
      byRedirect: ({ ids, addresses }) =>
        sql`${theirs(ids)} and facts ->> 'address' = any(${addresses}::text[])`,
    },
    retention: {
      // Ids rise with time, so only the oldest few rows are ever looked at.
      expired: (
        now,
      ) => sql`id = any(array(select id from belfry.webhook_events order by id limit ${rowsAtOnce}))
        and created_at < ${ago(now, webhookDays * dayMs)}`,
    },
  },
  audit_personal: {
    export: parts.auditEntries,
    erase: { cascades: true, byAddress: atAddress },
    retention: untilErased,
  },
  sandbox_messages: {
    export: "Copies of deliveries.",
    erase: {
      cascades: true,
      byAddress: (addresses) => sql`recipient_id is null and ${atAddress(addresses)}`,
      byRedirect: ({ ids, addresses }) => sql`${theirs(ids)} and ${atAddress(addresses)}`,
    },
    retention: pastExpiry,
  },
} satisfies Record<string, PersonalTable>;

/** The tables that hold nothing of a recipient, and whose rows expire. */
export const expiringTables: Record<string, Retention> = {
  attempts: pastExpiry,
  password_resets: pastExpiry,
  sessions: pastExpiry,
  provider_tests: olderThan("sent_at", hourMs),
  // A moved row is remembered in case it could not be deleted at its source.
  relayed_rows: olderThan("relayed_at", 30 * dayMs),
  rehearsals: { withDay: (day) => day.ofCampaigns },
  message_ids: { partitioned: true },
  deleted_counts: {
    withDay: () =>
      sql`to_regclass('belfry.deliveries_' || to_char(bucket at time zone 'UTC', 'YYYYMMDD')) is null`,
  },
};

/** The other tables that hold nothing of a recipient, by what they do hold. */
export const otherTables: Record<string, string> = {
  "the team, and what it did":
    "users invitations removed_members api_keys api_tokens audit_log audit_intents campaign_approvals",
  "what the team wrote": "brand campaigns categories images lists segments templates template_versions",
  "what the team set up": "data_key installation migrations pauses providers resumptions webhook_endpoints",
  totals: `campaign_links campaign_samples count_deltas folded_counts inbox_activity list_counts locale_counts
    named_domains sms_spending tallies tally_deltas tally_zone`,
  "the state of providers":
    "alerts connection_requests last_provider_events provider_health report_mailboxes",
  "work in hand": `api_allowances campaign_cursors copy_hash_backfill doubted_devices escalation_checks held_campaigns
    stale_search_blocks unsorted_message_ids workers`,
};
